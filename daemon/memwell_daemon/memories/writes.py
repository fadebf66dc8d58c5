"""Storing a memory, or its next revision."""

from typing import Any, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon import ledger
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CONVERSATION, SCRATCH, Fields, Notice, Project, Revision
from memwell_daemon.index import entries
from memwell_daemon.index.entries import Entries
from memwell_daemon.memories import fields, lifecycle, sharing, states
from memwell_daemon.memories.arguments import FieldArguments, Remember, Revise
from memwell_daemon.store import note_files, redirects, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text import kinds
from memwell_daemon.text.content import as_json
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import now_ms

Status = Literal["created", "duplicate", "revised", "merged"]


class Draft(msgspec.Struct, array_like=True):
    """A `remember` that has passed every check that needs no database."""

    given: dict[str, Any]
    fields: Fields  # should it be a new memory
    entries: Entries
    author: str
    supersedes: list[str]
    expected_revision: int | None
    notices: list[Notice]


class Outcome(msgspec.Struct):
    status: Status
    revision: Revision
    notices: list[Notice]
    replaced: Revision | None = None


def draft(stated: Remember, caller: Caller, is_imported: bool = False) -> Draft:
    """Checks a `remember`. What is imported or captured gets no expiry that it does not give."""
    now = now_ms()
    given, notices = fields.changes_of(stated, caller.place)
    if stated.expected_revision and not given.get("key"):
        raise invalid("expected_revision", "needs a `key`", "Pass the key, or `revise` by id.")
    new = fields.first(given, now, is_imported)
    if is_imported and new.key and kinds.default_lifetime(new.kind):
        given.setdefault("expires_at", None)  # nor as the next revision of its key
    new.branch = redact(caller.place.branch)[0] if caller.place and caller.place.branch else None
    new.folder = redact(caller.place.folder)[0] if caller.place and caller.place.folder else None
    return Draft(
        given,
        new,
        entries.derive(new, new.observed(now)),
        _author(stated, caller),
        stated.supersedes or [],
        stated.expected_revision,
        notices,
    )


def remember(db: Db, project: Project, draft: Draft, id: str | None = None) -> Outcome:
    """Stores a draft as a new memory, or as the next revision of its key.

    `id` names the change, and the memory too if it is new.
    """
    _refuse_scratch(draft.given)
    new, now = draft.fields, now_ms()
    before = revisions.by_key(db, project.seq, new.key, new.private_to) if new.key else None
    if before and redirects.merged_into(db, before):
        before = redirects.followed(db, before)
        draft.given["key"] = before.fields.key
    if before and before.state == "superseded":
        before = None  # its successor had another key, so this one is free
    check_expected(draft.expected_revision, before)
    if before:
        outcome = next_revision(db, before, draft.given, draft.author, id)
    elif repeated := _exact_repeat(db, project, draft, now):
        outcome = Outcome("duplicate", repeated, _unapplied(repeated, draft.given))
    else:
        new.project = project.id
        if new.personal is None and sharing.any_kept_personal(db, draft.supersedes):
            new.personal = True
        made = ledger.record(db, None, new, draft.author, id, draft.entries)
        revision = Revision(
            *(made.seq, made.subject, 1, project.seq, "active", None, draft.author),
            *(made.recorded_at, new.observed(made.recorded_at), new),
        )
        outcome = Outcome("created", revision, [])
    outcome.notices += draft.notices
    for older in draft.supersedes:
        replaced = states.supersede(db, older, outcome.revision, draft.author)
        outcome.replaced = outcome.replaced or replaced
        outcome.notices += sharing.losses(db, outcome.revision, replaced)
    return outcome


def revise(db: Db, before: Revision, stated: Revise, caller: Caller) -> Outcome:
    given, notices = fields.changes_of(stated, caller.place, before.fields)
    _refuse_scratch(given)
    if stated.done is not None:
        given = lifecycle.marked(db, before, given, stated.done)
    redirects.refuse_duplicate(db, before, "id")
    if not given and not stated.merge:
        raise invalid("content", "or another field is required", "Say what should change.")
    if before.state == "superseded":
        message = f"{before.memory} was superseded by {before.superseded_by}."
        raise MemwellError("conflict", message, "Revise that one instead.", "id")
    if before.state == "archived":
        hint = "Restore it first, with `forget` and action=restore."
        raise MemwellError("conflict", f"{before.memory} is archived.", hint, "id")
    check_expected(stated.expected_revision, before)
    if not given:
        return Outcome("duplicate", before, [])
    outcome = next_revision(db, before, given, _author(stated, caller))
    outcome.notices += notices
    return outcome


