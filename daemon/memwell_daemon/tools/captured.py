"""`captured`: the statements that were picked out of longer texts, and that await the user."""

from typing import Annotated

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import CAPTURED_FROM, CHUNK, CONVERSATION, Revision
from memwell_daemon.graph.feedback import OF_RETRIEVAL
from memwell_daemon.search.hits import Hit
from memwell_daemon.sessions import sessions
from memwell_daemon.store import changes, filters, revisions
from memwell_daemon.store.database import EACH, Db, each, numbers
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation

# A note that has only inherited the link, in a merge, was not captured.
_IS_CAPTURE = f"relation = '{CAPTURED_FROM}' AND source = stated_source"
# A statement from plain text or activity has only the mark, and an old one has only the link.
_UNJUDGED = f"""SELECT json_group_array(r.seq)
    FROM (SELECT source FROM links NOT INDEXED WHERE {_IS_CAPTURE}
        UNION SELECT memory FROM revisions r
        WHERE project IN {EACH} AND kind NOT IN {(*CONVERSATION, CHUNK)} AND state = 'active'
        AND number = 1 AND person IS NULL AND {revisions.FIELDS_SQL} ->> 'is_captured')
    CROSS JOIN revisions r ON r.memory = source
    WHERE r.kind NOT IN {CONVERSATION} AND NOT EXISTS (
        SELECT 1 FROM feedback WHERE memory = r.memory AND origin = 'user'
        AND signal NOT IN {OF_RETRIEVAL} AND {changes.teammate_sql("feedback.id")} IS NULL)"""


class ListCaptured(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    limit: Annotated[int, about("Default 30; 0 only counts", ge=0, le=1000)] = 30
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


class QuotedTurn(msgspec.Struct):
    id: str
    speaker: str | None
    text: str


class Statement(msgspec.Struct, omit_defaults=True):
    memory: Hit
    agent: str
    session: str | None = None
    turn: QuotedTurn | None = None  # the last that it quotes


class Queue(msgspec.Struct):
    project: str
    total: int
    items: list[Statement]  # the newest first


async def captured(call: Call, asked: ListCaptured) -> Queue:
    def read(db: Db) -> Queue:
        scope, now = call.scope(db, asked.project), now_ms()
        unjudged = numbers(db, _UNJUDGED, each(scope.own))
        wanted = Filter(projects=scope.own, now=now, privacy="any", among=unjudged)
        waiting = filters.listed(db, wanted, "recent", -1)
        page = revisions.by_seq(db, waiting[asked.offset :][: asked.limit])
        shown = zip(page, hits.previews(db, call, page, now), strict=True)
        return Queue(scope.name, len(waiting), [_statement(db, call, *pair) for pair in shown])

    return await call.read(read)


def _statement(db: Db, call: Call, revision: Revision, hit: Hit) -> Statement:
    statement, permits = Statement(hit, revision.author), call.permits(db)
    session = revision.fields.session and sessions.by_id(db, revision.fields.session)
    if session and permits.allows(session.project):
        statement.agent, statement.session = session.agent, session.id
    where = f"""r.memory IN (SELECT target FROM links WHERE source = ? AND {_IS_CAPTURE})
        AND r.replaced_at IS NULL AND +r.project = ? ORDER BY r.position DESC LIMIT 1"""
    for turn in revisions.select(db, where, revision.memory, revision.project):
        text = hits.preview(call, text_of(turn.fields.content))
        statement.turn = QuotedTurn(turn.memory, turn.fields.speaker, text)
    return statement


CAPTURED = Operation(
    name="captured",
    description="List the captured statements that the user has not judged or archived.",
    arguments=ListCaptured,
    handler=captured,
    render=as_json,
    access="read",
    tool_set="viewer",
)
