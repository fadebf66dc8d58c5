"""`recall_block`: what is known about a chat message, ready to paste into a prompt."""

from typing import Annotated

import msgspec

from memwell_daemon.chat.recall import Chat
from memwell_daemon.core.arguments import PROSE, about
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice
from memwell_daemon.memories import members
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import block
from memwell_daemon.text.times import now_ms, parse_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation, with_warnings
from memwell_daemon.tools.search import read_when_ready

MAX_CONTEXT = 200

Said = Annotated[str, msgspec.Meta(max_length=100_000)]
Context = Annotated[
    list[Said], about("The messages before, oldest first", max_length=MAX_CONTEXT), PROSE
]


class RecallBlock(msgspec.Struct, kw_only=True):
    message: Annotated[Said, about("The member's own words")]
    context: Context | None = None
    member: Annotated[Name, about("Adds what is private to this member")] | None = None
    instruction: Annotated[Said, about("The prompt around the message; never matched")] = ""
    project: ProjectNames | None = None
    limit: Annotated[int, about(f"Default {block.DEFAULT_LIMIT}", ge=1, le=block.MOST_ENTRIES)] = (
        block.DEFAULT_LIMIT
    )
    max_chars: Annotated[
        int, about(f"Default {block.DEFAULT_CHARS}", ge=block.LEAST_CHARS, le=block.MOST_CHARS)
    ] = block.DEFAULT_CHARS
    known_at: Annotated[str, about("What was recorded by then")] | None = None


class Recalled(msgspec.Struct):
    text: str  # empty if nothing bears on the message
    ids: list[str]
    topic: list[str]  # the words of the context that it was anchored on
    project: str
    warnings: list[Notice]


async def recall_block(call: Call, asked: RecallBlock, *, with_news: bool = True) -> Recalled:
    """Gives the block. Callers that keep only its text leave the news for their own reply."""

    def read(db: Db) -> Recalled:
        recalled = from_store(db, searcher, call.caller, call.scope(db, asked.project), asked)
        recalled.warnings += call.attendance.take_news(db, None) if with_news else []
        return recalled

    searcher = call.services.searcher
    recalled = await read_when_ready(call, searcher, read)
    call.count_uses(recalled.ids[:1])
    return recalled


def from_store(
    db: Db, searcher: Searcher, caller: Caller, scope: Scope, asked: RecallBlock
) -> Recalled:
    """Gives the block from any store: the user's, or that of a replayed case."""
    wanted = Filter(
        projects=scope.projects,
        now=now_ms(),
        not_kinds=["credential"],
        member=members.normal("member", asked.member),
        known_at=parse_ms("known_at", asked.known_at, end_of_day=True),
    )
    chat = Chat(db, searcher, caller, wanted, asked.limit)
    found = chat.recall(asked.message, asked.context or [], asked.instruction)
    text, ids = block.assemble(found.entries, scope.name, asked.max_chars)
    return Recalled(text, ids, found.topic if ids else [], scope.name, found.notices)


RECALL_BLOCK = Operation(
    name="recall_block",
    description=(
        "What is known about a chat message, as a block for a prompt. Pass the messages "
        "before it too, so that a vague follow-up is understood. Empty for small talk."
    ),
    arguments=RecallBlock,
    handler=recall_block,
    render=lambda recalled: with_warnings(recalled.text or "(empty)", recalled.warnings),
    access="read",
    tool_set="chat",
)
