"""Whole copies of a database. Everything here goes through SQLite, and so keeps its locks."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import apsw

from memwell.errors import MemwellError
from memwell_daemon.core import files
from memwell_daemon.store import migrations

FOLDER = "backups"
BUSY_TIMEOUT_MS = 10_000


def open_to_read(path: Path) -> apsw.Connection:
    if path.exists():
        refuse_if_lost(path)  # even a reader would delete its log
    db = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
    return db


def stamped(folder: Path, label: str, suffix: str = ".db") -> Path:
    """Makes a file's name that is not taken, and that sorts by time."""
    moment = datetime.now(UTC)
    path = folder / f"{label}-{moment:%Y%m%d-%H%M%S}{suffix}"
    return path.with_stem(f"{path.stem}.{moment:%f}") if path.exists() else path


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a private file beside `target`, which takes its place if the block ends well."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with files.workroom(target.parent) as room:
        descriptor = os.open(aside := room / "unfinished", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            yield aside
            files.sync(descriptor)
        finally:
            os.close(descriptor)
        os.replace(aside, target)
    sync_folder(target.parent)


def write(source: apsw.Connection, target: Path) -> None:
    """Copies one moment of `source`, whose writers carry on. `target` appears only if sound."""
    with replacing(target) as aside, closing(apsw.Connection(str(aside))) as copy:
        copy.pragma("synchronous", "off")
        copy.pragma("journal_mode", "off")
        with copy.backup("main", source, "main") as backup:
            backup.step()
        copy.pragma("journal_mode", "delete")  # one file, which opens on a read-only disk
        if found := faults(copy):
            raise apsw.CorruptError(found[0])
        copy.pragma("secure_delete", True)
        is_own = copy.pragma("application_id") == migrations.APPLICATION_ID
        if is_own and copy.table_exists("main", "scratch"):
            copy.execute("DELETE FROM scratch")


def before_migration(db: apsw.Connection, newest_format: int) -> None:
    """Backs up a database that is about to change its format, unless that has been done."""
    if 0 < db.pragma("user_version") < newest_format:
        folder, label = Path(db.filename).with_name(FOLDER), f"before-format-{newest_format}"
        # An upgrade that is cut short is tried again at each start, and must not fill the disk.
        if any(_has_same_history(path, db) for path in folder.glob(f"{label}-*.db")):
            return
        try:
            write(db, target := stamped(folder, label))
        except OSError as error:
            message = f"The backup before upgrading, {target}, cannot be written: {error.strerror}."
            raise MemwellError("storage", message, "Make room; nothing has changed.") from None


def faults(db: apsw.Connection, *, thorough: bool = False) -> list[str]:
    """Lists a database's damage. `thorough` also compares each index with its table."""
    try:
        rows = db.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(5)")
        found = [" ".join(fault.split()) for (fault,) in rows if fault != "ok"]
        return found + _garbled_records(db)
    except (apsw.CorruptError, apsw.NotADBError) as error:
        return [str(error)]


def refuse_if_lost(path: Path) -> None:
    """Raises CorruptError for a database that is missing or empty, if its log or a backup remains.

    SQLite would take it for a new one, and delete its log. A new home has nothing beside it.
    """
    if not (path.exists() and path.stat().st_size):
        remains = [*path.parent.glob(f"{path.name}-wal"), *path.with_name(FOLDER).glob("*.db")]
        if any(file.stat().st_size for file in remains):
            raise apsw.CorruptError(f"{path.name} is {'empty' if path.exists() else 'missing'}")


def is_memwells(path: Path) -> bool:
    try:
        with closing(open_to_read(path)) as db:
            return bool(db.pragma("application_id") == migrations.APPLICATION_ID)
    except apsw.Error:
        return False


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        files.sync(descriptor)
    finally:
        os.close(descriptor)


def _garbled_records(db: apsw.Connection) -> list[str]:
    """SQLite checks its own structures, and not what is stored in them."""
    is_own = db.pragma("application_id") == migrations.APPLICATION_ID
    query = "SELECT seq FROM changes WHERE data IS NOT NULL AND NOT json_valid(data) LIMIT 1"
    seq = db.execute(query).get if is_own else None
    return [] if seq is None else [f"record {seq} cannot be read"]


def _has_same_history(path: Path, db: apsw.Connection) -> bool:
    query = "SELECT id, clock, (SELECT max(seq) FROM changes) FROM store"
    with suppress(apsw.Error), closing(open_to_read(path)) as copy:
        return bool(copy.execute(query).get == db.execute(query).get)
    return False
