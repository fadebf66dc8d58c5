"""Whether a note of a shared project is the team's, and the changes of that which are refused."""

from typing import Any

from memwell.errors import MemwellError
from memwell_daemon.core.records import CONVERSATION, Notice, Revision
from memwell_daemon.store import changes, revisions, spaces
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
    if space.members.get(spaces.role(db) or "") == "read":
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


def is_personal(db: Db, note: Revision) -> bool:
    """Tells whether a note is kept from the team, or would be if its project were shared."""
    if spaces.of_project(db, note.project):
        standing = spaces.shared(db, note.memory)
        return not standing or standing.is_withdrawn
    return not note.fields.is_shareable


def any_kept_personal(db: Db, memories: list[str]) -> bool:
    """Tells whether one of these is marked personal, as the note that replaces it then is."""
    notes = (revisions.current(db, memory) for memory in memories)
    return any(note and note.fields.personal for note in notes)


def is_erased_only_here(db: Db, memory: str) -> bool:
    """Tells whether others keep a note that this user erases. Ask before erasing it."""
    standing = spaces.shared(db, memory)
    if not standing or not (space := spaces.by_id(db, standing.space)):
        return any(first.is_teammates for first in changes.history(db, memory)[:1])
    is_admin = space.members.get(spaces.role(db) or "") == "admin"
    return not (standing.is_own or standing.is_open or is_admin)
