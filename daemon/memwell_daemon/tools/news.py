"""Follows what a session is shown, and adds a line to its next reply when that has changed."""

import msgspec

from memwell_daemon.core.records import SCRATCH, Notice
from memwell_daemon.search.hits import Hit
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.get import Got, Memory
from memwell_daemon.tools.search import Searched


async def add(call: Call, result: msgspec.Struct) -> list[Notice]:
    """Puts the news among the result's warnings, or returns it if the result has no such list.

    A reply that keeps to a budget has taken its news already.
    """
    warnings = getattr(result, "warnings", None)
    has_room = warnings is not None or not call.as_json
    # What a subagent is shown or told never reaches its parent's context.
    session = None if call.caller.is_subagent else call.session
    attention = call.services.roster.attention

    def follow(db: Db, session: str) -> list[Notice]:
        news = call.attendance.take_news(db, None if has_room else 0)
        attention.show(db, session, _shown_in(result))
        return news

    news: list[Notice] = []
    if session:
        call.services.roster.note_call(session.id, call.caller)
    if session and call.attendance.has_news:
        attention.show_after_news(session.id, _shown_in(result))
    elif session:
        news = await call.read(lambda db: follow(db, session.id))
    elif not call.attendance.has_news:
        news = call.attendance.take_conflicts(None if has_room else 0)
    if warnings is None:
        return news
    warnings += news
    return []


def _shown_in(result: msgspec.Struct) -> dict[str, int]:
    match result:
        case Searched(results=hits, later=later):
            shown: list[Hit | Memory] = [*hits, *later]
        case Got(memories=memories):
            shown = [*memories, *(hit for memory in memories for hit in memory.later)]
        case _:
            shown = []
    return {each.id: each.revision for each in shown if _is_lasting(each)}


def _is_lasting(shown: Hit | Memory) -> bool:
    return shown.state == "active" and shown.kind != SCRATCH
