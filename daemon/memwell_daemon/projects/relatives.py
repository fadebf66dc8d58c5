"""Says when a folder's memories may be in another project, or its project may be two."""

import os
from pathlib import PurePosixPath
from shlex import quote

from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.records import Notice, Project
from memwell_daemon.projects import locations, projects
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store.database import Db
from memwell_daemon.text import project_names

MOST_NAMED = 5
MOST_CHECKOUTS = 8  # that a write looks at


def nested(db: Db, caller: Caller, asked: list[int]) -> list[Notice]:
    """Names the projects around the caller's folder and inside it, if it asked for its own."""
    if not (place := caller.place):
        return []
    permits, own = Permits(db, caller.identity), locations.match(db, place)
    if asked != ([own.seq] if own and permits.allows(own.seq) else []):
        return []
    around, inside = [], []
    for path, root, seq in _folders(db, place.machine):
        # A submodule's git directory lies in its parent's, whichever worktree it is in.
        if place.root.startswith(f"{root}/") or (place.git_dir or "").startswith(f"{path}/"):
            around.append(seq)
        elif root.startswith(f"{place.root}/"):
            inside.append(seq)
    notices = []
    for found, lead in (around, "This folder is inside"), (inside, "This folder contains"):
        seqs = [
            seq
            for seq in dict.fromkeys(found)
            if seq not in asked and permits.allows(seq) and _has_memories(db, seq)
        ]
        if names := list(projects.names(db, seqs[:MOST_NAMED]).values()):
            listed = f"the project{'s' * (len(seqs) > 1)} {', '.join(names)}"
            more = f" and {len(seqs) - MOST_NAMED} more" if len(seqs) > MOST_NAMED else ""
            message = f'{lead} {listed}{more}. To read there, pass project="{",".join(names)}".'
            notices.append(Notice("nested_project", message))
    return notices


def diverged(db: Db, caller: Caller, place: Place, project: Project) -> list[Notice]:
    """Warns when another checkout of the project has become another repository.

    A fork or a move to another host keeps the repository's name, and a merge was the user's wish.
    """
    if caller.identity.is_confined or place.machine or not place.remote:
        return []
    known = locations.of_project(db, project.seq)
    paths = {location.path for location in known}
    others = [each for each in known if each.path != place.git_dir and not each.is_hearsay]
    for location in [each for each in others if os.path.exists(each.path)][:MOST_CHECKOUTS]:
        other = locations.place_at(location.root)
        if not other or other.git_dir != location.path or not other.remote:
            continue
        is_clone = not paths.isdisjoint((place.remote, other.remote))
        if is_clone or _repository(place.remote) == _repository(other.remote):
            continue
        if db.execute("SELECT 1 FROM projects WHERE merged_into = ?", (project.seq,)).get:
            break
        is_named_for = project_names.bare(locations.folder_name(place)) == project_names.bare(
            project.name
        )
        message = (
            f"{place.root} and {other.root} are both the project {project.name}, but have "
            "different remotes. If they are two projects, run "
            f"`memctl project split {quote((other if is_named_for else place).root)}`."
        )
        return [Notice("remotes_differ", message)]
    return []


def _folders(db: Db, machine: str | None) -> list[tuple[str, str, int]]:
    """Lists the known folders of a machine, the deepest first."""
    query = """SELECT path, root, project FROM locations WHERE ?1 IS NULL
        UNION SELECT path, root, coalesce(merged_into, seq)
        FROM remote_locations JOIN projects ON seq = project WHERE machine = ?1"""
    return sorted(db.execute(query, (machine,)), key=lambda row: -str(row[1]).count("/"))


def _has_memories(db: Db, project: int) -> bool:
    query = """SELECT 1 FROM revisions
        WHERE project = ? AND replaced_at IS NULL AND state = 'active' LIMIT 1"""
    return bool(db.execute(query, (project,)).get)


def _repository(remote: str) -> str:
    return PurePosixPath(remote.removesuffix(".git")).name.lower()
