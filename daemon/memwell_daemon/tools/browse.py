"""`browse` and `overview`: a page of memories with the counts to narrow it by, and the projects."""

from collections import Counter
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from memwell_daemon.core.access import EVERY_PROJECT
from memwell_daemon.core.arguments import about
from memwell_daemon.memories.arguments import MAX_TAGS, Name
from memwell_daemon.projects import projects
from memwell_daemon.search import lookup
from memwell_daemon.search.hits import Hit
from memwell_daemon.sessions import situation
from memwell_daemon.store import counts, filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Order
from memwell_daemon.sync.report import SyncState, state_of
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import FilterArguments, ProjectNames, filter_of
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.status import NoArguments
from memwell_daemon.tools.views import sessions as sessions_view
from memwell_daemon.tools.views.sessions import SessionSummary

MOST_TAGS = 30
TAGS_FROM_LATEST = 2000


class Browse(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    kind: Annotated[str, about("One, or several with commas", max_length=1000)] | None = None
    tags: Annotated[list[Name], about("All must be present", max_length=MAX_TAGS)] | None = None
    state: Literal["active", "archived", "superseded", "expired", "all"] = "active"
    pinned: Annotated[bool, about("Only pinned ones")] = False
    person: Annotated[Name, about("Only what this teammate wrote")] | None = None
    order: Order = "recent"
    limit: Annotated[int, about("Default 30", ge=1, le=1000)] = 30
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


class Browsed(msgspec.Struct):
    project: str
    results: list[Hit]
    total: int
    states: dict[str, int]  # what would match, were that state asked for instead
    kinds: dict[str, int]  # the same, for each kind
    tags: dict[str, int]  # of what matches
    tags_from_latest: int | None  # if tags and persons were counted in only so many
    persons: dict[str, int]  # the teammates who wrote what matches
    is_empty: bool  # the project has no memory at all


class ProjectSize(msgspec.Struct):
    name: str
    description: str
    memories: int  # active ones


class Overview(msgspec.Struct):
    projects: list[ProjectSize]
    live: list[SessionSummary]
    sync: SyncState | None  # if there is a hub


async def browse(call: Call, asked: Browse) -> Browsed:
    def read(db: Db) -> Browsed:
        scope, now = call.scope(db, asked.project), now_ms()
        narrowing = FilterArguments(kind=asked.kind, tags=asked.tags, state=asked.state)
        wanted = filter_of(narrowing, scope.own, now)
        wanted = replace(wanted, pinned=asked.pinned, person=asked.person, privacy="any")
        if wanted.tags or wanted.pinned or wanted.person:
            sorts = counts.passing_by_sort(db, replace(wanted, kinds=(), state="all"))
        else:
            sorts = counts.by_sort(db, scope.own, now)
        states, kinds = Counter[str](), Counter[str]()
        for sort, count in sorts.items():
            if sort.kind in wanted.kinds or not wanted.kinds:
                states[sort.state] += count
            if asked.state in (sort.state, "all"):
                kinds[sort.kind] += count
        total = sum(kinds[kind] for kind in set(wanted.kinds or kinds))
        page = lookup.page(db, wanted, asked.order, asked.limit, asked.offset) if total else []
        latest = filters.listed(db, wanted, "recent", TAGS_FROM_LATEST) if total else []
        return Browsed(
            project=scope.name,
            results=hits.previews(db, call, revisions.by_seq(db, page), now),
            total=total,
            states=dict(states),
            kinds=dict(kinds.most_common()),
            tags=counts.by_tag(db, latest, MOST_TAGS),
            tags_from_latest=len(latest) if total > len(latest) else None,
            persons=counts.by_person(db, latest),
            is_empty=not (sorts or counts.by_sort(db, scope.own, now)),
        )

    return await call.read(read)


async def overview(call: Call, _: NoArguments) -> Overview:
    def read(db: Db) -> Overview:
        readable, sizes = call.scope(db, EVERY_PROJECT).own, Counter[int]()
        for sort, count in counts.by_sort(db, readable, now_ms()).items():
            sizes[sort.project] += count if sort.state == "active" else 0
        known = [projects.by_seq(db, seq) for seq in readable]
        known.sort(key=lambda project: project.name.casefold())
        live = situation.among(db, list(call.services.roster.active_at(db)), readable)
        shows_sync = call.services.sync.is_on and call.caller.identity.reads_everything
        return Overview(
            [ProjectSize(p.name, p.description, sizes[p.seq]) for p in known],
            [sessions_view.summary(db, call, s, []) for s in live],
            state_of(db, call.services.sync) if shows_sync else None,
        )

    return await call.read(read)


BROWSE = Operation(
    name="browse",
    description="List a project's own memories, private ones too, with counts by kind and tag.",
    arguments=Browse,
    handler=browse,
    render=as_json,
    access="read",
    tool_set="viewer",
)
OVERVIEW = Operation(
    name="overview",
    description="The projects with their sizes, and the sessions whose agents are here now.",
    arguments=NoArguments,
    handler=overview,
    render=as_json,
    access="read",
    tool_set="viewer",
)
