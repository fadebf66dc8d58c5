"""The ways into the log: `record` for what happens here, and `receive` for what happened elsewhere.

These and `conclude` end in `apply`, as a rebuild does. Call them inside a write.
"""

from collections import deque
from functools import partial
from typing import Any, Literal, NamedTuple

import msgspec

from memwell_daemon.core.records import GLOBAL_ID, ID, MEMWELL, Fields, derived_id, new_id
from memwell_daemon.index.entries import Entries
from memwell_daemon.ledger import (
    checks,
    clashes,
    erasure,
    events,
    graph,
    inbox,
    memories,
    projects,
    sessions,
)
from memwell_daemon.ledger.events import ACTIONS, Event, Sort
from memwell_daemon.store import changes
from memwell_daemon.store.changes import COLUMNS, COUNTER_BITS, EVERY_STORE, Record
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import DAY_MS, now_ms

Verdict = Literal["new", "known", "erased", "waiting", "set_aside"]


class Tip(NamedTuple):
    """Where a subject's history ends."""

    sort: Sort | None  # None once it is erased
    project: str
    heads: str  # the ids of the records that no other follows, with spaces
    is_in_heads: bool = False  # the table has a row for it


def record(
    db: Db,
    subject: str | None,
    event: Event | Fields,
    author: str,
    id: str | None = None,
    entries: Entries | None = None,
) -> Record:
    """Appends a local event to the log, and updates the tables that follow from it.

    Without a subject it begins one, under the record's own id. `entries` are those of a new memory,
    where the caller has worked them out already.
    """
    tip = _tip(db, subject) if subject else None
    is_edit = tip and tip.sort == "memory" and not isinstance(event, events.Used)
    if subject and is_edit and (confirmations := clashes.confirmations(db, subject)):
        for other, said in confirmations:
            _append(db, other, _tip(db, other), said, MEMWELL)
        tip = _tip(db, subject)
    return _append(db, subject, tip, event, author, id, entries)


def receive(db: Db, record: Record, entries: Entries | None = None) -> Verdict:
    """Takes in another store's record, and then whatever has waited for it."""
    verdict, following = _admit(db, record, entries)
    admit_all(db, following)
    return verdict


def conclude(db: Db, subject: str, event: Event | Fields, author: str, cause: Record) -> None:
    """Appends an event that each store with the same records works out, as one record for all.

    It follows the subject's history and its `cause`, and takes its id and its date from those.
    """
    tip, (action, data) = _tip(db, subject), events.encode(event)
    assert tip
    before = [*changes.history(db, subject), cause]
    when = max(r.clock for r in before) + 1, max(r.recorded_at for r in before)
    id = derived_id(action, subject, tip.heads, str(when), data or "")
    receive(db, Record(id, subject, action, tip.heads, author, EVERY_STORE, *when, "", "", data))


def judge(db: Db, record: Record) -> Verdict:
    """Tells whether the log lacks a record, and changes nothing."""
    query = """SELECT (SELECT action = 'erase' FROM changes WHERE subject = ?2 LIMIT 1),
        EXISTS (SELECT 1 FROM changes WHERE id = ?1 AND subject = ?2 AND store = ?3)"""
    is_erased, is_known = db.execute(query, (record.id, record.subject, record.store)).get
    if is_erased:
        return "known" if record.action == "erase" else "erased"
    return "known" if is_known else "new"


def apply(
    db: Db, record: Record, event: Any, is_next: bool = False, entries: Entries | None = None
) -> list[Record]:
    """Brings the derived tables in line with the log, for the subject of a record that is in it.

    `is_next` says that the record follows all of its subject's others, so that their rows can be
    built on. Returns the records that follow from this one.
    """
    records = partial(changes.history, db, record.subject)
    match ACTIONS[record.action].sort:
        case None:
            return erasure.erase(db, record)
        case "memory" if is_next:
            memories.extend(db, record, event, entries)
        case "memory":
            memories.derive(db, records())
        case "session" if is_next:
            sessions.extend_session(db, record, event)
        case "session":
            sessions.derive_session(db, records())
        case "project":
            clashes.settle_projects(db, projects.derive(db, records()))
        case "merge":
            clashes.settle(db, graph.derive_merge(db, records()))
        case "link":
            graph.derive_link(db, records())
        case "fact":
            graph.derive_fact(db, records())
        case "feedback":
            graph.derive_feedback(db, records())
        case "instruction":
            sessions.derive_instruction(db, records())
    return []


