"""A memory's revisions and states, from its records."""

from typing import Any, NamedTuple

import msgspec

from memwell_daemon.core.records import CAPSULE, MEMWELL, Fields, Revision, derived_id
from memwell_daemon.index import entities, entries, subjects, vectors
from memwell_daemon.index.entries import Entries
from memwell_daemon.ledger import clashes, events, graph, history, projects
from memwell_daemon.ledger.history import History, Step, Values
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.kinds import marked_kind
from memwell_daemon.text.times import DAY_MS

EDITED_TWICE = "It was edited in two stores at once. The other edit is in its history."

_STATE = ("", "state")  # its key among the values, which no field of a revision can have
_STATES = {"archive": "archived", "supersede": "superseded"}

_FORMER_LIFETIMES = {"bug": 90 * DAY_MS, "todo": 30 * DAY_MS}


class Edition(NamedTuple):
    """A revision, before it has a row."""

    record: Record
    merged: str | None  # its fields as JSON, where they differ from its record's


def extend(db: Db, record: Record, event: Any, prepared: Entries | None) -> None:
    """Applies a record that follows all the memory's others."""
    memory = record.subject
    if isinstance(event, events.Used):
        _note_use(db, record)
    elif isinstance(event, Fields):
        before = revisions.current(db, memory) if record.parents else None
        _add_revision(db, Edition(record, None), event, before, prepared)
        vectors.mark_pending(db, record.seq)
        if before and before.fields.content != event.content:
            _drop_credential(db, memory)
            if clashes.own_state(db, memory).state != "active":
                _add_state(db, record)
        if before:
            clashes.settle(db, memory)
        elif event.key or event.kind != "turn":
            clashes.settle_copies(db, memory, is_overruled=False)
    else:
        _add_state(db, record)
        clashes.settle(db, memory)


def derive(db: Db, records: list[Record]) -> None:
    """Works a memory's rows out from its whole history."""
    memory, first = records[0].subject, records[0]
    # What patrol does to a capsule keeps it true to its originals, whoever has used it meanwhile.
    is_capsule = events.decode(first).kind == CAPSULE
    merged = History(records, _edit, lambda act: _can_be_undone(act) and not is_capsule)
    steps, before = list(merged.steps()), revisions.current(db, memory)
    history.save_heads(db, merged)
    _replace_revisions(db, memory, _editions(steps))
    db.execute("DELETE FROM states WHERE memory = ?", (memory,))
    for setter in _state_setters(steps):
        if setter.action != "revise" or clashes.own_state(db, memory).state != "active":
            _add_state(db, setter)
    for record in records:
        if record.action == "use":
            _note_use(db, record)
    if before and before.fields.content != steps[-1].values["content"]:
        _drop_credential(db, memory)
    graph.renumber_feedback(db, memory)
    _flag_lost_edits(db, memory, steps)
    clashes.settle(db, memory)


def remove_revisions(db: Db, memory: str, after: int = 0) -> None:
    """Takes out the rows and entries of the revisions after a number, but not their vectors."""
    query = "SELECT seq FROM revisions WHERE memory = ? AND number > ?"
    for (seq,) in list(db.execute(query, (memory, after))):
        entries.remove(db, seq)
    db.execute("DELETE FROM revisions WHERE memory = ? AND number > ?", (memory, after))
    update = "UPDATE revisions SET replaced_at = NULL WHERE memory = ? AND number = ?"
    db.execute(update, (memory, after))
    entities.erase(db, memory)


def _edit(record: Record, seen: Values) -> Values:
    """A state's value is the record that set it. New content makes a memory active, too."""
    if record.action == "use":
        return seen
    if record.action != "revise":
        return seen | {_STATE: record}
    made = history.flatten(msgspec.json.decode(record.data or "{}"))
    is_news = not seen or made["content"] != seen.get("content")
    return made | {_STATE: record if is_news else seen[_STATE]}


def _can_be_undone(act: Record) -> bool:
    return act.action in ("archive", "revise") and bool(act.parents)


def _editions(steps: list[Step]) -> list[Edition]:
    """A revision says how the memory stood until the next one."""
    found: list[tuple[Record, Values]] = []
    for record, values, _ in steps:
        if record.action == "revise":
            found.append((record, values))
        elif found:
            found[-1] = found[-1][0], values
    editions = []
    for record, values in found:
        fields = {key: value for key, value in values.items() if key != _STATE}
        is_own = fields == history.flatten(msgspec.json.decode(record.data or "{}"))
        editions.append(Edition(record, None if is_own else as_json(history.unflatten(fields))))
    return editions


def _state_setters(steps: list[Step]) -> list[Record]:
    setters: list[Record] = [step.values[_STATE] for step in steps]
    return [now for before, now in zip([None, *setters], setters, strict=False) if now != before]


def _replace_revisions(db: Db, memory: str, editions: list[Edition]) -> None:
    """Keeps the rows that are right already, and the vectors of all text that stays."""
    query = "SELECT seq, merged, recorded_at FROM revisions WHERE memory = ? ORDER BY number"
    held: list[tuple[int, str | None, int]] = list(db.execute(query, (memory,)))
    wanted = [(e.record.seq, e.merged, e.record.recorded_at) for e in editions]
    same = [one == other for one, other in zip(held, wanted, strict=False)]
    kept = [*same, False].index(False)
    if held == wanted:
        return
    remove_revisions(db, memory, after=kept)
    embedded = {row[:2] for row in held}
    for seq, _ in embedded - {row[:2] for row in wanted}:
        vectors.erase(db, seq)
    for edition in editions[kept:]:
        fields = msgspec.json.decode(edition.merged or edition.record.data or "", type=Fields)
        entries.remove(db, edition.record.seq)  # they may have outlived a row that was lost
        _add_revision(db, edition, fields, revisions.current(db, memory), None)
        if (edition.record.seq, edition.merged) not in embedded:
            vectors.mark_if_missing(db, edition.record.seq)


