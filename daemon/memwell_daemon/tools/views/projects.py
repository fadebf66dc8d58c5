"""The projects that exist, the most recently written first."""

import msgspec

from memwell_daemon.graph import outline
from memwell_daemon.projects import locations
from memwell_daemon.store.database import Db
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
    activity = outline.activity(db, [project.seq for project in known], now_ms())
    known.sort(key=lambda p: (p.archived, -activity.get(p.seq, (0, 0))[1]))
    stop, summaries = asked.offset + asked.limit, []
    for project in known[asked.offset : stop]:
        count, latest = activity.get(project.seq, (0, None))
        written_at = iso(latest) if latest else None
        folders = locations.roots(db, project) if call.caller.identity.sees_paths else []
        described = project.id, project.name, project.description, project.aliases, project.archived
        summaries.append(ProjectSummary(*described, count, written_at, folders))
    return Projects(call.scope(db, None).name, summaries, stop if stop < len(known) else None)


def render(listed: Projects) -> str:
    lines = []
    for project in listed.projects:
        labels = [counted(project.memories, "memory", "memories"), *project.folders[:1]]
        labels += ["archived"] if project.archived else []
        lines.append(budget.one_line(f"{project.name} [{', '.join(labels)}] {project.description}"))
    return budget.fence("\n".join(lines), listed.project) + more(listed.next_offset)


VIEW = View(Projects, read, render)
