"""The projects that exist, the most recently written first."""

import msgspec

from memwell_daemon.projects import locations
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import counted
from memwell_daemon.tools.views.view import Explore, View, more


class ProjectSummary(msgspec.Struct):
    id: str
    name: str
    description: str
    aliases: list[str]
    archived: bool
    memories: int
    last_written_at: str | None
    folders: list[str]


class Projects(msgspec.Struct, omit_defaults=True):
    project: str  # the caller's own
    projects: list[ProjectSummary]
    next_offset: int | None = None


def read(db: Db, call: Call, asked: Explore) -> Projects:
    known = call.permits(db).select()
    where, parameters = Filter(projects=[p.seq for p in known], now=now_ms(), privacy="any").sql()
    query = f"SELECT project, count(*), max(recorded_at) FROM revisions r WHERE {where} GROUP BY 1"
    activity = {seq: (count, latest) for seq, count, latest in db.execute(query, parameters)}
    known.sort(key=lambda p: (p.archived, -activity.get(p.seq, (0, 0))[1]))
    stop, summaries = asked.offset + asked.limit, []
    for project in known[asked.offset : stop]:
        count, latest = activity.get(project.seq, (0, None))
        standing = project.description, project.aliases, project.archived
        seen = latest and iso(latest), locations.roots(db, project)
        summaries.append(ProjectSummary(project.id, project.name, *standing, count, *seen))
    return Projects(call.scope(db, None).name, summaries, stop if stop < len(known) else None)


def render(listed: Projects) -> str:
    lines = []
    for project in listed.projects:
        labels = [counted(project.memories, "memory", "memories"), *project.folders[:1]]
        labels += ["archived"] if project.archived else []
        lines.append(budget.one_line(f"{project.name} [{', '.join(labels)}] {project.description}"))
    return budget.fence("\n".join(lines), listed.project) + more(listed.next_offset)


VIEW = View(Projects, read, render)
