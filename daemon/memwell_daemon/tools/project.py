"""`project`: renaming, describing, merging, splitting, archiving and erasing projects."""

from typing import Annotated, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice, Project
from memwell_daemon.memories import project_merges
from memwell_daemon.projects import locations, projects
from memwell_daemon.store import filters, spaces
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import remains
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.forget import forget_all
from memwell_daemon.tools.operation import Operation, with_warnings

Action = Literal["rename", "describe", "merge", "archive", "restore", "erase", "split"]

_NEEDS = {"rename": ["name"], "merge": ["into"], "describe": ["description"]}


class ChangeProject(msgspec.Struct, kw_only=True):
    action: Action
    project: Annotated[str, about("Its name; for split, the folder that leaves it")]
    name: Annotated[str, about("For rename and split")] | None = None
    into: Annotated[str, about("For merge: the project that remains")] | None = None
    description: Annotated[str, about("For describe", max_length=500)] | None = None


class ProjectChanged(msgspec.Struct):
    action: Action
    project: str  # its name afterwards
    erased: int
    warnings: list[Notice]
    remaining: list[remains.Holder] = []  # the backups and exports that hold an erased project


async def change_project(call: Call, asked: ChangeProject) -> ProjectChanged:
    if asked.action == "erase":
        return await _erase(call, asked)
    if asked.action == "split":
        return await call.write_once(lambda db: _split(db, call, asked), ProjectChanged)

    def write(db: Db) -> ProjectChanged:
        project, author = _changeable(db, call, asked), call.caller.author
        if asked.action == "merge":
            target = call.permits(db).require(_needed("into", asked.into), "admin", "into")
            if target.seq == project.seq:
                raise invalid("into", "is the same project", "Name another.")
            notices = project_merges.merge_projects(db, project, target, author)
            return ProjectChanged("merge", target.name, 0, notices)
        if asked.action == "rename":
            projects.rename(db, project, _new_name(db, call, asked), author)
        elif asked.action == "describe":
            project.description = one_line(redact(asked.description or "")[0])
            projects.save(db, project, author)
        else:
            project.archived = asked.action == "archive"
            projects.save(db, project, author)
        return ProjectChanged(asked.action, project.name, 0, [])

    return await call.write_once(write, ProjectChanged)


def _split(db: Db, call: Call, asked: ChangeProject) -> ProjectChanged:
    """Gives a checkout a project of its own. What it has stored so far stays where it is."""
    place = call.caller.place
    if call.caller.identity.is_confined or call.caller.identity.is_remote:
        message = "Only the owner may split a project, on the daemon's own machine."
        raise MemwellError("forbidden", message, "The user decides that.", "action")
    if not (asked.project.startswith("/") and place and (former := locations.match(db, place))):
        raise invalid("project", "is not the folder of a project", "Give the checkout's path.")
    if locations.roots(db, former) in ([], [place.main_root]):
        raise invalid("project", f"is the only folder of {former.name}", "Rename that instead.")
    name = asked.name or locations.unused_name(db, place)
    if projects.find(db, name):
        raise MemwellError("conflict", f"The name {name!r} is taken.", "Choose another.", "name")
    project = projects.create(db, name, call.caller.author)
    locations.record(db, place, project)
    kept = Notice("memories_stay", f"What was stored there so far stays in {former.name}.")
    return ProjectChanged("split", project.name, 0, [kept])


async def _erase(call: Call, asked: ChangeProject) -> ProjectChanged:
    project = await call.read(lambda db: _changeable(db, call, asked))
    everything = Filter(projects=[project.seq], now=now_ms(), state="all", privacy="any")

    def erase_if_empty(db: Db) -> bool:
        if is_empty := not filters.listed(db, everything, "recent", 1):
            projects.erase(db, project, call.caller.author)
        return is_empty

    erased = 0
    while not await call.write(erase_if_empty):  # an agent may still be writing to it
        erased += await forget_all(call, everything, "erase")
    await call.truncate_wal()
    remaining = await remains.in_files(call, [project.id])
    return ProjectChanged("erase", project.name, erased, [], remaining)


def _new_name(db: Db, call: Call, asked: ChangeProject) -> str:
    """Grants go by name, so a name that the caller has no grant for is not its to take."""
    name, permits = _needed("name", asked.name), call.permits(db)
    if not permits.allows_name(name, "admin") or projects.find(db, name) != permits.find(name):
        raise permits.refusal(name, "admin", "name")
    return name


def _changeable(db: Db, call: Call, asked: ChangeProject) -> Project:
    project = call.permits(db).require(asked.project, "admin")
    if project.seq == projects.GLOBAL and asked.action != "describe":
        hint = "Use `memctl forget --project global` for its memories."
        raise invalid("project", "is global, which always stays", hint)
    if asked.action in ("merge", "erase") and spaces.of_project(db, project.seq):
        hint = f"Run `memctl sync leave {project.name}` first, or `unshare` to end it for all."
        hint += " Another project can be merged into it." * (asked.action == "merge")
        raise MemwellError("conflict", f"{project.name} is shared with a team.", hint, "project")
    return project


def _needed(field: str, value: str | None) -> str:
    if not value:
        raise invalid(field, "is required for this action", "Pass a project's name.")
    return value


def render(changed: ProjectChanged) -> str:
    done = {
        "rename": f"renamed to {changed.project}",
        "merge": f"merged into {changed.project}",
        "split": f"split off {changed.project}",
        "erase": f"erased {changed.project} and its {changed.erased} memories",
    }.get(changed.action, f"{changed.action}d {changed.project}")
    return with_warnings("\n".join([done, *remains.lines(changed.remaining)]), changed.warnings)


PROJECT = Operation(
    name="project",
    description="Change a project. Old names keep working; an archived one is left out of *.",
    arguments=ChangeProject,
    handler=change_project,
    render=render,
    access="admin",
    tool_set="admin",
    is_destructive=True,
    needs=lambda given: _NEEDS.get(str(given.get("action")), ()),
)
