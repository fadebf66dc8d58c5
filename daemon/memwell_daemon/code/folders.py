"""From a caller to a folder on this machine, and from there only to what lies inside it."""

import errno
import os
import posixpath
import stat
from pathlib import Path

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.caller import Caller
from memwell_daemon.projects import locations, projects
from memwell_daemon.store.database import Db


def folder_of(db: Db, caller: Caller, project: int | None = None) -> Path | None:
    """Finds where `caller` sees a project's files: its own worktree, or else the main checkout.

    Whatever the daemon reads, watches or runs for a caller lies in a folder that this gave.
    Without `project`, it is about the one that the caller works in, which may not exist yet.
    A remote caller has none, but for the user in the viewer.
    """
    if caller.identity.is_remote and not caller.identity.is_user:
        return None
    if project is None and caller.project:
        named = projects.find(db, caller.project)
        return folder_of(db, caller, named.seq) if named else None
    if caller.place and works_in(db, caller, project):
        roots = [caller.place.root]
    else:
        roots = locations.readable_roots(db, project) if project else []
    return next((Path(root) for root in roots if os.path.isdir(root)), None)


def works_in(db: Db, caller: Caller, project: int | None) -> bool:
    """Tells whether the caller has a worktree of its own in a project."""
    if not caller.place:
        return False
    own = locations.match(db, caller.place) if project else None
    return project == (own.seq if own else None) and locations.may_read(db, caller.place)


def relative(root: Path | None, path: str) -> str | None:
    """Returns `path` as the project stores it, with links followed. None if it leads outside."""
    if "\0" in path:
        return None
    if root is None:
        normal = posixpath.normpath(path)
        return None if normal.partition("/")[0] == ".." else normal
    real = Path(os.path.realpath(root / path))
    return str(real.relative_to(root)) if real.is_relative_to(root) else None


def outside(field: str, path: str) -> MemwellError:
    hint = "Name files of the project, from its root; other paths can go in the text."
    return invalid(field, f"names {path[:200]!r}, which is outside the project", hint)


def read_head(path: Path, limit: int) -> bytes:
    """Reads the start of a regular file. It follows no link, and waits for no pipe or device."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        if not stat.S_ISREG((found := os.fstat(descriptor)).st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        return os.read(descriptor, min(found.st_size, limit))
    finally:
        os.close(descriptor)
