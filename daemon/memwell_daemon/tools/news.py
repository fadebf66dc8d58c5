"""Follows what a session is shown, and adds a line to its next reply when that has changed."""

import msgspec

from memwell_daemon.core.records import SCRATCH, Notice
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.get import Got, Memory
from memwell_daemon.tools.hits import Hit
from memwell_daemon.tools.recall import Recalled
from memwell_daemon.tools.search import Searched


async def add(call: Call, result: msgspec.Struct) -> list[Notice]:
    """Puts the news among the result's warnings, or returns it if the result has no such list."""
    warnings = getattr(result, "warnings", None)
    # The brief tells its own news, within its budget.
    has_room = not isinstance(result, Recalled) and (warnings is not None or not call.as_json)
    news = call.services.second_look.take_notices(call.caller.client) if has_room else []
    if session := call.session:
        call.services.roster.note_call(session.id, call.caller)
        if not isinstance(result, Recalled):
            news += await call.read(lambda db: _of_session(db, call, session.id, result, has_room))
    if warnings is None:
        return news
    warnings += news
    return []


def _of_session(
    db: Db, call: Call, session: str, result: msgspec.Struct, has_room: bool
) -> list[Notice]:
    attention = call.services.roster.attention
    news = attention.news(db, session, dict.fromkeys(call.changed))
    attention.show(db, session, _shown_in(result))
    if has_room:
        return news
    for notice in news:
        attention.tell(db, session, notice)
    return []


def _shown_in(result: msgspec.Struct) -> dict[str, int]:
    match result:
        case Searched(results=hits):
            return {hit.id: hit.revision for hit in hits if _is_lasting(hit)}
        case Got(memories=memories):
            return {memory.id: memory.revision for memory in memories if _is_lasting(memory)}
    return {}


def _is_lasting(shown: Hit | Memory) -> bool:
    return shown.state == "active" and shown.kind != SCRATCH
