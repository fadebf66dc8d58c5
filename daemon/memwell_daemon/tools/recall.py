"""`recall`: opening a session, and what an agent should know before it starts."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Annotated

import anyio
import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.arguments import about
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects import projects
from memwell_daemon.sessions import brief, sessions
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.redaction import redact
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation

DEFAULT_BUDGET = 1500
COMPACT_BUDGET = 500
KEPT_TASK_TOKENS = 100

Task = Annotated[str, about("What you are about to do", max_length=4000)]
Budget = Annotated[int, about(f"Tokens. Default {DEFAULT_BUDGET}", ge=1, le=100_000)]


class Recall(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    task: Task | None = None
    budget: Budget | None = None
    compact: Annotated[bool, about("Terse")] = False
    explain: bool = False
    session: Annotated[Name, about("One to resume")] | None = None


class Recalled(msgspec.Struct):
    project: str
    session: str | None  # a read-only caller has none
    text: str


async def recall(call: Call, asked: Recall) -> Recalled:
    trouble = []
    await await_news(call)
    try:
        if call.may_write:
            await call.write(partial(_open, call=call, asked=asked))
    except MemwellError as error:
        if error.code != "storage":
            raise
        call.attendance.leave()  # reading still works
        trouble = [f"No session was opened. {error}"]
    if (
        call.session and call.services.capture.follower.is_busy
    ):  # with a dead agent's transcript, perhaps
        await anyio.to_thread.run_sync(call.services.capture.follower.wait, call.session.project)
    if call.may_write:
        await anyio.to_thread.run_sync(call.services.capture.notes.catch_up)

    def read(db: Db) -> Recalled:
        recalled = briefed(db, call, asked, trouble)
        if recalled.session:
            call.services.roster.attention.note_text(
                db, recalled.session, "recall", recalled.text, call.caller.is_subagent
            )
        return recalled

    return await call.read(read, first=call.services.searcher.catch_up)


def tokens_for(budget: int | None, is_compact: bool) -> int:
    return budget or (COMPACT_BUDGET if is_compact else DEFAULT_BUDGET)


async def await_news(call: Call) -> None:
    """Waits a moment at most for what other machines have written."""
    if call.services.sync.is_on:
        await anyio.to_thread.run_sync(call.services.sync.await_news)


def briefed(
    db: Db, call: Call, asked: Recall, trouble: Sequence[str] = (), held: Collection[str] = ()
) -> Recalled:
    """Gives the brief for the call's session, with the news that it has yet to be told."""
    session, project = call.session, asked.project
    if session and asked.session and not project:
        project = projects.by_seq(db, session.project).name
    scope = call.scope(db, project)
    tokens = tokens_for(asked.budget, asked.compact)
    news = call.attendance.take_news(db, brief.room_in(scope.name, tokens) // 2)
    options = brief.Options(
        scope=scope,
        caller=call.caller,
        session=session,
        tokens=tokens,
        task=asked.task or "",
        is_compact=asked.compact,
        explains=asked.explain,
        notices=[*trouble, *(notice.message for notice in news)],
        held=held,
    )
    text = brief.compose(db, call.services.searcher, call.services.roster, options)
    return Recalled(scope.name, session.id if session else None, text)


def _open(db: Db, call: Call, asked: Recall) -> None:
    call.scope(db, asked.project)  # a name that is not known must not become a project
    call.services.roster.sweep(db)
    project = asked.project or call.caller.project or ""
    if {",", "*"} & set(project) and not asked.session:
        return  # a look across projects is no stretch of work in one
    call.attendance.leave()  # its latest may be in another project
    try:
        session, _ = call.open_session(db, asked.project, asked.session)
    except MemwellError as error:
        if error.code != "forbidden":
            raise
        return  # where it may only read, it gets the brief without a session
    if task := budget.one_line(redact(asked.task or "")[0]):
        session.task = budget.preview(task, KEPT_TASK_TOKENS)
        sessions.save(db, session)


RECALL = Operation(
    name="recall",
    description=(
        "Call this first in every conversation: opens your session, and gives where the work "
        "stands and what is known about the project."
    ),
    arguments=Recall,
    handler=recall,
    render=lambda recalled: recalled.text,
    access="read",
)
