"""`recall_block`: what is known about a chat message, ready to paste into a prompt."""

from functools import partial
from typing import Annotated

import msgspec

from memwell_daemon.chat.recalling import Recalling, Recollection
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.index.space import Space
from memwell_daemon.memories import members
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search.statistics import PostingsCache
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import block
from memwell_daemon.text.times import now_ms, parse_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings
from memwell_daemon.tools.parts import models_in_search
from memwell_daemon.tools.parts.filtering import ProjectNames
from memwell_daemon.tools.replies import hits

MAX_CONTEXT = 200

Said = Annotated[str, msgspec.Meta(max_length=100_000)]
Context = Annotated[list[Said], about("The messages before, oldest first", max_length=MAX_CONTEXT)]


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


async def recall_block(call: Call, asked: RecallBlock) -> Recalled:
    def read(db: Db) -> Recalled:
        space, warnings = models_in_search.space(db, call)
        scope = call.scope(db, asked.project)
        recalled = from_store(db, asked, scope, space, call.services.postings)
        recalled.warnings += warnings
        return recalled

    await models_in_search.await_embedder(call.services)
    recalled = await call.read(read, first=partial(models_in_search.await_fresh, call.services))
    call.count_uses(recalled.ids[:1])
    return recalled


def from_store(
    db: Db, asked: RecallBlock, scope: Scope, space: Space | None, postings_cache: PostingsCache
) -> Recalled:
    wanted = Filter(
        projects=scope.projects,
        now=now_ms(),
        not_kinds=["credential"],
        member=members.normal("member", asked.member),
        known_at=parse_ms("known_at", asked.known_at, end_of_day=True),
    )
    recalling = Recalling(db, wanted, asked.limit, space, postings_cache)
    found = recalling.recollect(asked.message, asked.context or [], asked.instruction)
    text, ids = block.assemble(_entries(db, found, wanted.moment), scope.name, asked.max_chars)
    return Recalled(text, ids, found.topic if ids else [], scope.name, [])


def _entries(db: Db, found: Recollection, moment: int) -> list[block.Entry]:
    listed = hits.hits_of(db, [revision for revision, _ in found.memories], moment)
    entries = []
    for hit, (revision, focus) in zip(listed, found.memories, strict=True):
        # A rival that is not here may be one that this member must not know of.
        hit.contradicts = [other.id for other in listed if other.id in hit.contradicts]
        lead = "".join(f"{part}: " for part in (hit.speaker, hit.title) if part)
        text, at = lead + hit.text, focus and focus + len(lead)
        entries.append(
            block.Entry(hit.id, hit.kind, revision.observed_at, text, hits.marks(hit), at)
        )
    return entries


RECALL_BLOCK = Operation(
    name="recall_block",
    description=(
        "What is postings_cache about a chat message, as a block for a prompt. Pass the messages "
        "before it too, so that a vague follow-up is understood. Empty for small talk."
    ),
    arguments=RecallBlock,
    handler=recall_block,
    render=lambda recalled: with_warnings(recalled.text or "(empty)", recalled.warnings),
    access="read",
    tool_set="chat",
)
