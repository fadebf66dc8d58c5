"""The home's backups: taking one, the daily rotation, and finding one that is good."""

import os
import shutil
import time
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import apsw
import msgspec

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon.core import files
from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Backup
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store import changes, snapshots
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import iso, now_ms

DAILY, REPLACED, DAMAGED = "daily", "replaced", "damaged"
DAMAGE = "damaged_database"  # the error's code
DAY_S = 86_400
LOOK_EVERY_S = 600
FIRST_AFTER_MS = 3_600_000  # a store that was only tried out leaves no copies behind


class BackupFile(msgspec.Struct):
    path: str
    taken_at: str
    bytes: int
    memories: int | None  # None where it cannot be read


class Daily(Worker):
    """At most one a day, and none while nothing changes. The oldest go only after a good one."""

    job, delay_s, is_low_priority = "The daily backup", TICK_S, True
    period_s = retry_s = LOOK_EVERY_S

    def __init__(self, home: Home, settings: Backup) -> None:
        super().__init__()
        self._home = home
        self._keep = settings.keep

    def work(self) -> None:
        if self._keep:
            self.take_if_due()

    def explain(self, error: Exception) -> Notice:
        if not isinstance(error, MemwellError | OSError | apsw.Error):
            return super().explain(error)
        return Notice("backup_failed", f"{self.job} failed ({error}). Run `memctl doctor`.")

    def take_if_due(self) -> None:
        if self._is_due():
            take(self._home, new := snapshots.stamped(folder(self._home), DAILY))
            for old in kept(self._home, f"{DAILY}-")[self._keep :]:
                # If the database was lost and begun afresh, the earlier one lives on only there.
                if _store_in(old) in (_store_in(new), None):
                    old.unlink()

    def _is_due(self) -> bool:
        last = next(iter(kept(self._home, f"{DAILY}-")), None)
        if last and abs(time.time() - last.stat().st_mtime) < DAY_S:
            return False
        with closing(snapshots.open_to_read(self._home.database)) as db:
            first = db.execute(
                f"SELECT clock >> {changes.COUNTER_BITS} FROM changes ORDER BY seq LIMIT 1"
            ).get
            if first is None or abs(now_ms() - first) < FIRST_AFTER_MS:
                return False
            now = _position(db)
        if last:
            with suppress(apsw.Error), closing(snapshots.open_to_read(last)) as db:
                return _position(db) != now
        return True


def sweep_leftovers(home: Home) -> None:
    """Deletes the unfinished files that killed processes have left in the home."""
    for folder in (home.folder, *home.folder.glob("*/"), *home.patrol.glob("*/")):
        files.sweep(folder)


def clear_leftovers(home: Home) -> None:
    """Clears up after a killed backup, export or restore. Hold the lock, and call it first."""
    sweep_leftovers(home)
    # A restore gives the live file a second name, and moves its log there, before replacing it.
    for label in (REPLACED, DAMAGED):
        for aside in folder(home).glob(f"{label}-*.db"):
            if home.database.exists() and aside.samefile(home.database):
                with suppress(FileNotFoundError):
                    shutil.move(f"{aside}-wal", f"{home.database}-wal")
                aside.unlink()


def folder(home: Home) -> Path:
    return home.folder / snapshots.FOLDER


def kept(home: Home, label: str = "") -> list[Path]:
    """Lists the backups, newest first. A damaged database that was set aside is not one."""
    found = {}
    for path in folder(home).glob(f"{label}*.db"):
        with suppress(OSError):  # rotated just now
            found[path] = path.stat().st_mtime
    backups = (path for path in found if not path.name.startswith(DAMAGED))
    return sorted(backups, key=found.__getitem__, reverse=True)


def taken(home: Home) -> list[Path]:
    """Lists those taken as backups, without the databases that a restore has replaced."""
    return [path for path in kept(home) if not path.name.startswith(REPLACED)]


def described(path: Path) -> BackupFile:
    """Reads a backup's date, size and number of memories."""
    found, memories = path.stat(), None
    with suppress(apsw.Error), closing(snapshots.open_to_read(path)) as db:
        memories = count_memories(db)
    return BackupFile(str(path), iso(found.st_mtime_ns // 10**6), found.st_size, memories)


def count_memories(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM revisions WHERE number = 1").get)


def take(home: Home, target: Path) -> BackupFile:
    """Backs the home's database up to `target`."""
    try:
        _date_before_now(kept(home))
        with closing(snapshots.open_to_read(home.database)) as db:
            snapshots.write(db, target)
    except (OSError, apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
        # SQLite's words for a failed step of a backup are "not an error".
        cause = getattr(error, "strerror", None) or "the disk is full, or failing"
        message = f"{target} cannot be written: {cause}."
        raise MemwellError("storage", message, "Check the path and the free space.") from None
    return described(target)


def newest_good(home: Home) -> Path | None:
    return next((path for path in taken(home) if _is_good(path, path.stat().st_mtime_ns)), None)


def way_back(home: Home) -> str:
    """Says what to do about a database that is damaged or gone."""
    if good := newest_good(home):
        source = (
            f"The newest good backup is {good}, of {described(good).taken_at[:16]} UTC. "
            "`memctl restore --latest` puts it in place"
        )
    else:
        source = f"{folder(home)} holds no good backup. `memctl restore FILE` takes another"
    aside = " Either sets the damaged file aside." if home.database.exists() else ""
    return f"{source}, and `memctl restore --empty` starts afresh.{aside}"


def with_way_back(home: Home, error: MemwellError) -> MemwellError:
    """Gives the error with a hint that says how to restore."""
    return MemwellError(error.code, error.message, way_back(home))


def _date_before_now(newest_first: list[Path]) -> None:
    """Once the clock has gone back, these would pass for newer than every backup to come."""
    now = time.time()
    for place, path in enumerate(newest_first, start=1):
        with suppress(OSError):
            if path.stat().st_mtime > now:
                os.utime(path, (then := now - place, then))


@lru_cache(maxsize=32)
def _is_good(path: Path, changed_at: int) -> bool:
    if not snapshots.is_memwells(path):
        return False
    with closing(snapshots.open_to_read(path)) as db:
        return not snapshots.faults(db)


def _store_in(path: Path) -> str | None:
    with suppress(apsw.Error), closing(snapshots.open_to_read(path)) as db:
        return _position(db)[0]
    return None


def _position(db: Db) -> tuple[str, int]:
    """A store's id changes with a copy or a restore. Its person stays: in format 1, its id."""
    lineage = "person" if db.pragma("user_version") > 1 else "id"
    return db.execute(f"SELECT {lineage} FROM store").get, changes.last_seq(db)
