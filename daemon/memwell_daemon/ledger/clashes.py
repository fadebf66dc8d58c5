"""What stores did to different memories that cannot both stand.

A memory has a state of its own, which follows from its own records. Two rules can overrule it. They
look only at how things stand, so the result does not depend on the order in which records came.

- Where memories have replaced each other in a circle, the one that gave way first is active.
- A memory that only repeats one from another store is superseded by it.
"""

import math
from typing import NamedTuple

from memwell_daemon.core.records import CHUNK, Fields, Revision
from memwell_daemon.ledger import events, graph
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json

_SAME_PLACE = """FROM revisions own CROSS JOIN revisions r
    ON {} AND r.replaced_at IS NULL AND r.private_to IS own.private_to AND r.kind != 'credential'
    WHERE own.memory = ?1 AND own.replaced_at IS NULL"""
# The memories that have its key, or else its very words.
_ALIKE = f"""SELECT r.seq {_SAME_PLACE.format("r.project = own.project AND r.key = own.key")}
    UNION ALL
    SELECT r.seq {_SAME_PLACE.format("r.digest = own.digest AND +r.project = own.project")}
    AND own.key IS NULL AND +r.key IS NULL AND own.kind != 'turn' AND r.kind != 'turn'"""


class OwnState(NamedTuple):
    state: str = "active"
    superseded_by: str | None = None
    superseded_at: int | None = None
    recorded_at: int = 0
    clock: int = 0


class _Copy(NamedTuple):
    revision: Revision
    store: str
    digest: bytes


def own_state(db: Db, memory: str) -> OwnState:
    """Reads the state that follows from a memory's own records, whatever overrules it."""
    query = f"""SELECT {", ".join(OwnState._fields)} FROM states WHERE memory = ?
        ORDER BY number DESC LIMIT 1"""
    return OwnState(*db.execute(query, (memory,)).get or ())


def settle(db: Db, memory: str) -> None:
    """Works out the states that a changed memory, and those that it clashes with, show."""
    query = """SELECT memory, superseded_by FROM overruled
        WHERE superseded_by IS NULL OR superseded_by = ?1 OR memory = ?1"""
    overruled: dict[str, str | None] = dict(db.execute(query, (memory,)))
    former = [each for each, by in overruled.items() if not by]
    circles = filter(None, (_circle(db, each) for each in [memory, *former]))
    first = {min(circle, key=lambda each: (own_state(db, each)[3:], each)) for circle in circles}
    if overruled:
        db.execute("DELETE FROM overruled WHERE superseded_by IS NULL OR memory = ?", (memory,))
    for each in first:
        row = each, own_state(db, each).recorded_at
        db.execute("INSERT OR REPLACE INTO overruled VALUES (?, 'active', NULL, ?)", row)
    # In this order no redirect is a circle.
    shown = {each: _show(db, each) for each in dict.fromkeys([*first, memory, *former])}
    if shown[memory] == "active":
        settle_copies(db, memory, is_overruled=False)
    for each, by in overruled.items():
        if by == memory:
            settle_copies(db, each)


def settle_copies(db: Db, memory: str, is_overruled: bool = True) -> None:
    """Leaves one of the memories that different stores made of the same words.

    `is_overruled` is False where the caller knows that the memory is not hidden as a copy.
    """
    seqs = [seq for (seq,) in db.execute(_ALIKE, (memory,))]
    if len(seqs) < 2:
        if is_overruled:
            _overrule_copy(db, memory, None)
        return
    query = """SELECT (SELECT store FROM changes WHERE seq = position), digest
        FROM revisions WHERE seq = ?"""
    copies = [
        _Copy(revision, *db.execute(query, (revision.seq,)).get)
        for revision in revisions.by_seq(db, seqs)
        if revision.state != "archived" and own_state(db, revision.memory).state == "active"
    ]
    kept: list[_Copy] = []
    for copy in sorted(copies, key=_precedence, reverse=True):
        original = next((other for other in kept if _covers(other, copy)), None)
        _overrule_copy(db, copy.revision.memory, original.revision if original else None)
        if not original:
            kept.append(copy)