def _add_revision(
    db: Db, edition: Edition, fields: Fields, before: Revision | None, prepared: Entries | None
) -> None:
    record = edition.record
    position, said_at, ordered_at = record.seq, record.recorded_at, record.logical_ms
    if before:
        update = """UPDATE revisions SET replaced_at = ? WHERE seq = ?
            RETURNING position, ordered_at"""
        position, earlier = db.execute(update, (record.recorded_at, before.seq)).get
        if fields.content == before.fields.content:  # a new tag does not make it any newer
            said_at, ordered_at = before.observed_at, earlier
        if fields.private_to:  # or a look into the past would show it to everyone
            update = "UPDATE revisions SET private_to = ? WHERE memory = ? AND private_to IS NULL"
            db.execute(update, (fields.private_to, record.subject))
    observed_at = fields.observed(said_at)
    derived = prepared if prepared and not before else entries.derive(fields, observed_at)
    row = {
        "seq": record.seq,
        "memory": record.subject,
        "number": before.number + 1 if before else 1,
        "position": position,
        "project": before.project if before else projects.home(db, record.project),
        "author": record.author,
        "recorded_at": record.recorded_at,
        "observed_at": observed_at,
        "ordered_at": fields.observed(ordered_at),
        "merged": edition.merged,
        **_teammates(db, edition, fields, before),
        **entries.columns(fields, derived),
    }
    if _has_guessed_expiry(fields, record.recorded_at, before):
        row |= {"expires_at": None, "has_guessed_expiry": True}
    # OR FAIL spares a statement journal, which would make FTS5 flush a segment for each row.
    insert = f"INSERT OR FAIL INTO revisions ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})"
    db.execute(insert, tuple(row.values()))
    entries.add(db, record.seq, fields, derived)
    if before:
        subjects.revise(db, record.subject, before.fields, fields)
    if subjects.has_subject(fields):
        subjects.queue(db, record.seq)


def _teammates(
    db: Db, edition: Edition, fields: Fields, before: Revision | None
) -> dict[str, str | None]:
    """Names the teammates who gave a revision its content and its origin, where any did."""
    record = edition.record

    def setter(name: str) -> str | None:
        """A merged value may be another record's."""
        candidates = [record, *changes.history(db, record.subject)] if edition.merged else []
        revising = (r for r in candidates if r.action == "revise")
        having = (r for r in revising if getattr(events.decode(r), name) == getattr(fields, name))
        return next(having, record).teammate

    if not before or before.fields.content != fields.content:
        return {"person": setter("content"), "origin_by": setter("origin")}
    is_same = before.fields.origin == fields.origin
    return {"person": before.person, "origin_by": before.origin_by if is_same else setter("origin")}


def _add_state(db: Db, setter: Record) -> None:
    by = since = None
    if setter.action == "supersede":
        stated = events.decode(setter)
        by = None if changes.is_erased(db, stated.by) else stated.by
        since = stated.since or setter.recorded_at
    state = _STATES.get(setter.action, "active")
    db.execute(
        """INSERT INTO states SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3, ?4, ?5, ?6
        FROM states WHERE memory = ?1""",
        (setter.subject, state, by, since, setter.recorded_at, setter.clock),
    )


def _note_use(db: Db, record: Record) -> None:
    db.execute(
        """INSERT INTO uses VALUES (?, ?, ?) ON CONFLICT DO UPDATE
        SET count = max(count, excluded.count), used_at = max(used_at, excluded.used_at)""",
        (record.subject, events.decode(record).count, record.recorded_at),
    )


def _drop_credential(db: Db, memory: str) -> None:
    """The value that is kept here belongs to the content that has been replaced."""
    db.execute("DELETE FROM credentials WHERE memory = ?", (memory,))


def _flag_lost_edits(db: Db, memory: str, steps: list[Step]) -> None:
    """Puts a memory on the review list where two stores gave it different content."""
    db.execute(
        """DELETE FROM feedback WHERE memory = ?
        AND NOT EXISTS (SELECT 1 FROM changes WHERE subject = feedback.id)""",
        (memory,),
    )
    for step in steps:
        winner, *losers = step.rivals.get("content", [step.record])
        for loser in losers:
            if changes.knows(db, id := derived_id("edited twice", loser.id)):
                continue  # format 1 wrote its flag as a record, under this id
            said = events.FeedbackGiven(winner.id, "contradicted", "agent", EDITED_TWICE)
            later = max(winner, loser, key=lambda record: record.clock)
            flag = msgspec.structs.replace(later, subject=id, author=MEMWELL, clock=later.clock + 1)
            graph.save_feedback(db, flag, said, winner)


def _has_guessed_expiry(fields: Fields, recorded_at: int, before: Revision | None) -> bool:
    """Tells an expiry that format 1 may have guessed from one that someone meant.

    Format 1 gave a lifetime to whatever it took for a bug or a todo, and did not record whether the
    kind was stated. Such an expiry stays in its record and has no effect, and the memory is on the
    review list.
    """
    lifetime = _FORMER_LIFETIMES.get(fields.kind)
    if not lifetime or fields.expires_at is None or fields.may_expire:
        return False
    if marked_kind(text_of(fields.content)) == fields.kind:
        return False
    if before and before.fields.expires_at == fields.expires_at:
        return before.has_guessed_expiry
    # The lifetime ran from the write, or for a captured statement from when it was said.
    start = fields.expires_at - lifetime
    return abs(start - recorded_at) <= DAY_MS or start == fields.observed_at
