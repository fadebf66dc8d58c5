"""Whether a note of a shared project is the team's, and the changes of that which are refused."""

from typing import Any

from memwell.errors import MemwellError
from memwell_daemon.core.records import CONVERSATION, Fields, Notice, Revision
from memwell_daemon.ledger import events
from memwell_daemon.store import changes, redirects, revisions, spaces
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import Db

_ANEW = "To share its text, store it as a new note with other wording."
_WAITS = "You may only read this project. This change waits, and is sent once you may write."


def check(db: Db, before: Revision, given: dict[str, Any]) -> None:
    """Refuses a revision that would promise what the hub cannot keep."""
    if not (standing := spaces.shared(db, before.memory)):
        return
    hiding = next((name for name in ("personal", "private_to") if given.get(name)), None)
    hiding = "kind" if given.get("kind") in CONVERSATION else hiding
    if hiding and not (standing.is_own or standing.is_withdrawn):
        message = f"{before.memory} is a teammate's note, so only they can take it from the team."
        hint = "Store your own note, with personal=true."
        raise MemwellError("forbidden", message, hint, hiding)
    is_leaving = standing.is_own and standing.has_left and before.fields.personal
    if given.get("personal") is False and (standing.is_withdrawn or is_leaving):
        message = f"{before.memory} was taken from the team, whose copies are erased for good."
        raise MemwellError("conflict", message, _ANEW, "personal")


def notices(db: Db, note: Revision) -> list[Notice]:
    """Says that a note stays personal in a shared project, where its writer may not expect it."""
    fields, space = note.fields, spaces.of_project(db, note.project)
    if not space or fields.private_to or fields.kind in (*CONVERSATION, "credential"):
        return []
    standing = spaces.shared(db, note.memory)
    is_earlier = changes.history(db, note.memory)[0].recorded_at < space.since
    if _is_reader(db, space):
        if standing and not standing.is_withdrawn:  # later edits follow from it, so it is queued
            return [Notice("stays_personal", _WAITS, [note.memory])]
        how = "You may only read this project."
    elif standing and standing.is_withdrawn:
        how = _ANEW
    elif standing and (fields.is_shareable or not standing.is_own):
        return []
    elif standing and standing.has_left:
        how = f"The team's copies are erased. {_ANEW}"
    elif not fields.is_shareable or (is_earlier and fields.personal is None):
        how = "To share it, revise it with personal=false (`memctl edit --shared`)."
    else:
        return []
    return [Notice("stays_personal", f"It stays personal. {how}", [note.memory])]


def losses(db: Db, successor: Revision, replaced: Revision | None) -> list[Notice]:
    """Warns that a personal note has replaced one of the team's, who get nothing in its place."""
    if not (replaced and (space := spaces.of_project(db, successor.project))):
        return []
    if is_personal(db, replaced) or not is_personal(db, successor):
        return []
    undo = "unmerge" if redirects.merged_into(db, replaced) else "restore"
    when = " once you may write" if _is_reader(db, space) else ""
    message = (
        f"Your team loses {replaced.memory}{when}: it is archived for them, and {successor.memory} "
        f"is personal. If they still need it, {undo} {replaced.memory}."
    )
    return [Notice("team_loses", message, [replaced.memory])]


def is_personal(db: Db, note: Revision) -> bool:
    """Tells whether a note is kept from the team, or would be if its project were shared."""
    if not (space := spaces.of_project(db, note.project)):
        return not note.fields.is_shareable
    # Sync routes a record a moment after it is written, so the latest ones are judged here.
    where = "subject = ? AND action = 'revise' AND seq > (SELECT scanned FROM hub)"
    unrouted = changes.select(db, where, note.memory)
    if standing := spaces.shared(db, note.memory):
        is_leaving = standing.is_own and any(makes_personal(db, each) for each in unrouted)
        return standing.is_withdrawn or is_leaving
    if not (unrouted and note.fields.is_shareable) or _is_reader(db, space):
        return True
    first = changes.history(db, note.memory)[0]
    is_later = first.recorded_at >= space.since or first.project in space.projects
    is_due = first in unrouted or not events.decode(first).is_shareable
    return first.is_teammates or not (note.fields.personal is False or (is_later and is_due))


def are_apart(db: Db, one: Revision, other: Revision) -> bool:
    """Tells whether one of two notes in a shared project is personal, and the other the team's."""
    is_shared = spaces.of_project(db, one.project) is not None
    return is_shared and is_personal(db, one) != is_personal(db, other)


def begins_anew(db: Db, before: Revision) -> bool:
    """Tells whether the team's history of a note that is shared now begins with its next revision.

    It does not if others hold the earlier revisions, since all must merge edits against the same.
    """
    standing = spaces.shared(db, before.memory)
    if standing and standing.has_left:
        return False
    if any(record.is_teammates for record in changes.history(db, before.memory)):
        return False
    fields = before.fields
    has_just_begun = fields.personal is False and before.number == (fields.shared_from or 1)
    return not has_just_begun or is_personal(db, before)


def makes_personal(db: Db, record: Record) -> bool:
    """Tells whether an edit by a note's author has left it personal."""
    if record.action != "revise" or not is_personal_revision(db, record):
        return False
    note = revisions.current(db, record.subject)
    earlier = (r for r in changes.history(db, record.subject) if r.clock < record.clock)
    was_shareable = any(r.action == "revise" and events.decode(r).is_shareable for r in earlier)
    return bool(was_shareable and note and not note.fields.is_shareable)


def is_personal_revision(db: Db, revision: Record) -> bool:
    """Tells whether its author made a revision personal. A kind from a teammate does not."""
    fields: Fields = events.decode(revision)
    if fields.is_shareable:
        return False
    history = changes.history(db, revision.subject)
    if history[0].is_teammates:
        return False
    theirs = (r for r in history if r.is_teammates and r.action == "revise")
    is_their_doing = any(events.decode(record).kind == fields.kind for record in theirs)
    return bool(fields.personal or fields.private_to or not is_their_doing)


def any_kept_personal(db: Db, memories: list[str]) -> bool:
    """Tells whether one of these is marked personal, or is kept from its project's team."""
    notes = filter(None, (revisions.current(db, memory) for memory in memories))
    return any(
        note.fields.personal or (spaces.of_project(db, note.project) and is_personal(db, note))
        for note in notes
    )


def is_erased_only_here(db: Db, memory: str) -> bool:
    """Tells whether others keep a note that this user erases. Ask before erasing it."""
    standing = spaces.shared(db, memory)
    if not standing or not (space := spaces.by_id(db, standing.space)):
        return any(first.is_teammates for first in changes.history(db, memory)[:1])
    is_admin = space.members.get(spaces.role(db) or "") == "admin"
    return not (standing.is_own or standing.is_open or is_admin)


def _is_reader(db: Db, space: spaces.Space) -> bool:
    return space.members.get(spaces.role(db) or "") == "read"
