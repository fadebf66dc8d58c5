"""Which files a caller may name: any, if it is the user's own program, and else only the home's."""

import os
from pathlib import Path

from memwell.errors import MemwellError, invalid
from memwell_daemon.store import snapshots
from memwell_daemon.tools.call import Call

BACKUPS, EXPORTS = snapshots.FOLDER, "exports"


def to_read(call: Call, path: str) -> Path:
    return _named(call, path, EXPORTS)


def to_write(call: Call, path: str, folder: str) -> Path:
    target, home = Path(os.path.realpath(_named(call, path, folder))), call.services.home.folder
    if home in target.parents and target.relative_to(home).parts[0] not in (BACKUPS, EXPORTS):
        raise invalid("path", "is among the daemon's own files", f"Put it in {home / folder}.")
    if os.path.exists(target) and not (call.is_local and os.path.isfile(target)):
        raise MemwellError("conflict", f"{target} exists.", "Name a new file.", "path")
    return target


def _named(call: Call, path: str, folder: str) -> Path:
    own = Path(os.path.realpath(call.services.home.folder / folder))
    if "\0" in path or not path.strip():
        raise invalid("path", "is not a path", "Give the name of a file.")
    if call.is_local:
        if not path.startswith("/"):
            raise invalid("path", "is not an absolute path", "Give the file's whole path.")
        return Path(path)
    found = Path(os.path.realpath(own / path))
    if found.parent != own or os.path.isdir(found):
        message = f"Over MCP, `path` must name a file in {own}."
        raise MemwellError("forbidden", message, "The user can name any with `memctl`.", "path")
    return found
