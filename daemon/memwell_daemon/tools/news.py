"""Follows what a session is shown, and adds a line to its next reply when that has changed."""

import msgspec

from memwell_daemon.core.records import Notice
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.get import Got
from memwell_daemon.tools.recall import Recalled
from memwell_daemon.tools.search import Searched


async def add(call: Call, result: msgspec.Struct) -> list[Notice]:
    """Puts the news among the result's warnings, or returns it if the result has no such list."""
    if not (session := call.session) or isinstance(result, Recalled):  # the brief tells its own
        return []
    roster, warnings = call.services.roster, getattr(result, "warnings", None)
    roster.note_call(session.id, call.caller)

    def read(db: Db) -> list[Notice]:
        news = roster.attention.news(db, session.id, dict.fromkeys(call.changed))
        roster.attention.show(db, session.id, _shown_in(result))
        if warnings is None and call.as_json:  # no room for it here, so it waits
            for notice in news:
                roster.attention.tell(db, session.id, notice)
        return news

    news = await call.read(read)
    if warnings is None:
        return news
    warnings += news
    return []


def _shown_in(result: msgspec.Struct) -> dict[str, int]:
    match result:
        case Searched(results=hits):
            return {hit.id: hit.revision for hit in hits if hit.state == "active"}
        case Got(memories=memories):
            return {memory.id: memory.revision for memory in memories if memory.state == "active"}
    return {}
