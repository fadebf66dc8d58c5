"""`session`: ending or erasing any session, which is the user's to do."""

from typing import Literal

import msgspec

from memwell_daemon.memories.arguments import Name
from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.store.database import Db
from memwell_daemon.tools import remains
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation

Action = Literal["end", "erase"]


class ChangeSession(msgspec.Struct, kw_only=True):
    id: Name
    action: Action


class SessionChanged(msgspec.Struct, omit_defaults=True):
    id: str
    action: Action
    remaining: list[remains.Holder] = []  # what still holds an erased session's words


async def change_session(call: Call, asked: ChangeSession) -> SessionChanged:
    def write(db: Db) -> SessionChanged:
        session, roster = call.named_session(db, asked.id), call.services.roster
        changed = SessionChanged(session.id, asked.action)
        if asked.action == "end":
            roster.end(db, session)
        else:
            traces = remains.traces_of_record(db, session.id, session.project, _said(db, session))
            roster.release(db, session.id)
            sessions.erase(db, session.id, call.caller.author)
            changed.remaining = remains.holders_of(db, call, traces)
        call.attendance.leave()
        return changed

    changed = await call.write_once(write, SessionChanged)
    if asked.action == "erase":
        await call.truncate_wal()
        changed.remaining += await remains.in_files(call, [changed.id])
    return changed


def _said(db: Db, session: sessions.Session) -> list[str]:
    """Lists a session's task, and each line and step of its checkpoints."""
    saved = checkpoints.select(db, "session = ?", session.id)
    values = (value for each in saved for value in msgspec.structs.astuple(each.progress))
    lines = (line for value in values for line in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys([session.task or "", *lines]))


def _render(changed: SessionChanged) -> str:
    done = f"{'ended' if changed.action == 'end' else 'erased'} {changed.id}"
    return "\n".join([done, *remains.lines(changed.remaining)])


SESSION = Operation(
    name="session",
    description="End a session, or erase it with its checkpoints. Its memories stay.",
    arguments=ChangeSession,
    handler=change_session,
    render=_render,
    access="admin",
    tool_set="local",
    is_destructive=True,
)
