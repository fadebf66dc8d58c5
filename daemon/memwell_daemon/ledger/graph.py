"""Links, merges, facts and feedback, from their records.

Each is a subject of its own: its first record states it, and later ones may end it.
"""

from bisect import bisect_right
from typing import Any, NamedTuple

import msgspec

from memwell_daemon.core.records import content_digest
from memwell_daemon.ledger import events, projects
from memwell_daemon.store import changes, redirects
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import Db, each, each_at
from memwell_daemon.text.entities import names


class _Value(NamedTuple):
    """One value of a predicate, as its own records leave it."""

    start: int
    clock: int
    store: str
    id: str
    replaces: bool
    valid_to: int | None
    ended_at: int | None
    recorded_at: int


def derive_link(db: Db, records: list[Record]) -> None:
    first, link, valid_to, ended_at = _span(records)
    ends = link.source, link.target
    source, target = (redirects.chain(db, end, first.subject)[-1] for end in ends)
    row = first.subject, source, link.relation, target, link.confidence, link.valid_from, valid_to
    rest = first.author, first.recorded_at, ended_at, link.source, link.target
    _save(db, "links", (*row, *rest))


def derive_merge(db: Db, records: list[Record]) -> str:
    """Writes a merge's row as ended, and returns its duplicate. Settling that puts it in force."""
    first, merge = records[0], events.decode(records[0])
    undone_at = next((record.recorded_at for record in records if record.action == "unmerge"), None)
    remove_merge(db, first.subject)
    row = first.subject, merge.duplicate, merge.canonical, merge.was_active, first.recorded_at
    _save(db, "merges", (*row, undone_at or first.recorded_at, undone_at, first.clock))
    return str(merge.duplicate)


def remove_merge(db: Db, id: str) -> None:
    """Deletes a merge's row, and gives its duplicate back its links."""
    query = "SELECT duplicate, ended_at FROM merges WHERE id = ?"
    if not (row := db.execute(query, (id,)).get):
        return
    led_to = redirects.chain(db, row[0]) if row[1] is None else None
    db.execute("DELETE FROM merges WHERE id = ?", (id,))
    if led_to:
        _move_links(db, led_to)


def latest_merge(db: Db, duplicate: str) -> tuple[str, str] | None:
    """Gives the id and the canonical memory of its latest merge that nobody has undone."""
    query = """SELECT id, canonical FROM merges WHERE duplicate = ? AND undone_at IS NULL
        ORDER BY recorded_at DESC, clock DESC, id LIMIT 1"""
    found: tuple[str, str] | None = db.execute(query, (duplicate,)).get
    return found


def enforce_merges(db: Db, duplicate: str, is_replaced: bool) -> None:
    """Leaves the latest of a memory's merges in force, or none while the memory is active."""
    if not (latest := latest_merge(db, duplicate)):
        return
    led_to = redirects.chain(db, duplicate)
    db.execute(
        """UPDATE merges SET ended_at = iif(id IS ?1, NULL, recorded_at) WHERE duplicate = ?2
        AND undone_at IS NULL AND ended_at IS NOT iif(id IS ?1, NULL, recorded_at)""",
        (latest[0] if is_replaced else None, duplicate),
    )
    if db.changes():
        _move_links(db, led_to)


def key_for(value: str) -> str:
    """Gives the key of a fact's subject or object. In a value, 1.10 is not 11.0, nor -5 like 5."""
    has_digits = any(map(str.isdigit, value))
    is_name = names.is_file(value) or value.replace("-", "").replace("_", "").isalnum()
    is_value = has_digits and not (is_name and value[0].isalpha())
    return value.casefold() if is_value else names.key_for(value)


def derive_fact(db: Db, records: list[Record]) -> None:
    first, fact, valid_to, ended_at = _span(records)
    project, keys = projects.home(db, first.project), map(key_for, (fact.subject, fact.object))
    said = first.subject, project, fact.subject, fact.predicate, fact.object, fact.confidence
    row = fact.source, fact.valid_from, valid_to, first.author, first.recorded_at, ended_at
    _save(db, "facts", (*said, *row, *keys, valid_to, ended_at, fact.replaces))
    settle_values(db, project, key_for(fact.subject), fact.predicate)


