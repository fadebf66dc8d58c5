"""Whether the files that the daemon has open are still those of its home.

An open file can be written after it is deleted or replaced, but nobody will ever read that.
"""

import logging
import os
from pathlib import Path

import apsw

from memwell.errors import MemwellError
from memwell_daemon.store import snapshots

RESCUED = "rescued"

log = logging.getLogger(__name__)


class Placement:
    def __init__(self, database: Path) -> None:
        self._database = database
        names = [f"{database}{suffix}" for suffix in ("", "-wal", "-shm")]
        self._opened = {name: os.stat(name) for name in names}

    def displaced(self) -> str | None:
        """Names an open file that has been deleted or replaced, if there is one."""
        return next((name for name in self._opened if not self._is_in_place(name)), None)

    def require(self) -> None:
        """Refuses to go on once a file is displaced."""
        if name := self.displaced():
            message = f"{name} was deleted or replaced while the daemon had it open."
            hint = "Nothing was stored. The daemon saves what it holds, and stops; then try again."
            raise MemwellError("storage", message, hint)

    def rescue(self, db: apsw.Connection) -> None:
        """Saves what only the open files hold. It empties the log, which fits no other file."""
        log.error("%s was deleted or replaced", self.displaced())
        try:
            if not self._is_in_place(str(self._database)):
                folder = self._database.with_name(snapshots.FOLDER)
                snapshots.write(db, copy := snapshots.stamped(folder, RESCUED))
                log.warning("what the database held is in %s", copy)
        finally:
            db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def _is_in_place(self, name: str) -> bool:
        try:
            return os.path.samestat(self._opened[name], os.stat(name))
        except FileNotFoundError:
            return False
        except OSError:  # out of reach, which does not stop writing
            return True