def admit_all(db: Db, records: list[Record]) -> None:
    """Takes in these records, and all that follows from them."""
    queue = deque(records)
    while queue:
        queue += _admit(db, queue.popleft())[1]


def _append(
    db: Db,
    subject: str | None,
    tip: Tip | None,
    event: Event | Fields,
    author: str,
    id: str | None = None,
    entries: Entries | None = None,
) -> Record:
    (action, data), now = events.encode(event), now_ms()
    named = None if tip and tip.sort == "memory" else getattr(event, "project", None)
    query = f"SELECT id, person, clock, ({projects.UNFOUNDED_NAME_SQL}) FROM store"
    store, person, clock, heir = db.execute(query, (named,)).get
    if heir:  # its first use gives it a record
        _append(db, named, None, events.ProjectSaved(heir), MEMWELL)
        return _append(db, subject, tip, event, author, id, entries)
    # No other store can have made, or named, a record whose id is drawn here.
    is_unheard_of = not id and action != "erase" and bool(tip.heads if tip else not subject)
    id = id or new_id()
    subject = subject or id
    clock = max(now << COUNTER_BITS, clock + 1)  # it never goes back, though the wall clock may
    parents = tip.heads if tip and action != "erase" else ""
    project = tip.project if tip else _project_of(db, subject, event)
    said = id, subject, action, parents, author, store, clock, now, project, person
    made = Record(*said, data)
    admit_all(db, _enter(db, made, event, tip, entries, is_unheard_of))
    return made


def _admit(db: Db, record: Record, entries: Entries | None = None) -> tuple[Verdict, list[Record]]:
    """Returns the verdict, and the records to try next."""
    if (verdict := judge(db, record)) != "new":
        if verdict == "known":
            _take_earlier_date(db, record)
        return verdict, []
    tip = _tip(db, record.subject)
    try:
        event = checks.event_of(record)
        grounds = _grounds(db, record, event, tip)
    except ValueError as problem:
        inbox.put(db, record, problem=str(problem))
        return "set_aside", []
    awaited = next((id for id, ground in grounds.items() if not ground), None)
    erased = {id for id, ground in grounds.items() if ground and not ground.sort}
    is_pair = isinstance(event, events.Linked | events.Merged)  # what follows depends on both
    if not (awaited and is_pair) and (following := erasure.of_dependent(db, record, event, erased)):
        return "erased", following
    if awaited := awaited or _missing_record(db, record, event):
        inbox.put(db, record, awaits=awaited)
        return "waiting", []
    if record.action != "erase" or tip:
        record.project = tip.project if tip else _project_of(db, record.subject, event)
    following = _enter(db, record, event, tip, entries)
    if isinstance(event, events.Archived) and changes.is_erased(db, event.capsule or ""):
        following.append(erasure.release(record))
    return "new", following


def _take_earlier_date(db: Db, known: Record) -> None:
    """Keeps the earliest of the dates that stores have given one record of format 1.

    Each store dates such a record when it reads it, if its clock is far ahead. Were those dates
    left to differ, the stores would disagree for good on which of two edits is the later.
    """
    if known.logical_ms - known.recorded_at <= DAY_MS or known.action == "erase":
        return
    where = "id = ? AND subject = ? AND store = ? AND recorded_at > ?"
    for held in changes.select(db, where, known.id, known.subject, known.store, known.recorded_at):
        held.recorded_at = known.recorded_at
        db.execute("UPDATE changes SET recorded_at = ? WHERE seq = ?", (held.recorded_at, held.seq))
        apply(db, held, events.decode(held))


