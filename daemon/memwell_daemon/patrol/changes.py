"""Carries a plan out in Memwell's store, and undoes it. Each action happens whole or not at all."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from memwell.errors import MemwellError
from memwell_daemon.core.access import OWNER, Identity
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import PATROL, Revision
from memwell_daemon.graph import capsules, links
from memwell_daemon.ledger import events
from memwell_daemon.memories import duplicates, states, writes
from memwell_daemon.memories.arguments import MAX_TAGS, Revise
from memwell_daemon.patrol import condenser, journal, notes
from memwell_daemon.patrol.actions import Action
from memwell_daemon.patrol.journal import Entry
from memwell_daemon.patrol.reports import CHANGED, CHANGED_SINCE_RUN, Tally
from memwell_daemon.store import changes, redirects, revisions
from memwell_daemon.store.database import SLICE_S, Db
from memwell_daemon.text.times import now_ms

T = TypeVar("T")


def apply_some(
    db: Db,
    actions: Sequence[Action],
    start: int,
    *,
    run: str,
    author: str,
    identity: Identity = OWNER,
) -> tuple[int, Tally]:
    """Applies actions from `start` on, for one slice of time. Returns where to go on."""

    def apply(action: Action, tally: Tally) -> None:
        if not _still_stands(db, action):
            tally.skip(action.ids, CHANGED)
            return
        try:
            with db:
                journal.record(db, run, author, _apply(db, action, identity))
        except MemwellError as error:
            tally.skip(action.ids, error.message)
        else:
            tally.done += 1

    return _slice(actions, start, apply)


def undo_some(
    db: Db, groups: Sequence[list[Entry]], start: int, *, author: str
) -> tuple[int, Tally]:
    """Undoes groups from `start` on, for one slice of time. Returns where to go on."""

    def undo(group: list[Entry], tally: Tally) -> None:
        try:
            with db:
                undone = _undo(db, group, author)
                journal.mark_undone(db, undone)
        except MemwellError as error:
            tally.skip([entry.subject for entry in group], error.message)
            return
        tally.done += len(undone)
        for entry in group:
            if entry not in undone:
                tally.skip([entry.subject], CHANGED_SINCE_RUN)

    return _slice(groups, start, undo)


def _slice(items: Sequence[T], start: int, work: Callable[[T, Tally], None]) -> tuple[int, Tally]:
    tally, deadline = Tally(), time.monotonic() + SLICE_S
    for at in range(start, len(items)):
        work(items[at], tally)
        if time.monotonic() > deadline:
            return at + 1, tally
    return len(items), tally


def _still_stands(db: Db, action: Action) -> bool:
    if action.verb == "unlink":
        live = links.select(db, "id = ? AND ended_at IS NULL", action.ids[0])
        return any(not revisions.current(db, end) for e in live for end in (e.source, e.target))
    if action.verb == "drop_entity":
        query = "SELECT 1 FROM mentions JOIN revisions USING (memory) WHERE entity = ? LIMIT 1"
        return db.execute(query, (int(action.ids[0]),)).get is None
    if action.verb == "merge":
        where = "source IN (?1, ?2) AND target IN (?1, ?2) AND relation = 'distinct'"
        where += " AND ended_at IS NULL"
        if any(links.select(db, where, id, action.into) for id in action.ids):
            return False
    return all(notes.version(db, id) == version for id, version in action.versions.items())


def _apply(db: Db, action: Action, identity: Identity) -> list[Entry]:
    found = [revisions.require(db, id, "ids") for id in action.ids if action.versions]
    into = revisions.require(db, action.into, "ids") if action.into else None
    target = action.into
    match action.verb:
        case "archive":
            states.archive(db, found[0], PATROL)
        case "lower":
            _revise(db, found[0], PATROL, Revise(id="", importance=action.importance))
        case "promote":
            tags = [*found[0].fields.tags, action.topic or ""][:MAX_TAGS]
            stated = Revise(id="", kind="pattern", importance=action.importance, tags=tags)
            _revise(db, found[0], PATROL, stated)
        case "merge" if into:
            for duplicate in found:
                duplicates.merge(db, into, duplicate, PATROL, identity)
        case "condense":
            target = condenser.condense(db, found, action.topic or "", into)
        case "unlink":
            links.end(db, action.ids[0], now_ms(), PATROL)
        case "drop_entity":
            delete = "DELETE FROM mentions WHERE entity = ?1; DELETE FROM entities WHERE seq = ?1"
            db.execute(delete, (int(action.ids[0]),) * 2)
    return [
        Entry(action.step, action.verb, id, action.reason, _last_change(db, id), target)
        for id in action.ids
    ]


def _undo(db: Db, group: list[Entry], author: str) -> list[Entry]:
    """Returns those that were still as the run left them."""
    if group[0].verb != "condense":
        return [entry for entry in group if _undo_one(db, entry, author)]
    # Its capsule may be another by now, since an erasure replaces one.
    held = capsules.holders(db, (entry.subject for entry in group))
    found = [revisions.require(db, id, "run") for id in held]
    archived = [revision for revision in found if revision.state == "archived"]
    condenser.release(db, (revision.memory for revision in archived), author)
    for revision in archived:
        states.reactivate(db, revision, author)
    return [entry for entry in group if entry.subject in {r.memory for r in archived}]


def _undo_one(db: Db, entry: Entry, author: str) -> bool:
    if entry.verb == "drop_entity":
        return True  # entities are derived, and come back with a memory that names them
    if entry.verb == "unlink":
        for link in (ended := links.select(db, "id = ?", entry.subject)):
            stated = link.source, link.relation, link.target, link.confidence, link.valid_from
            links.add(db, events.Linked(*stated), author)
        return bool(ended)
    revision = revisions.require(db, entry.subject, "run")
    if entry.verb in ("lower", "promote"):
        return _revise_back(db, revision, entry, author)
    if _last_change(db, entry.subject) != entry.version:
        return False
    if redirects.merged_into(db, revision):
        if entry.verb != "merge":
            return False
        duplicates.unmerge(db, revision, author)
    else:
        states.reactivate(db, revision, author)
    return True


def _revise_back(db: Db, revision: Revision, entry: Entry, author: str) -> bool:
    if str(revision.seq) != entry.version or revision.state != "active":
        return False
    where = "r.memory = ? AND r.number = ?"
    was = revisions.select(db, where, revision.memory, revision.number - 1)[0].fields
    stated = Revise(id="", kind=was.kind, importance=was.importance, tags=was.tags)
    _revise(db, revision, author, stated)
    return True


def _revise(db: Db, revision: Revision, author: str, stated: Revise) -> None:
    writes.revise(db, revision, stated, Caller(author))


def _last_change(db: Db, subject: str) -> str:
    last = changes.last_edit(db, subject)
    return str(last and last.seq)
