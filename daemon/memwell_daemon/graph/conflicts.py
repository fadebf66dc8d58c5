"""The log of memories that repeat or contradict each other.

A conflict is open while both memories are active and no `distinct` link joins them, so whatever
settles one can be undone, and the conflict then stands again.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from memwell_daemon.core.records import Notice
from memwell_daemon.store.database import Db, Value, each, each_at
from memwell_daemon.text.likeness import Relation
from memwell_daemon.text.times import now_ms

_OPEN = """FROM conflicts c
    CROSS JOIN revisions n ON n.memory = c.newer AND n.replaced_at IS NULL
    CROSS JOIN revisions o ON o.memory = c.older AND o.replaced_at IS NULL
    WHERE n.state = 'active' AND coalesce(n.expires_at > ?1, 1)
      AND o.state = 'active' AND coalesce(o.expires_at > ?1, 1)
      AND n.private_to IS o.private_to
      AND NOT EXISTS (
          SELECT 1 FROM links WHERE relation = 'distinct' AND ended_at IS NULL
          AND (source = c.newer AND target = c.older OR source = c.older AND target = c.newer))"""
_LISTED = f"IN {each_at(2)}"


class Conflict(msgspec.Struct):
    newer: str
    older: str
    kind: Relation
    found_by: Literal["words", "meaning"]
    found_at: int


def log(db: Db, conflict: Conflict) -> bool:
    """Saves a conflict. Returns False if the pair is known, or settled, already."""
    pair = conflict.newer, conflict.older
    query = "SELECT 1 FROM conflicts WHERE newer IN (?1, ?2) AND older IN (?1, ?2)"
    if db.execute(query, pair).fetchall():
        return False
    db.execute("INSERT INTO conflicts VALUES (?, ?, ?, ?, ?)", msgspec.structs.astuple(conflict))
    return bool(_select(db, "c.newer = ?2 AND c.older = ?3", *pair))


def drop(db: Db, memory: str) -> None:
    db.execute("DELETE FROM conflicts WHERE newer = ?1 OR older = ?1", (memory,))


def open_in(db: Db, projects: Sequence[int], limit: int, offset: int = 0) -> list[Conflict]:
    """Lists these projects' open conflicts: contradictions first, and the latest of those."""
    where = f"n.project {_LISTED} ORDER BY c.kind, c.found_at DESC LIMIT ?3, ?4"
    return _select(db, where, each(projects), offset, limit)


def count(db: Db, projects: Sequence[int]) -> int:
    query = f"SELECT count(*) {_OPEN} AND n.project {_LISTED}"
    return int(db.execute(query, (now_ms(), each(projects))).get)


def rivals(db: Db, memories: Iterable[str]) -> dict[str, list[str]]:
    """Finds the memories that each of these contradicts. One that contradicts none is left out."""
    query = " UNION ALL ".join(
        f"SELECT c.{own}, c.{other} {_OPEN} AND c.kind = 'contradiction' AND c.{own} {_LISTED}"
        for own, other in (("older", "newer"), ("newer", "older"))
    )
    found: dict[str, list[str]] = {}
    for memory, rival in db.execute(query, (now_ms(), each(memories))):
        found.setdefault(memory, []).append(rival)
    return found


def advice(conflict: Conflict) -> str:
    pair = f'link(source="{conflict.newer}", target="{conflict.older}"'
    return (
        f'To replace the older, call {pair}, relation="supersedes"); '
        'if both hold, the same with relation="distinct".'
    )


def notice(conflict: Conflict) -> Notice:
    is_repeat = conflict.kind == "duplicate"
    claim = (
        f"{conflict.newer} {'nearly repeats' if is_repeat else 'may contradict'} {conflict.older}"
    )
    code = "near_duplicate" if is_repeat else "contradiction"
    return Notice(code, f"{claim}. {advice(conflict)}", [conflict.newer, conflict.older])


def _select(db: Db, where: str, *parameters: Value) -> list[Conflict]:
    rows = db.execute(f"SELECT c.* {_OPEN} AND {where}", (now_ms(), *parameters))
    return [Conflict(*row) for row in rows]