def _enter(
    db: Db,
    record: Record,
    event: Any,
    tip: Tip | None,
    entries: Entries | None,
    is_unheard_of: bool = False,
) -> list[Record]:
    """Puts a record in the log, and applies it. Returns the records to try next."""
    is_next = set(record.parents.split()) == set(tip.heads.split() if tip else ())
    if tip and is_next and not is_unheard_of:  # unless another store has used the same id
        is_next = not changes.select(db, "id = ? AND subject = ?", record.id, record.subject)
    db.execute(
        f"""UPDATE OR FAIL store SET clock = max(clock, ?);
        INSERT OR FAIL INTO changes ({COLUMNS}) VALUES (?{", ?" * COLUMNS.count(",")})""",
        (record.clock, *msgspec.structs.astuple(record)[:-1]),
    )
    record.seq = db.last_insert_rowid()
    if tip and tip.is_in_heads:
        db.execute("DELETE FROM heads WHERE subject = ?", (record.subject,))
    following = apply(db, record, event, is_next, entries)
    return following if is_unheard_of else following + inbox.take_woken(db, record)


def _tip(db: Db, subject: str) -> Tip | None:
    query = """SELECT action, project, id, (SELECT ids FROM heads WHERE subject = ?1)
        FROM changes WHERE subject = ?1 ORDER BY seq DESC LIMIT 1"""
    if row := db.execute(query, (subject,)).get:
        action, project, last, heads = row
        return Tip(ACTIONS[action].sort, project, heads or last, bool(heads))
    return Tip("project", GLOBAL_ID, "") if subject == GLOBAL_ID else None


def _grounds(db: Db, record: Record, event: Any, tip: Tip | None) -> dict[str, Tip | None]:
    """Finds the other subjects that a record rests on. Raises: ValueError if one cannot be that."""
    named: list[tuple[str | None, Sort | None]] = [(getattr(event, "project", None), "project")]
    match event:
        case events.Superseded():
            named = [(event.by, "memory")]
        case events.ProjectSaved():
            named = [(event.merged_into, "project")]
        case events.Linked():
            named = [(event.source, "memory"), (event.target, "memory")]
        case events.Merged():
            named = [(event.duplicate, "memory"), (event.canonical, "memory")]
        case events.FeedbackGiven():
            named = [(event.memory, "memory")]
    if any(id not in (None, GLOBAL_ID) and not ID.fullmatch(id or "") for id, _ in named):
        raise ValueError("It is malformed: what it rests on has no id. Export the file again.")
    grounds = {id: _tip(db, id) for id, _ in named if id is not None}
    found = [(grounds[id], sort) for id, sort in named if id is not None]
    for other, sort in [*found, (tip, ACTIONS[record.action].sort)]:
        if other and other.sort and sort and other.sort != sort:
            raise ValueError(f"It takes a {other.sort} for a {sort}. Export the file again.")
    return grounds


def _missing_record(db: Db, record: Record, event: Any) -> str | None:
    """Names a record that must come before this one, and has not."""
    query = "SELECT 1 FROM changes WHERE id IN (?, ?) AND subject = ? AND clock < ?"
    for parent in record.parents.split() if record.action != "erase" else ():
        renamed = derived_id(parent, record.subject)  # by format 1, where two subjects had the id
        if not db.execute(query, (parent, renamed, record.subject, record.clock)).fetchall():
            return parent
    is_nameless = isinstance(event, events.ProjectSaved) and not event.name
    if (is_nameless or not ACTIONS[record.action].begins) and not record.parents:
        earlier = "subject = ? AND clock < ? LIMIT 1"
        if not changes.select(db, earlier, record.subject, record.clock):
            return record.subject
    if isinstance(event, events.FeedbackGiven) and not graph.judged_record(db, event):
        return event.revision
    return None


def _project_of(db: Db, subject: str, event: Any) -> str:
    """Works out the project of a subject's first record."""
    match event:
        case events.ProjectSaved():
            return subject
        case events.Linked(source=memory) | events.Merged(duplicate=memory):
            return tip.project if (tip := _tip(db, memory)) else ""
        case events.FeedbackGiven():
            return judged.project if (judged := graph.judged_record(db, event)) else ""
        case events.Erased():
            return subject  # only a project that was rescued can be erased without having a record
    return str(event.project)
