"""`capture`: distilling text, a transcript or activity."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, ClassVar, Literal

import anyio
import msgspec

from memwell.errors import invalid, too_large
from memwell_daemon.capture import activity
from memwell_daemon.capture.extractor import Passage
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import MAX_BYTES, Notice, Project, derived_id
from memwell_daemon.importers import batches, captured, pastes
from memwell_daemon.importers.pastes import Said
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.memories import fields, writes
from memwell_daemon.memories.arguments import Name
from memwell_daemon.memories.writes import Draft, Outcome
from memwell_daemon.projects import projects
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget, distil
from memwell_daemon.text.content import text_of
from memwell_daemon.text.redaction import redact
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, counted, with_warnings

SHOWN = 20
PREVIEW_TOKENS = 24
STATEMENTS_PER_SLICE = 25


class Capture(msgspec.Struct, kw_only=True):
    text: str | None = None
    source: (
        Annotated[
            Literal["text", "transcript", "activity"],
            about("activity waits for a flush, checkpoint or end. Default: recognised"),
        ]
        | None
    ) = None
    flush: bool = False
    thread: Name | None = None
    project: str | None = None
    session: Name | None = None


class Kept(msgspec.Struct):
    id: str
    kind: str
    text: str


class Captured(msgspec.Struct):
    QUOTES: ClassVar = ("kept",)

    project: str = ""
    kept: list[Kept] | None = []
    known: int = 0  # statements and turns that were stored already
    ignored: int = 0
    turns: int = 0
    buffered: int = 0
    warnings: list[Notice] = []

    def count(self, outcomes: Sequence[Outcome]) -> None:
        new = [outcome.revision for outcome in outcomes if outcome.status == "created"]
        kept = [Kept(r.memory, r.fields.kind, text_of(r.fields.content)) for r in new]
        self.kept = [*(self.kept or ()), *kept]
        self.known += len(outcomes) - len(new)
        self.warnings += [notice for outcome in outcomes for notice in outcome.notices]


async def capture(call: Call, asked: Capture) -> Captured:
    """Keeps what matters in text, turns or activity. Only activity needs a receipt."""
    if asked.text is None and not asked.flush:
        raise invalid("text", "is required", "Pass the text, or flush=true.")
    if len((text := asked.text or "").encode()) > MAX_BYTES:
        raise too_large("text", "1 MiB", "Send it in parts, or `memctl import` the file.")
    if asked.source == "activity" or asked.text is None:
        if len(text) > activity.MAX_CHARACTERS:
            raise too_large("text", f"{activity.MAX_CHARACTERS} characters", "Send it as text.")
        return await call.write_once(partial(_buffer, call=call, asked=asked), Captured)
    turns, secrets = await anyio.to_thread.run_sync(pastes.turns_in, text)
    if asked.source == "transcript" and not turns and distil.strip_injected(text).strip():
        hint = 'Begin each turn with "user:" or "assistant:", or send JSON with role and content.'
        raise invalid("text", "has no turns", hint)
    result = Captured()
    project = await call.write(partial(_target, call=call, asked=asked, result=result))
    if turns and asked.source != "text":
        await _transcript(call, asked, project, turns, result)
    else:
        secrets = await _text(call, project, text, result)
    result.warnings += fields.redaction_notices(set(secrets))
    if asked.flush and call.session:
        outcomes, ignored = await call.write(partial(activity.flush, session=call.session))
        result.count(outcomes)
        result.ignored += ignored
    return result


def _target(db: Db, call: Call, asked: Capture, result: Captured) -> Project:
    call.use_session(db, asked.session)
    project, result.warnings = call.target(db, asked.project)
    result.project = project.name
    return project


def _buffer(db: Db, call: Call, asked: Capture) -> Captured:
    session, notices = call.open_session(db, asked.project, asked.session)
    text, secrets = conversations.cleaned(asked.text or "")
    result = Captured(projects.by_seq(db, session.project).name)
    result.warnings = notices + fields.redaction_notices(secrets)
    if not distil.is_chatter(text):
        activity.add(db, session, text)
    result.buffered, is_full = activity.waiting(db, session)
    if asked.flush or is_full:
        outcomes, result.ignored = activity.flush(db, session)
        call.services.writer.anchor(db, call.caller, *outcomes)
        result.count(outcomes)
        result.buffered = 0
    return result


async def _text(call: Call, project: Project, text: str, result: Captured) -> list[str]:
    """Returns the kinds of secret that were left out."""

    def distilled() -> tuple[list[Draft], list[str]]:
        clean, secrets = conversations.cleaned(text)
        by_rules = distil.distil(clean, None)
        items = by_rules.kept
        if call.services.capture.extractor.is_on and not distil.is_chatter(clean):
            passages = [Passage(None, chunk) for chunk in conversations.chunks(clean)]
            found, notices = call.services.capture.extractor.extract(passages)
            found += [distil.distil(passage.text, None).kept for passage in passages[len(found) :]]
            items = [item for each in found for item in each]
            result.warnings += notices
        result.ignored = max(0, by_rules.ignored + len(by_rules.kept) - len(items))
        statements = conversations.statements(items, None)
        return [batches.drafted(each, call.caller, None) for each in statements], secrets

    def write(db: Db, some: list[Draft]) -> list[Outcome]:
        keep = partial(captured.keep, db, project, permits=call.permits(db))
        outcomes = [keep(_stamped(draft, call)) for draft in some]
        call.services.writer.anchor(db, call.caller, *outcomes)
        return outcomes

    drafts, secrets = await anyio.to_thread.run_sync(distilled)
    for start in range(0, len(drafts), STATEMENTS_PER_SLICE):
        some = drafts[start : start + STATEMENTS_PER_SLICE]
        result.count(await call.write(partial(write, some=some)))
    return secrets


async def _transcript(
    call: Call, asked: Capture, project: Project, turns: list[Said], result: Captured
) -> None:
    def unknown(db: Db, items: list[batches.Item]) -> list[batches.Item]:
        turns = (item for item in items if not item.is_exchange)
        return [i for i in turns if not changes.knows(db, derived_id(project.id, i.identity))]

    def write(db: Db, items: list[batches.Item]) -> tuple[int, list[Outcome]]:
        new, outcomes = unknown(db, items), []
        for item in new:
            id = derived_id(project.id, item.identity)
            writes.remember(db, project, _stamped(item.draft, call), id)
            outcomes += captured.complete(db, project, item, id, call.permits(db))
        for item in filter(lambda item: item.is_exchange, items):
            _stamped(item.draft, call)
            captured.keep_exchange(db, project, item)
        call.services.writer.anchor(db, call.caller, *outcomes)
        return len(new), outcomes

    left = batches.batched("pasted", pastes.rows(turns, asked.thread), call.caller)
    while batch := await anyio.to_thread.run_sync(next, left, None):
        if call.services.capture.extractor.is_on and not any(
            warning.code == "rules_used" for warning in result.warnings
        ):
            new = await call.read(partial(unknown, items=batch.items))
            result.warnings += await anyio.to_thread.run_sync(
                call.services.capture.extractor.refine, new
            )
        stored, outcomes = await call.write(partial(write, items=batch.items))
        result.count(outcomes)
        result.turns += stored
        result.known += sum(not item.is_exchange for item in batch.items) - stored
        result.ignored += sum(batch.skipped.values()) + len(batch.rejected)
        result.ignored += sum(item.ignored for item in batch.items)


def _stamped(draft: Draft, call: Call) -> Draft:
    if call.session:
        draft.fields.session, draft.fields.window = call.session.id, call.session.window
    if branch := call.caller.place and call.caller.place.branch:
        draft.fields.branch = redact(branch)[0]
    return draft


def render(result: Captured) -> str:
    kept = result.kept or []
    counts = {"already known": result.known, "ignored": result.ignored, "buffered": result.buffered}
    parts = [f"kept {len(kept)} in {result.project}"]
    parts += [f"{counted(result.turns, 'turn')} stored"] if result.turns else []
    parts += [f"{count} {label}" for label, count in counts.items() if count]
    lines = [f"{k.id} [{k.kind}] {budget.preview(k.text, PREVIEW_TOKENS)}" for k in kept[:SHOWN]]
    lines += [f"and {len(kept) - SHOWN} more"] if len(kept) > SHOWN else []
    listed = "\n" + budget.fence("\n".join(lines), result.project) if lines else ""
    return with_warnings(", ".join(parts) + listed, result.warnings[:SHOWN])


CAPTURE = Operation(
    name="capture",
    description=(
        "Hand over notes, a transcript or activity. Keeps the decisions, preferences, todos, bugs "
        "and milestones in it; a transcript is stored whole too."
    ),
    arguments=Capture,
    handler=capture,
    render=render,
    access="write",
    may_be_empty=frozenset({"text"}),
)
