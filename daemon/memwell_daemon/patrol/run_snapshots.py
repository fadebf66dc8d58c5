"""The snapshots that are taken before a plan is applied. Only the latest few are kept."""

import shutil
from contextlib import closing
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.store import snapshots
from memwell_daemon.store.database import Db

KEPT = 3
FOLDER = "snapshots"


def take(source: Db, folder: Path, run: str) -> Path:
    """Writes a run's snapshot, deletes the oldest ones, and closes `source`."""
    target = folder / FOLDER / f"{run}.db"
    try:
        with closing(source):
            snapshots.write(source, target)
        earlier = set(target.parent.glob("*.db")) - {target}  # whatever their dates say
        taken = [*sorted(earlier, key=lambda path: path.stat().st_mtime_ns), target]
    except OSError as error:
        message = f"The snapshot {target} cannot be written: {error.strerror}."
        raise MemwellError("storage", message, "Make room; nothing has changed.") from None
    for old in taken[:-KEPT]:
        old.unlink(missing_ok=True)
    return target


def destroy(folder: Path) -> None:
    """Deletes all the snapshots. After an erasure, each of them holds what was erased."""
    for path in (folder / FOLDER).glob("*"):
        if path.is_dir():  # of one that is unfinished
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
