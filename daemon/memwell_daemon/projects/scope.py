"""Turns a call's `project` argument into the projects that it reads, or the one that it writes."""

from pathlib import PurePosixPath
from typing import NamedTuple

from memwell.errors import invalid
from memwell_daemon.core.access import EVERY_PROJECT, Level, covers
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.records import Notice, Project
from memwell_daemon.projects import locations, projects, relatives
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store.database import Db
from memwell_daemon.text import project_names

GLOBAL_NAME = "global"


class Scope(NamedTuple):
    name: str  # for the reply
    own: list[int]  # the projects that were asked for
    projects: list[int]  # those, and global if the caller may read it


def for_reading(db: Db, caller: Caller, argument: str | None, level: Level = "read") -> Scope:
    """Finds the projects that a call reads.

    The caller must have `level` in each one that it names; `*` is all where it has.
    """
    permits = Permits(db, caller.identity)
    name, own = _asked_for(db, permits, caller, (argument or "").strip(), level)
    for seq in own:
        permits.check(seq, level)
    shared = [projects.GLOBAL] if permits.allows(projects.GLOBAL) else []
    return Scope(name, own, list(dict.fromkeys([*own, *shared])))


def for_writing(
    db: Db, caller: Caller, argument: str | None, level: Level = "write"
) -> tuple[Project, list[Notice]]:
    """Finds the project that a call writes to, or creates it."""
    permits, asked = Permits(db, caller.identity), (argument or "").strip()
    name = asked or caller.project or _default_name(caller, level)
    place = _place(caller, asked)
    if place := place or (caller.place if _names_own_folder(permits, caller, name) else None):
        project, name = _at(db, permits, caller, place)
    else:
        project = permits.find(project_names.checked(name))
    notices = []
    if project:
        permits.check(project.seq, level)
    elif not permits.allows_name(name, level) or projects.find(db, name):
        raise permits.refusal(name, level, is_of_folder=bool(place))
    else:
        notices = _creation_notices(permits, name, is_typed=not place)
        project = projects.create(db, name, caller.author)
    if project.archived:
        project.archived = False
        projects.save(db, project, caller.author)
        notices = [Notice("project_restored", f"The project {project.name} is active again.")]
    if place and _may_record(db, caller, place, project):
        locations.record(db, place, project)
        notices += relatives.diverged(db, caller, place, project)
    return project, notices


def name_to_write_to(db: Db, caller: Caller) -> str:
    """Names the caller's default project, which need not exist yet, nor be open to it."""
    return _asked_for(db, Permits(db, caller.identity), caller, "", "write")[0]


def _asked_for(
    db: Db, permits: Permits, caller: Caller, asked: str, level: Level
) -> tuple[str, list[int]]:
    listed = asked or caller.project or ("" if caller.place else _default_name(caller, level))
    if listed == EVERY_PROJECT:
        return EVERY_PROJECT, [found.seq for found in permits.select(level, "NOT archived")]
    names = [name.strip() for name in listed.split(",") if name.strip()]
    is_own_folder = len(names) == 1 and _names_own_folder(permits, caller, names[0])
    # Neither a default nor a project that a grant names need exist yet.
    is_expected = len(names) == 1 and (not asked or permits.granted_as(names[0]))
    if place := _place(caller, asked) or (caller.place if is_own_folder else None):
        project, name = _at(db, permits, caller, place)
    elif not names or is_expected:
        name = project_names.checked(names[0] if names else GLOBAL_NAME)
        name = project.name if (project := permits.find(name)) else name
    else:
        named = {p.seq: p.name for p in (permits.require(name, level) for name in names)}
        return ",".join(named.values()), list(named)
    return name, [project.seq] if project else []


def _place(caller: Caller, asked: str) -> Place | None:
    if asked.startswith("file:"):  # a shim would have made it a path
        raise invalid("project", "is a URL of a folder that is not known here", "Give its name.")
    if asked.startswith("/"):
        if not caller.place:
            hint = "Give a project's name, or the path of a folder other than / and your home."
            raise invalid("project", "is not a project's folder", hint)
        return caller.place
    return None if asked or caller.project else caller.place


def _at(db: Db, permits: Permits, caller: Caller, place: Place) -> tuple[Project | None, str]:
    """The project of a folder, and the name that it has or would get."""
    if (project := locations.match(db, place)) and permits.allows(project.seq):
        return project, project.name
    name = locations.folder_name(place)
    if not permits.granted_as(name) and (awaited := _granted_clone(db, permits, place)):
        return permits.find(awaited), awaited
    if caller.identity.reads_everything:
        return None, locations.unused_name(db, place)
    return permits.find(name), name  # an unused name would tell of names that it may not know of


def _granted_clone(db: Db, permits: Permits, place: Place) -> str | None:
    """A granted project that has no folder yet belongs to a clone of a repository of its name."""
    origin = PurePosixPath((place.remote or "").removesuffix(".git")).name
    if not (name := permits.granted_as(origin)):
        return None
    project = permits.find(name)
    return None if project and locations.has_folder(db, project) else name


def _default_name(caller: Caller, level: Level) -> str:
    """With no folder to go by: global, or for a confined caller what it has been granted."""
    granted = [name for name, at in caller.identity.grants.items() if covers(at, level)]
    others = [name for name in granted if project_names.bare(name) != GLOBAL_NAME]
    if EVERY_PROJECT in granted or not others:
        return GLOBAL_NAME
    if len(others) == 1:
        return others[0]
    return EVERY_PROJECT if level == "read" else GLOBAL_NAME


def _names_own_folder(permits: Permits, caller: Caller, name: str) -> bool:
    """An agent may name its project after its folder before anything has been stored there."""
    if not caller.place or caller.project:
        return False
    is_alike = project_names.bare(name) == project_names.bare(locations.folder_name(caller.place))
    return is_alike and not permits.find(name)


def _may_record(db: Db, caller: Caller, place: Place, project: Project) -> bool:
    """Or a confined caller could claim a repository, and be handed what others write there."""
    if caller.identity.reads_everything:
        return True
    return not locations.has_folder(db, project) and locations.match(db, place) in (None, project)


def _creation_notices(permits: Permits, name: str, is_typed: bool) -> list[Notice]:
    notices = [Notice("project_created", f"Created the project {name}.")]
    if is_typed and (close := projects.similar(name, permits.select(), cutoff=0.8)):
        message = f"If you meant {close[0]}, run `memctl project merge {name} {close[0]}`."
        notices.append(Notice("similar_project", message))
    return notices