def settle_values(db: Db, project: int, subject_key: str, predicate: str) -> None:
    """Ends each value where another store, unaware of it, put a later one in its place."""
    rows = db.execute(
        """SELECT coalesce(valid_from, f.recorded_at), min(clock), store, f.id, replaces,
            own_valid_to, own_ended_at, f.recorded_at, valid_to
        FROM facts f CROSS JOIN changes c ON c.subject = f.id
        WHERE f.project = ?1 AND subject_key = ?2 AND predicate = ?3 AND EXISTS (
            SELECT 1 FROM facts WHERE project = ?1 AND subject_key = ?2 AND predicate = ?3
            AND (replaces OR valid_to IS NOT own_valid_to))
        GROUP BY f.id""",
        (project, subject_key, predicate),
    )
    shown = {_Value(*row): valid_to for *row, valid_to in rows}
    replacing = sorted(v for v in shown if v.replaces and _holds_after(v, v.start))
    for value, valid_to in shown.items():
        end = value.valid_to, value.ended_at
        for later in replacing[bisect_right(replacing, value[:4], key=lambda v: v[:4]) :]:
            if not _holds_after(value, later.start):
                break
            if later.store != value.store and (value.replaces or later.clock > value.clock):
                end = later.start, later.recorded_at
                break
        if end[0] != valid_to:
            db.execute("UPDATE facts SET valid_to = ?, ended_at = ? WHERE id = ?", (*end, value.id))


def derive_feedback(db: Db, records: list[Record]) -> None:
    said = events.decode(records[0])
    if judged := judged_record(db, said):
        save_feedback(db, records[0], said, judged)


def judged_record(db: Db, said: events.FeedbackGiven) -> Record | None:
    """Finds the revision's record that feedback is about."""
    where = """id = ?1 AND action = 'revise' AND coalesce(subject = ?2, 1)
        ORDER BY id != subject, subject, clock, store LIMIT 1"""
    return next(iter(changes.select(db, where, said.revision, said.memory)), None)


def save_feedback(db: Db, record: Record, said: events.FeedbackGiven, judged: Record) -> None:
    number = db.execute("SELECT number FROM revisions WHERE seq = ?", (judged.seq,)).get
    if said.digest:
        digest = bytes.fromhex(said.digest)
    else:
        digest = content_digest(msgspec.json.decode(judged.data or "{}")["content"])
    row = record.subject, judged.subject, number or 1, said.signal, said.origin, said.note
    rest = said.query, record.author, record.clock, digest, record.recorded_at
    _save(db, "feedback", (*row, *rest))


def renumber_feedback(db: Db, memory: str) -> None:
    """Follows the memory's revisions, between which a concurrent one may have come."""
    query = "SELECT id FROM feedback WHERE memory = ?"
    for (id,) in db.execute(query, (memory,)).fetchall():
        if records := changes.history(db, str(id)):
            derive_feedback(db, records)


def _span(records: list[Record]) -> tuple[Record, Any, int | None, int | None]:
    """Gives the first record, what it says, until when that holds, and when its end was told."""
    first, stated = records[0], events.decode(records[0])
    ends = [record for record in records if not events.ACTIONS[record.action].begins]
    if not ends:
        return first, stated, stated.valid_to, None
    return first, stated, events.decode(ends[-1]).valid_to, ends[-1].recorded_at


def _holds_after(value: _Value, moment: int) -> bool:
    return value.valid_to is None or value.valid_to > moment


def _move_links(db: Db, memories: list[str]) -> None:
    """Moves each link that ends at one of these to where its stated ends lead now."""
    query = f"""SELECT id, stated_source, stated_target FROM links
        WHERE source IN {each_at(1)} OR target IN {each_at(1)}"""
    rows: list[tuple[str, str, str]] = list(db.execute(query, (each(memories),)))
    for id, *ends in rows:
        moved = [redirects.chain(db, end, id)[-1] for end in ends]
        db.execute("UPDATE links SET source = ?, target = ? WHERE id = ?", (*moved, id))


def _save(db: Db, table: str, row: tuple[Any, ...]) -> None:
    db.execute(f"DELETE FROM {table} WHERE id = ?", row[:1])
    db.execute(f"INSERT OR FAIL INTO {table} VALUES (?{', ?' * (len(row) - 1)})", row)
