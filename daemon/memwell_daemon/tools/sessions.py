"""`session`: ending or erasing any session, which is the user's to do."""

import asyncio
from typing import Literal

import msgspec

from memwell_daemon.memories.arguments import Name
from memwell_daemon.sessions import sessions
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation

Action = Literal["end", "erase"]


class ChangeSession(msgspec.Struct, kw_only=True):
    id: Name
    action: Action


class SessionChanged(msgspec.Struct):
    id: str
    action: Action


async def change_session(call: Call, asked: ChangeSession) -> SessionChanged:
    def write(db: Db) -> SessionChanged:
        session, roster = call.named_session(db, asked.id), call.services.roster
        if asked.action == "end":
            roster.end(db, session)
        else:
            roster.release(db, session.id)
            sessions.erase(db, session.id, call.caller.author)
        call.attendance.leave()
        return SessionChanged(session.id, asked.action)

    changed = await call.write_once(write, SessionChanged)
    if asked.action == "erase":
        await asyncio.wrap_future(call.services.database.truncate_wal())
    return changed


SESSION = Operation(
    name="session",
    description="End a session, or erase it with its checkpoints. Its memories stay.",
    arguments=ChangeSession,
    handler=change_session,
    render=lambda changed: f"{'ended' if changed.action == 'end' else 'erased'} {changed.id}",
    access="admin",
    tool_set="local",
    is_destructive=True,
)