def settle_projects(db: Db, projects: list[int]) -> None:
    """Looks for clashes again in projects that have gained or lost memories and facts."""
    memories = """SELECT min(memory) FROM revisions WHERE project = ?1 AND replaced_at IS NULL
        AND kind != 'turn' GROUP BY coalesce(key, digest), private_to HAVING count(*) > 1
        UNION SELECT o.memory FROM overruled o CROSS JOIN revisions r USING (memory)
        WHERE +project = ?1"""
    values = """SELECT DISTINCT subject_key, predicate FROM facts
        WHERE project = ? AND (replaces OR valid_to IS NOT own_valid_to)"""
    for project in projects:
        for (memory,) in list(db.execute(memories, (project,))):
            settle_copies(db, memory)
        for subject_key, predicate in list(db.execute(values, (project,))):
            graph.settle_values(db, project, subject_key, predicate)


def confirmations(db: Db, memory: str) -> list[tuple[str, events.Event]]:
    """Lists the events that make lasting what is only worked out so far, before a memory changes.

    Or correcting a sentence would bring back its copy, which the user has never seen.
    """
    query = """SELECT 'circle', memory FROM overruled WHERE superseded_by IS NULL
        UNION ALL SELECT 'copy', memory FROM overruled WHERE superseded_by = ?1
        UNION ALL SELECT 'merge', id FROM merges
        WHERE undone_at IS NULL AND ended_at IS NOT NULL AND duplicate IN (
            SELECT ?1 UNION SELECT memory FROM overruled WHERE superseded_by IS NULL)"""
    said = {
        "circle": events.Restored(),
        "copy": events.Superseded(memory),
        "merge": events.Unmerged(),
    }
    return [(subject, said[clash]) for clash, subject in db.execute(query, (memory,))]


def _circle(db: Db, memory: str) -> list[str] | None:
    path: dict[str, None] = {}
    following: str | None = memory
    while following and following not in path:
        path[following] = None
        own = own_state(db, following)
        merge = graph.latest_merge(db, following) if own.state != "active" else None
        following = merge[1] if merge else own.superseded_by
    return list(path) if following == memory else None


def _show(db: Db, memory: str) -> str:
    """Gives the memory's rows its own state, or the one that overrules it. Returns that."""
    query = """SELECT state, superseded_by, iif(superseded_by IS NULL, NULL, since)
        FROM overruled WHERE memory = ?"""
    own = own_state(db, memory)
    state, by, since = db.execute(query, (memory,)).get or own[:3]
    db.execute(
        """UPDATE revisions SET (state, superseded_by, superseded_at) = (?2, ?3, ?4)
        WHERE memory = ?1 AND (state, superseded_by, superseded_at) IS NOT (?2, ?3, ?4)""",
        (memory, state, by, since),
    )
    update = "UPDATE mentions SET counts = ?2 WHERE memory = ?1 AND is_note AND counts != ?2"
    db.execute(update, (memory, state == "active"))
    graph.enforce_merges(db, memory, is_replaced="active" not in (state, own.state))
    return str(state)


def _overrule_copy(db: Db, memory: str, original: Revision | None) -> None:
    if original:
        row = memory, original.memory, original.recorded_at
        db.execute("INSERT OR REPLACE INTO overruled VALUES (?, 'superseded', ?, ?)", row)
    else:
        db.execute("DELETE FROM overruled WHERE memory = ? AND state != 'active'", (memory,))
    if db.changes():
        _show(db, memory)


def _precedence(copy: _Copy) -> tuple[object, ...]:
    revision = copy.revision
    weight = (_weight(revision.fields), len(_labels(revision.fields))) * (not revision.fields.key)
    return weight, revision.recorded_at, revision.memory


def _covers(original: _Copy, copy: _Copy) -> bool:
    """Nothing is lost by hiding the copy. A file's chunk gives way to the later one anyhow."""
    ours, theirs = original.revision.fields, copy.revision.fields
    if original.store == copy.store:
        return False
    if theirs.origin == "user" and original.revision.person != copy.revision.person:
        return False  # one person's word cannot stand for another's
    if theirs.key and theirs.kind == CHUNK:
        return True
    is_as_weighty = all(a >= b for a, b in zip(_weight(ours), _weight(theirs), strict=True))
    return original.digest == copy.digest and is_as_weighty and _labels(ours) >= _labels(theirs)


def _weight(fields: Fields) -> tuple[float, ...]:
    return fields.pinned, fields.origin == "user", fields.importance, fields.expires_at or math.inf


def _labels(fields: Fields) -> set[str]:
    return {*fields.tags, *fields.files, *fields.sources, *map(as_json, fields.metadata.items())}
