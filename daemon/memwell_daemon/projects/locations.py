"""Matches the folder that a client works in to a project. In doubt, it is a new one."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from memwell.place import describe
from memwell_daemon.core.caller import Place
from memwell_daemon.core.records import Project
from memwell_daemon.projects import projects, remote_locations
from memwell_daemon.store.database import Db
from memwell_daemon.text import project_names

_BARE_FOLDERS = (".bare", "bare", ".bare.git", "bare.git", ".repo", "repo.git")


class Location(NamedTuple):
    path: str
    root: str
    remote: str | None
    root_commit: str | None
    project: int
    is_hearsay: bool


def place_at(folder: str | Path) -> Place | None:
    """Asks the disk, as a client would."""
    return None if "\0" in str(folder) else msgspec.convert(describe(folder), Place | None)


def match(db: Db, place: Place) -> Project | None:
    """Finds the project that a folder belongs to, if it has one."""
    for location in _remote_matches(db, place) if place.machine else _matches(db, place):
        return projects.by_seq(db, location.project)
    told = _told_remotes(db)
    if seq := next((seq for remote, seq in told if remote == place.remote), None):
        return projects.by_seq(db, seq)
    for seq in remote_locations.by_history(db, place):
        return projects.by_seq(db, seq)
    # A project that so far is only a name belongs to the first folder of that name.
    named = projects.find(db, folder_name(place))
    is_free = named and named.seq != projects.GLOBAL and not has_folder(db, named)
    is_elsewhere = named and place.remote and any(seq == named.seq for _, seq in told)
    is_anothers = named and projects.is_joined(db, named)
    return named if is_free and not (is_elsewhere or is_anothers) else None


def record(db: Db, place: Place, project: Project) -> None:
    """Notes that a folder belongs to a project."""
    if place.machine:
        remote_locations.record(db, place, project.seq)
        return
    path, root = place.git_dir or place.root, place.main_root
    is_hearsay = not may_read(db, place)
    location = Location(path, root, place.remote, place.root_commit, project.seq, is_hearsay)
    if _where(db, "path", path) != [location]:
        db.execute("INSERT OR REPLACE INTO locations VALUES (?, ?, ?, ?, ?, ?)", location)


def roots(db: Db, project: Project) -> list[str]:
    """Lists a project's folders on this machine."""
    return list(dict.fromkeys(found.root for found in _where(db, "project", project.seq)))


def of_project(db: Db, project: int) -> list[Location]:
    return _where(db, "project", project)


def may_read(db: Db, place: Place) -> bool:
    """Tells whether the daemon may read a folder's files.

    A model's word counts only for a folder or repository that a client has worked in.
    """
    if place.machine:
        return False
    known = _where(db, "path", place.git_dir or place.root) if place.is_hearsay else []
    return not place.is_hearsay or any(not location.is_hearsay for location in known)


def readable_roots(db: Db, project: int) -> list[str]:
    """Lists those of a project's folders that a client has worked in."""
    return [found.root for found in _where(db, "project", project) if not found.is_hearsay]


def unused_name(db: Db, place: Place) -> str:
    """Names a new project for its folder. If that is taken, the parent's name goes before it."""
    name = folder_name(place)
    if not projects.find(db, name):
        return name
    longer = project_names.from_folder_name(f"{_named_after(place).parent.name}-{name}")
    candidates = (longer if number == 1 else f"{longer}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if not projects.find(db, candidate))


def folder_name(place: Place) -> str:
    return project_names.from_folder_name(_named_after(place).name.removesuffix(".git"))


def _named_after(place: Place) -> PurePosixPath:
    """The worktrees of a bare repository are named for their branches, so it gives the name."""
    root, git_dir = PurePosixPath(place.main_root), PurePosixPath(place.git_dir or "")
    if git_dir.name in _BARE_FOLDERS:
        return git_dir.parent
    is_bare = git_dir.suffix == ".git" or git_dir in root.parents
    return git_dir if is_bare else root


def _matches(db: Db, place: Place) -> Iterator[Location]:
    """The surest first."""
    if not place.git_dir:
        yield from _where(db, "path", place.root)
        yield from _where(db, "root", place.root)  # a repository that has lost its .git
        return
    for location in _where(db, "path", place.git_dir):
        if not _is_another_repository(location, place):
            yield location
    if place.remote:
        yield from _where(db, "remote", place.remote)
        yield from _where(db, "path", place.remote)  # a clone of a local repository
    yield from _where(db, "remote", place.git_dir)
    if place.root_commit:
        # While the old folder stands, this may be a fork or a child of the same template.
        related = _where(db, "root_commit", place.root_commit)
        yield from (location for location in related if not os.path.exists(location.path))
    # A plain folder that has since become a repository.
    if not _where(db, "path", place.git_dir):
        yield from _where(db, "path", place.root)


def _remote_matches(db: Db, place: Place) -> Iterator[Location | remote_locations.Known]:
    """For a place on another machine. Only a remote's address compares with what is here."""
    for known in remote_locations.on_its_machine(db, place):
        if not _is_another_repository(known, place):
            yield known
    if place.remote and remote_locations.is_address(place.remote):
        yield from _where(db, "remote", place.remote)


def _told_remotes(db: Db) -> list[tuple[str, int]]:
    """The repositories that projects have on other machines."""
    query = "SELECT remote, coalesce(merged_into, seq) FROM remotes JOIN projects ON seq = project"
    return list(db.execute(query))


def _is_another_repository(known: Location | remote_locations.Known, place: Place) -> bool:
    """Whether the path has been reused. Rewriting history changes the root commit alone."""
    if not (known.root_commit and place.root_commit) or known.root_commit == place.root_commit:
        return False
    return known.remote != place.remote


def has_folder(db: Db, project: Project) -> bool:
    return bool(roots(db, project)) or remote_locations.has_any(db, project.seq)


def _where(db: Db, column: str, value: str | int) -> list[Location]:
    rows = db.execute(f"SELECT * FROM locations WHERE {column} = ?", (value,))
    return [Location(*row) for row in rows]
