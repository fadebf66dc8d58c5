"""`feedback`: saying whether a memory is true, or was of use."""

from typing import Annotated

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice, Origin, Revision
from memwell_daemon.graph import feedback
from memwell_daemon.ledger.events import Signal
from memwell_daemon.memories.arguments import Name
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import arguments
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings

Remark = Annotated[str, msgspec.Meta(max_length=2000)]


class Feedback(msgspec.Struct, kw_only=True):
    id: Name
    signal: Signal
    note: Annotated[Remark, about("The evidence")] | None = None
    query: Annotated[Remark, about("For helpful and not_helpful")] | None = None
    revision: Annotated[int, msgspec.Meta(ge=1, le=2**31)] | None = None


class Noted(msgspec.Struct):
    id: str
    revision: int
    signal: Signal
    origin: Origin
    verdict: Signal | None  # on the current revision, afterwards
    warnings: list[Notice]


async def give_feedback(call: Call, asked: Feedback) -> Noted:
    warnings: list[Notice] = []
    note, query = arguments.text(asked.note, warnings), arguments.text(asked.query, warnings)
    if asked.signal in feedback.OF_RETRIEVAL and not query:
        raise invalid("query", f"is required with {asked.signal}", "Pass what was searched for.")
    origin: Origin = "user" if call.caller.identity.is_user else "agent"

    def write(db: Db) -> Noted:
        current = call.memory(db, asked.id, "id")
        judged = _revision(db, current, asked.revision)
        feedback.add(
            db,
            judged,
            asked.signal,
            origin=origin,
            author=call.caller.author,
            note=note,
            query=query,
        )
        verdict = feedback.assessments(db, [current], now_ms())[0].verdict
        if judged.fields.content != current.fields.content:
            message = f"It has been rewritten since, and is at revision {current.number}."
            warnings.append(Notice("earlier_revision", message, [current.memory]))
        elif verdict and asked.signal not in (verdict.signal, *feedback.OF_RETRIEVAL):
            message = (
                f"The user marked it {verdict.signal}, and that stands. Tell them your reasons."
            )
            warnings.append(Notice("user_decides", message, [current.memory]))
        elif asked.signal == "verified":
            call.services.code.anchors.verify(db, call.caller, current)
        decided = verdict.signal if verdict else None
        return Noted(current.memory, judged.number, asked.signal, origin, decided, warnings)

    return await call.write_once(write, Noted)


def _revision(db: Db, current: Revision, number: int | None) -> Revision:
    if number in (None, current.number):
        return current
    if found := revisions.by_number(db, current.memory, number):
        return found
    message = f"{current.memory} is only at revision {current.number}."
    raise MemwellError("not_found", message, "Leave `revision` out for that one.", "revision")


def render(noted: Noted) -> str:
    text = f"noted: {noted.id} (revision {noted.revision}) is {noted.signal.replace('_', ' ')}"
    return with_warnings(text, noted.warnings)


FEEDBACK = Operation(
    name="feedback",
    description="Say that a memory proved true, wrong or outdated, or helped with a query.",
    arguments=Feedback,
    handler=give_feedback,
    render=render,
    access="write",
    is_idempotent=False,
)
