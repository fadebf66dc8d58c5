"""Tells the same repository across machines. No path here is one of this machine's to look at."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from memwell_daemon.core.caller import Place
from memwell_daemon.store.database import Db, Value

KEPT = 100  # for each project, since every container is a new machine


class Known(NamedTuple):
    machine: str | None
    path: str
    root: str
    remote: str | None
    root_commit: str | None
    project: int


def on_its_machine(db: Db, place: Place) -> Iterator[Known]:
    """Yields what is known of the place's own folder, and of the one that it was cloned from."""
    paths = [place.git_dir, place.remote] if place.git_dir else []
    for path in filter(None, [*paths, place.root]):
        yield from _select(db, "machine = ? AND path = ?", place.machine, path)


def by_history(db: Db, place: Place) -> Iterator[int]:
    """Yields the projects of checkouts that begin with the same commit, and seem to be its own.

    Forks and the children of a template begin alike too. Their remotes or their names differ.
    """
    related = _select(db, "root_commit = ?", place.root_commit)
    if place.machine:
        query = """SELECT NULL, path, root, remote, root_commit, project FROM locations
            WHERE root_commit = ?"""
        related[:0] = [Known(*row) for row in db.execute(query, (place.root_commit,))]
    for known in related:
        is_hosted_apart = is_address(known.remote) and is_address(place.remote)
        is_clone = known.path == place.remote or known.remote == place.git_dir
        is_sibling = place.remote is not None and known.remote == place.remote
        is_namesake = PurePosixPath(known.root).name == PurePosixPath(place.main_root).name
        if is_clone or is_sibling or (is_namesake and not is_hosted_apart):
            yield known.project


def record(db: Db, place: Place, project: int) -> None:
    """Notes that a folder on another machine belongs to a project."""
    path = place.git_dir or place.root
    known = Known(place.machine, path, place.main_root, place.remote, place.root_commit, project)
    if _select(db, "machine = ? AND path = ?", place.machine, path) == [known]:
        return
    db.execute("INSERT OR REPLACE INTO remote_locations VALUES (?, ?, ?, ?, ?, ?)", known)
    db.execute(
        """DELETE FROM remote_locations WHERE rowid IN
        (SELECT rowid FROM remote_locations WHERE project = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)
        """,
        (project, KEPT),
    )
    if is_address(place.remote):  # this outlasts the path, which a CI runner gives to the next job
        db.execute(
            """INSERT INTO remotes SELECT ?1, ?2
            WHERE NOT EXISTS (SELECT 1 FROM remotes WHERE remote = ?1)""",
            (place.remote, project),
        )


def has_any(db: Db, project: int) -> bool:
    """Tells whether a project has a folder on another machine."""
    return bool(_select(db, "? IN (seq, merged_into) LIMIT 1", project))


def is_address(remote: str | None) -> bool:
    """Tells whether a remote means the same on every machine, which a path does not."""
    return remote is not None and remote[:1] not in "/.~"


def _select(db: Db, where: str, *parameters: Value) -> list[Known]:
    query = f"""SELECT machine, path, root, remote, root_commit, coalesce(merged_into, seq)
        FROM remote_locations JOIN projects ON seq = project WHERE {where}"""
    return [Known(*row) for row in db.execute(query, parameters)]
