"""Finding what is erased in the home's backups and exports, and erasing it from the backups."""

import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import apsw
import msgspec

from memwell.paths import Home
from memwell_daemon import ledger
from memwell_daemon.backup import backups
from memwell_daemon.capture import copies
from memwell_daemon.core.access import OWNER
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store import changes, migrations, snapshots
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import EACH, Db, each

MOST_SOUGHT = 20  # ids in an export. With more, every export is taken to hold one.


class Skipped(msgspec.Struct):
    path: str
    why: str


def backups_holding(home: Home, subjects: Sequence[str]) -> Iterator[tuple[Path, str | None]]:
    """Yields each backup that has one of the subjects, and why it cannot be changed, if so."""
    for path in sorted(backups.folder(home).glob("*.db")):
        try:
            with closing(snapshots.open_to_read(path)) as db:
                if path.name.startswith(backups.DAMAGED):
                    yield path, "it is damaged"
                elif _held(db, subjects):
                    is_current = db.pragma("user_version") == len(migrations.STEPS)
                    yield path, None if is_current else "it is in another version's format"
        except apsw.Error:
            if path.exists():
                yield path, "it cannot be read"


def exports_holding(folder: Path, subjects: Sequence[str]) -> Iterator[Path]:
    for path in sorted(folder.glob("*")):
        with (
            suppress(OSError, ValueError),  # a folder, or an empty file
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            if len(subjects) > MOST_SOUGHT or any(text.find(s.encode()) >= 0 for s in subjects):
                yield path


def erase_from_backups(home: Home, graves: Sequence[Record]) -> tuple[list[str], list[Skipped]]:
    """Gives each backup the tombstones that it lacks. Returns those changed, and those skipped."""
    changed, skipped = [], []
    for path, why in list(backups_holding(home, [grave.subject for grave in graves])):
        try:
            if not why:
                _erase(path.resolve(), graves)
                changed.append(str(path))
        except (apsw.Error, OSError) as error:
            why = f"it cannot be rewritten: {error}"
        if why:
            skipped.append(Skipped(str(path), why))
    return changed, skipped


def _held(db: apsw.Connection, subjects: Sequence[str]) -> set[str]:
    tables = ["changes", "inbox"] if db.table_exists("main", "inbox") else ["changes"]
    query = "SELECT subject FROM {} WHERE action != 'erase' AND subject IN " + EACH
    return {id for table in tables for (id,) in db.execute(query.format(table), (each(subjects),))}


def _erase(path: Path, graves: Sequence[Record]) -> None:
    """Works on a copy, so that a failure leaves the backup whole. Its date stays, for rotation."""
    taken = path.stat()
    with snapshots.replacing(path) as aside, closing(Db(str(aside))) as db:
        with closing(snapshots.open_to_read(path)) as old, db.backup("main", old, "main") as backup:
            backup.step()
        db.pragma("journal_mode", "delete")
        db.pragma("secure_delete", True)
        with db:
            held = _held(db, [grave.subject for grave in graves])
            copies.clear_working_copies(db, copies.every_revision(db, held), Permits(db, OWNER))
            for grave in (grave for grave in graves if grave.subject in held):
                ledger.receive(db, msgspec.structs.replace(grave))
        if found := snapshots.faults(db):
            raise apsw.CorruptError(found[0])
        os.utime(aside, ns=(taken.st_atime_ns, taken.st_mtime_ns))
    for log in ("-wal", "-shm"):
        Path(f"{path}{log}").unlink(missing_ok=True)


def graves(db: Db) -> list[Record]:
    return changes.select(db, "action = 'erase' ORDER BY seq")