def restore(db: Db, revision: Revision, author: str) -> bool:
    """Makes a memory active again, whatever ended it. False if it was."""
    state = revision.state_at(now := now_ms())
    if revision.state != "active":
        states.reactivate(db, revision, author)
    if revision.state_at(now) == "expired":
        next_revision(db, revision, {"expires_at": None}, author)
    return state != "active"


def next_revision(
    db: Db, before: Revision, given: dict[str, Any], author: str, id: str | None = None
) -> Outcome:
    """Revises a memory with fields that have been checked."""
    now = now_ms()
    sharing.check(db, before, given)
    after = fields.following(given, before.fields, now)
    if given.get("personal") is False and sharing.begins_anew(db, before):
        after.shared_from = before.number + 1
    if "expires_at" not in given:
        after.expires_at = lifecycle.next_expiry(db, before, after, now)
    if after.content != before.fields.content and not ("origin" in given or before.is_users_word):
        after.origin = "agent"  # or a teammate's word would become this user's
    was_archived = before.state == "archived"
    if was_archived:
        states.reactivate(db, before, author)
    # To Python, 1 is 1.0 and true, and keys have no order.
    is_same = after == before.fields and as_json(after.content) == as_json(before.fields.content)
    if is_same and not id:
        return Outcome("revised" if was_archived else "duplicate", before, [])
    if before.fields.is_followed and not after.is_followed:
        note_files.release(db, before.memory)
    made = ledger.record(db, before.memory, after, author, id)
    [revision] = revisions.by_seq(db, [made.seq])
    return Outcome("revised", revision, [], before)


def _exact_repeat(db: Db, project: Project, draft: Draft, now: int) -> Revision | None:
    """Finds a memory with the same words.

    A file's note may go, so it stands for no other. Nor does a teammate's for the user's word.
    """
    new = draft.fields
    if new.kind in CONVERSATION or new.key or draft.given.get("kind") == "credential":
        return None
    found = revisions.select(
        db,
        """r.digest = ? AND +r.project = ? AND r.replaced_at IS NULL AND r.state = 'active'
        AND r.kind != 'turn' AND coalesce(r.expires_at > ?, 1)""",
        *(draft.entries.digest, project.seq, now),
    )
    found = [other for other in found if not (other.person and new.origin == "user")]
    return next((other for other in found if not other.fields.is_followed), None)


def _unapplied(existing: Revision, given: dict[str, Any]) -> list[Notice]:
    differing = (name for name, value in given.items() if getattr(existing.fields, name) != value)
    if not (names := [name for name in differing if name not in ("content", "window")]):
        return []
    kept = ", ".join("`personal` setting" if name == "personal" else name for name in names)
    message = f"It keeps its {kept}; to change that, `revise` {existing.memory}."
    if given.get("personal") and existing.fields.is_shareable:
        message = f"It is not personal. {message}"
    return [Notice("fields_kept", message, [existing.memory])]


def _refuse_scratch(given: dict[str, Any]) -> None:
    if given.get("kind") == SCRATCH:
        raise invalid("kind", "cannot be scratch here", "Write a scratch note with `remember`.")


def check_expected(
    expected: int | None, before: Revision | None, field: str = "expected_revision"
) -> None:
    """Refuses a call whose memory has been revised since the caller saw it."""
    if expected is None or expected == (before.number if before else 0):
        return
    if before:
        message = f"{before.memory} is at revision {before.number} ({before.state_at(now_ms())})."
        hint = f"`get` it, and call again with {field}={before.number}."
    else:
        message, hint = "No memory has that key.", "Use expected_revision=0 to create it."
    raise MemwellError("conflict", message, hint, field)


def _author(stated: FieldArguments, caller: Caller) -> str:
    has_token = caller.identity.is_remote and caller.identity.name
    if not stated.author or caller.identity.is_confined or has_token:
        return caller.author
    return " ".join(redact(stated.author)[0].split())
