"""Links that someone stated: directed, typed, and true for a time."""

import msgspec

from memwell_daemon import ledger
from memwell_daemon.graph import inferred
from memwell_daemon.ledger import events
from memwell_daemon.store import changes, redirects
from memwell_daemon.store.database import Db, Value
from memwell_daemon.text.times import now_ms

_SYMMETRIC = ("distinct", inferred.RELATED)
_WITH_DUPLICATES = """(WITH RECURSIVE merged (id) AS (VALUES (?{}) UNION SELECT duplicate
    FROM merged CROSS JOIN merges ON canonical = merged.id AND ended_at IS NULL)
    SELECT id FROM merged)"""


class Link(msgspec.Struct):
    id: str
    source: str
    relation: str
    target: str
    confidence: float | None
    valid_from: int | None
    valid_to: int | None
    author: str
    recorded_at: int
    ended_at: int | None
    person: str | None = None  # the teammate who stated it

    @property
    def is_open(self) -> bool:
        return self.valid_to is None or self.valid_to > max(now_ms(), self.valid_from or 0)


def select(db: Db, where: str, *parameters: Value) -> list[Link]:
    columns = [*Link.__struct_fields__[:-1], changes.teammate_sql("links.id")]
    query = f"SELECT {', '.join(columns)} FROM links WHERE {where}"
    return [Link(*row) for row in db.execute(query, parameters)]


def add(db: Db, stated: events.Linked, author: str, id: str | None = None) -> tuple[str, bool]:
    """Adds a link, unless an identical one is in force. Returns its id, and whether it is new."""
    source, target = (redirects.canonical(db, id) for id in (stated.source, stated.target))
    # One that a merge moved here is not the same: an unmerge would take it away again.
    where = """source = ? AND target = ? AND stated_source = ? AND stated_target = ?
        AND relation = ? AND ended_at IS NULL
        AND confidence IS ? AND valid_from IS ? AND valid_to IS ?"""
    terms = stated.relation, stated.confidence, stated.valid_from, stated.valid_to
    if same := select(db, where, source, target, stated.source, stated.target, *terms):
        return same[0].id, False
    return ledger.record(db, None, stated, author, id).subject, True


def end(db: Db, id: str, valid_to: int, author: str) -> None:
    ledger.record(db, id, events.Unlinked(valid_to), author)


def between(db: Db, stated: events.Linked, only_lasting: bool = False) -> list[Link]:
    """Finds the links of that relation between those two memories."""
    # A merge may have left a link at its duplicate.
    one, other = (f"(?{n})" if only_lasting else _WITH_DUPLICATES.format(n) for n in (1, 2))
    ends = f"source IN {one} AND target IN {other}"
    ends += f" OR source IN {other} AND target IN {one}" if stated.relation in _SYMMETRIC else ""
    # One that a merge moved here does not last: an unmerge would take it away again.
    lasting = f"""source = stated_source AND target = stated_target
        AND valid_to IS NULL AND coalesce(valid_from <= {now_ms():d}, 1)"""
    where = f"({ends}) AND relation = ?3 AND {lasting if only_lasting else 1}"
    return select(db, where, stated.source, stated.target, stated.relation)
