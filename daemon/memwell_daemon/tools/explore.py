"""`explore`: looking around."""

from typing import Annotated, Literal

import msgspec

from memwell_daemon.core import budget
from memwell_daemon.core.arguments import about
from memwell_daemon.core.times import iso, now_ms
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, counted
from memwell_daemon.workspace import locations, projects


class Explore(msgspec.Struct, kw_only=True):
    view: Literal["projects"] = "projects"
    limit: Annotated[int, about("Default 50", ge=1, le=10_000)] = 50
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


class ProjectSummary(msgspec.Struct):
    id: str
    name: str
    description: str
    aliases: list[str]
    archived: bool
    memories: int
    last_written_at: str | None
    folders: list[str]


class Explored(msgspec.Struct, omit_defaults=True):
    project: str  # the caller's own
    projects: list[ProjectSummary]
    next_offset: int | None = None


async def explore(call: Call, asked: Explore) -> Explored:
    def read(db: Db) -> Explored:
        known = projects.select(db)
        where, parameters = Filter(projects=[p.seq for p in known], now=now_ms()).sql()
        query = (
            f"SELECT project, count(*), max(recorded_at) FROM revisions r WHERE {where} GROUP BY 1"
        )
        activity = {seq: (count, latest) for seq, count, latest in db.execute(query, parameters)}
        known.sort(key=lambda p: (p.archived, -activity.get(p.seq, (0, 0))[1]))
        stop, summaries = asked.offset + asked.limit, []
        for project in known[asked.offset : stop]:
            count, latest = activity.get(project.seq, (0, None))
            standing = project.description, project.aliases, project.archived
            seen = latest and iso(latest), locations.roots(db, project)
            summaries.append(ProjectSummary(project.id, project.name, *standing, count, *seen))
        return Explored(call.scope(db, None).name, summaries, stop if stop < len(known) else None)

    return await call.read(read)


def render(explored: Explored) -> str:
    lines = []
    for project in explored.projects:
        labels = [counted(project.memories, "memory", "memories"), *project.folders[:1]]
        labels += ["archived"] if project.archived else []
        lines.append(budget.one_line(f"{project.name} [{', '.join(labels)}] {project.description}"))
    more = "" if explored.next_offset is None else f"\nMore: offset={explored.next_offset}."
    return budget.fence("\n".join(lines), explored.project) + more


EXPLORE = Operation(
    name="explore",
    description="Look around: the projects that exist.",
    arguments=Explore,
    handler=explore,
    render=render,
    access="read",
)
