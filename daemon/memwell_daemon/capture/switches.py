"""The projects in which the user has turned capture or injection off."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

from memwell_daemon.core.caller import Caller
from memwell_daemon.importers.batches import Batch
from memwell_daemon.projects import scope
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store.database import Db
from memwell_daemon.text import project_names

SWITCHED_OFF = "a turn or a note in a project of hooks.capture_except"


def is_listed(db: Db, listed: Sequence[str], caller: Caller) -> bool:
    """Tells whether `listed` has the project's name or folder, even before the project exists.

    The folders are this machine's. Another machine's hook goes by its own list.
    """
    if not listed:
        return False
    place, permits = caller.place, Permits(db, caller.identity)
    own = scope.name_to_write_to(db, caller)
    for entry in listed:
        if entry.startswith(("/", "~")):
            folder = os.path.realpath(os.path.expanduser(entry))
            paths = (place.root, place.git_dir or place.root) if place and not place.machine else ()
            if any(PurePosixPath(path).is_relative_to(folder) for path in paths):
                return True
        elif project_names.bare(own) == project_names.bare(
            getattr(permits.find(entry), "name", entry)
        ):
            return True
    return False


def drop_listed(db: Db, listed: Sequence[str], batch: Batch, files: set[str | None]) -> None:
    """Drops what is switched off, and adds its files to `files`: they must not count as read."""
    places = {item.place for item in batch.items} | {stint.place for stint in batch.stints}
    excluded = {place for place in places if is_listed(db, listed, Caller(place=place))}
    if dropped := [item for item in batch.items if item.place in excluded]:
        files.update(item.file for item in dropped)
        batch.items = [item for item in batch.items if item.place not in excluded]
        batch.skipped[SWITCHED_OFF] = len(dropped)
    batch.notes_read = [read for read in batch.notes_read if read.path not in files]
    batch.stints = [stint for stint in batch.stints if stint.place not in excluded]
    batch.marks = [mark for mark in batch.marks if mark.path not in files]
