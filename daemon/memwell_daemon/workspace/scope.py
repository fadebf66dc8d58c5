"""Turns a call's `project` argument into the projects that it reads, or the one that it writes."""

from typing import NamedTuple

from memwell.errors import invalid
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.records import Notice, Project
from memwell_daemon.store.database import Db
from memwell_daemon.workspace import locations, projects

EVERY_PROJECT = "*"


class Scope(NamedTuple):
    name: str  # for the reply
    own: list[int]  # the projects that were asked for

    @property
    def projects(self) -> list[int]:
        return list(dict.fromkeys([*self.own, projects.GLOBAL]))


def for_reading(db: Db, caller: Caller, argument: str | None) -> Scope:
    asked = (argument or "").strip()
    if (asked or caller.project) == EVERY_PROJECT:
        return Scope(EVERY_PROJECT, [found.seq for found in projects.select(db, "NOT archived")])
    if place := _place(caller, asked):
        matched = locations.match(db, place)
        return _scope([matched]) if matched else Scope(locations.unused_name(db, place), [])
    if not asked and caller.project and "," not in caller.project:
        named = projects.find(db, caller.project)
        return _scope([named]) if named else Scope(projects.checked(caller.project), [])
    names = [name.strip() for name in (asked or caller.project or "").split(",") if name.strip()]
    if len(names) == 1 and _names_own_folder(db, caller, names[0]):
        return for_reading(db, Caller(place=caller.place), None)
    return _scope([projects.require(db, name) for name in names or ["global"]])


def for_writing(db: Db, caller: Caller, argument: str | None) -> tuple[Project, list[Notice]]:
    asked = (argument or "").strip()
    name = asked or caller.project or "global"
    place = _place(caller, asked) or (caller.place if _names_own_folder(db, caller, name) else None)
    if place:
        project = locations.match(db, place)
        name = project.name if project else locations.unused_name(db, place)
    else:
        project = projects.find(db, projects.checked(name))
    notices = []
    if not project:
        notices = _creation_notices(db, name, is_typed=not place)
        project = projects.create(db, name, caller.author)
    elif project.archived:
        project.archived = False
        projects.save(db, project, caller.author)
        notices = [Notice("project_restored", f"The project {project.name} is active again.")]
    if place:
        locations.record(db, place, project)
    return project, notices


def _place(caller: Caller, asked: str) -> Place | None:
    if asked.startswith("/"):
        if not caller.place:
            hint = "Give a project's name, or the path of a folder other than / and your home."
            raise invalid("project", "is not a project's folder", hint)
        return caller.place
    return None if asked or caller.project else caller.place


def _names_own_folder(db: Db, caller: Caller, name: str) -> bool:
    """An agent may name its project after its folder before anything has been stored there."""
    if not caller.place or caller.project:
        return False
    is_alike = projects.bare(name) == projects.bare(locations.folder_name(caller.place))
    return is_alike and not projects.find(db, name)


def _scope(asked: list[Project]) -> Scope:
    names = {project.seq: project.name for project in asked}
    return Scope(",".join(names.values()), list(names))


def _creation_notices(db: Db, name: str, is_typed: bool) -> list[Notice]:
    notices = [Notice("project_created", f"Created the project {name}.")]
    if is_typed and (close := projects.similar(db, name, cutoff=0.8)):
        message = f"If you meant {close[0]}, run `memctl project merge {name} {close[0]}`."
        notices.append(Notice("similar_project", message))
    return notices
