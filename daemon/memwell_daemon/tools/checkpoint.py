"""`checkpoint`: saving where the work stands."""

from typing import Annotated

import msgspec

from memwell.errors import invalid
from memwell_daemon.core.arguments import PROSE, about
from memwell_daemon.core.records import Notice
from memwell_daemon.ledger.events import Progress, SessionState
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects import projects
from memwell_daemon.sessions import checkpoints, situation
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings

Text = Annotated[str, msgspec.Meta(max_length=4000)]
Steps = Annotated[list[Text], msgspec.Meta(max_length=100), PROSE]

_NOT_SAVED = Notice(
    "subagent",
    "Nothing was saved: the session's checkpoint belongs to the agent that started you. "
    "Put this in your report to it.",
)


class SaveCheckpoint(msgspec.Struct, kw_only=True):
    goal: Text | None = None
    task: Annotated[Text, about("The step in hand")] | None = None
    state: Annotated[Text, about("How far that step is")] | None = None
    summary: Text | None = None
    completed: Steps | None = None
    pending: Steps | None = None
    blockers: Steps | None = None
    next_action: Text | None = None
    end: Annotated[bool, about("Also end the session")] = False
    project: str | None = None
    session: Name | None = None


class Saved(msgspec.Struct):
    session: str
    project: str
    state: SessionState
    warnings: list[Notice]


async def checkpoint(call: Call, asked: SaveCheckpoint) -> Saved:
    stated = {name: getattr(asked, name) for name in Progress.__struct_fields__}
    given = {name: value for name, value in stated.items() if value is not None}
    if not given and not asked.end:
        raise invalid("goal", "or another field is required", "Say where the work stands.")

    def write(db: Db) -> Saved:
        roster = call.services.roster
        session, notices = call.open_session(db, asked.project, asked.session)
        project = projects.by_seq(db, session.project).name
        if call.caller.is_subagent:
            return Saved(session.id, project, session.state, [*notices, _NOT_SAVED])
        roster.flush(db, session)
        is_first = not checkpoints.of_session(db, session.id)
        before = (
            situation.taken_over(db, roster, session, Progress(**given))
            if is_first and given
            else None
        )
        notices += checkpoints.save(db, session, given, taken_over=before)[1]
        if asked.end:
            roster.end(db, session)
            call.attendance.leave()
        return Saved(session.id, project, session.state, notices)

    return await call.write_once(write, Saved)


def render(saved: Saved) -> str:
    if _NOT_SAVED in saved.warnings:
        return _NOT_SAVED.message
    ending = ", which has ended" if saved.state == "ended" else ""
    text = f"checkpoint saved in {saved.project} for session {saved.session}{ending}"
    return with_warnings(text, saved.warnings)


CHECKPOINT = Operation(
    name="checkpoint",
    description=(
        "Save where the work stands, so that any agent can pick it up. Do it unprompted after "
        "each step and before you stop. Fields left out carry over."
    ),
    arguments=SaveCheckpoint,
    handler=checkpoint,
    render=render,
    access="write",
    may_be_empty=frozenset(Progress.__struct_fields__),
)
