"""`remember` and `revise`."""

from contextlib import suppress
from typing import ClassVar

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.records import SCRATCH, Notice
from memwell_daemon.index import subjects
from memwell_daemon.memories import second_look, sharing, writes
from memwell_daemon.memories.arguments import FieldArguments, Remember, Revise
from memwell_daemon.memories.writes import Draft, Outcome, Status
from memwell_daemon.projects import projects
from memwell_daemon.search import hits, workplace
from memwell_daemon.search.hits import Hit
from memwell_daemon.sessions import scratch
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools import merge
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings

REPLACED_TOKENS, SIMILAR_TOKENS = 40, 60
_CLEARABLE = frozenset(FieldArguments.__struct_fields__) - {"content"}


class Written(msgspec.Struct, omit_defaults=True):
    QUOTES: ClassVar = ("replaced", "similar")

    id: str
    revision: int
    status: Status
    project: str
    kind: str
    warnings: list[Notice]
    replaced: str | None = None  # a preview of what this took the place of
    replaced_id: str | None = None
    similar: list[Hit] | None = None  # earlier notes on its subject, which it may replace
    merged: list[str] = []
    expires_at: str | None = None


async def remember(call: Call, stated: Remember) -> Written:
    def write(db: Db) -> Written:
        draft = writes.draft(stated, call.caller)
        if draft.fields.kind == SCRATCH:
            return _note(call, db, stated, draft)
        draft.supersedes = [call.memory(db, id, "supersedes").memory for id in draft.supersedes]
        if session := call.use_session(db, stated.session):
            draft.fields.session = session.id
            draft.fields.window = draft.fields.window or session.window
        project, notices = call.target(db, stated.project)
        outcome = call.services.writer.remember(db, call.caller, project, stated, draft)
        outcome.notices += notices + _if_unasked(db, stated, outcome)
        _promise_look(call, outcome)
        return _written(outcome, project.name)

    return await _with_similar(call, await call.write_once(write, Written))


async def revise(call: Call, stated: Revise) -> Written:
    def write(db: Db) -> Written:
        before = call.memory(db, stated.id, "id")
        outcome = call.services.writer.revise(db, call.caller, before, stated)
        outcome.notices += _if_unasked(db, stated, outcome)
        merged = merge.merge_into(db, call, outcome.revision, stated.merge or ())
        outcome.revision = merge.inherit(db, call, outcome.revision, merged, stated)
        for id in merged:
            outcome.notices += sharing.losses(db, outcome.revision, call.memory(db, id, "merge"))
        written = _written(outcome, projects.by_seq(db, before.project).name)
        written.merged = merged
        if written.merged and written.status == "duplicate":
            written.status = "merged"
        return written

    return await call.write_once(write, Written)


def _if_unasked(db: Db, stated: FieldArguments, outcome: Outcome) -> list[Notice]:
    """Tells that a note stays personal, unless the caller has just said so."""
    return [] if stated.personal else sharing.notices(db, outcome.revision)


def _promise_look(call: Call, outcome: Outcome) -> None:
    """A turn's reply shows no earlier notes, so a turn is left to the worker."""
    fields = outcome.revision.fields
    if outcome.status != "duplicate" and fields.kind != "turn" and subjects.has_subject(fields):
        call.services.second_look.promise(outcome.revision.seq)


async def _with_similar(call: Call, written: Written) -> Written:
    """Adds the earlier notes on the new one's subject. The note is safe by now, whatever fails."""
    if written.status == "duplicate" or written.kind in (*subjects.NOT_NOTES, SCRATCH):
        return written
    services = call.services

    def look() -> None:
        similar, notices = services.second_look.look_now(written.id, call.caller.client)
        written.warnings += notices
        with services.database.reading() as db:
            shown = hits.hits_of(db, similar, now_ms())
        for note, hit in zip(similar, shown, strict=True):
            workplace.mark_folder(call.caller, note, hit)
            hit.text = budget.preview(hit.text, SIMILAR_TOKENS)
        written.similar = shown

    with suppress(MemwellError):
        await call.in_thread(look)
    return written


def _note(call: Call, db: Db, stated: Remember, draft: Draft) -> Written:
    session, notices = call.open_session(db, stated.project, stated.session)
    outcome = scratch.write(db, session, draft)
    outcome.notices += notices
    return _written(outcome, projects.by_seq(db, session.project).name)


def _written(outcome: Outcome, project: str) -> Written:
    revision, before = outcome.revision, outcome.replaced
    written = Written(
        revision.memory,
        revision.number,
        outcome.status,
        project,
        revision.fields.kind,
        outcome.notices,
    )
    if revision.fields.expires_at is not None:
        written.expires_at = iso(revision.fields.expires_at)
    if before and before.fields.content != revision.fields.content:
        written.replaced_id = before.memory
        written.replaced = budget.preview(text_of(before.fields.content), REPLACED_TOKENS)
    return written


def render(written: Written) -> str:
    verb: str = "was stored already" if written.status == "duplicate" else written.status
    if written.merged:
        also = "revised, and " if written.status == "revised" else ""
        verb = f"{also}merged with {', '.join(written.merged)}"
    text = f"{written.id} {verb} ({written.kind}, revision {written.revision}) in {written.project}"
    if written.expires_at:
        text += f", until {written.expires_at[:10]}"
    if written.replaced:
        line = budget.one_line(f"{written.replaced_id} [replaced] {written.replaced}")
        text += "; it replaces:\n" + budget.fence(line, written.project)
    if written.similar:
        lines = "\n".join(hits.line(hit, written.project) for hit in written.similar)
        text += (
            f"\nEarlier notes on this subject:\n{budget.fence(lines, written.project)}\n"
            "Does the new note make one of them untrue, or complete a todo? Then call "
            f"{second_look.advice(written.id)} for it now, or later sessions will be misled. "
            "If they all still hold, do nothing."
        )
    return with_warnings(text, written.warnings)


REMEMBER = Operation(
    name="remember",
    description=(
        "Store one thing worth knowing in a later session: a decision, preference, fact, fix or "
        "todo. Do it unprompted. Only content is required. The reply shows earlier notes on the "
        "subject: supersede any that this one outdates."
    ),
    arguments=Remember,
    handler=remember,
    render=render,
    access="write",
    may_be_empty=_CLEARABLE | {"window"},
)
REVISE = Operation(
    name="revise",
    description=(
        "Correct a memory. Takes remember's fields; those left out carry over, an empty one is "
        "cleared, and history keeps the old revision."
    ),
    arguments=Revise,
    handler=revise,
    render=render,
    access="write",
    undescribed=frozenset(FieldArguments.__struct_fields__),
    may_be_empty=_CLEARABLE,
    needs=lambda given: ("content",) if given.get("content_type") == "json" else (),
)
