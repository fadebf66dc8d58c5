"""Putting a backup in the live database's place. This runs in `memwelld`'s offline mode."""

import os
import shutil
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw
import msgspec

from memwell import connection
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon.auth import tokens
from memwell_daemon.backup import backups
from memwell_daemon.core import files
from memwell_daemon.ledger import rebuild
from memwell_daemon.runtime.lock import Lock
from memwell_daemon.store import migrations, snapshots


class Restored(msgspec.Struct):
    source: str | None
    memories: int
    replaced: str | None  # where the database that was in use is now
    was_damaged: bool
    was_running: bool


def restore(home: Home, source: Path | None) -> Restored:
    """Puts a backup, or else an empty store, in place. Nothing stops until the copy proves good."""
    home.create()
    with files.workroom(home.folder) as folder:
        memories = _prepare(source, copy := Path(folder, home.database.name))
        # Clients that find the daemon gone wait here, and then start one on the restored file.
        with connection.start_lock(home, time.monotonic() + connection.START_TIMEOUT_S):
            was_running = connection.stop_daemon(home)
            Lock(home.lock)
            backups.clear_leftovers(home)
            was_damaged = _is_damaged(home.database)
            tokens.carry_over(home.database, copy)
            replaced = _set_aside(home, was_damaged)
            # Their keys mean other passages in the restored file.
            copy.replace(home.database)
            snapshots.sync_folder(home.folder)
    named = [str(path) if path else None for path in (source, replaced)]
    return Restored(named[0], memories, named[1], was_damaged, was_running)


def _prepare(source: Path | None, copy: Path) -> int:
    try:
        if source:
            _copy(source, copy)
        with closing(apsw.Connection(str(copy))) as db:
            db.pragma("auto_vacuum", "incremental")
            if found := snapshots.faults(db, thorough=True):
                raise apsw.CorruptError(found[0])
            migrations.migrate(db)
            # The store that it was taken from may live on, here or on another machine.
            rebuild.take_new_id(db)
            return backups.count_memories(db)
    except (apsw.CorruptError, apsw.SQLError) as error:
        raise _refused(f"{source} is damaged: {error}.", "Choose another backup.") from None
    except (apsw.Error, OSError) as error:
        raise _refused(f"{source} cannot be copied: {error}.", "Check the disk.") from None


def _copy(source: Path, copy: Path) -> None:
    if not source.is_file() or not os.access(source, os.R_OK):
        raise _refused(f"{source} is not a file that can be read.", "Check the path.")
    with closing(snapshots.open_to_read(source)) as db:
        try:
            is_ours = db.pragma("application_id") == migrations.APPLICATION_ID
        except apsw.NotADBError:
            is_ours = False
        if not is_ours:
            hint = "For an export, or another tool's file, use `memctl import`."
            raise _refused(f"{source} is not a backup of Memwell's, or its start is lost.", hint)
        migrations.check(db)
        snapshots.write(db, copy)


def _is_damaged(path: Path) -> bool:
    try:
        snapshots.refuse_if_lost(path)
        with closing(snapshots.open_to_read(path)) as db:
            return bool(snapshots.faults(db))
    except apsw.Error:
        return path.exists()


def _set_aside(home: Home, is_damaged: bool) -> Path | None:
    """With its log. The old name stays until the new file takes it, so a crash loses neither."""
    live = home.database
    if not is_damaged and live.exists():
        with suppress(apsw.Error), closing(apsw.Connection(str(live))) as db:
            db.pragma("journal_mode", "delete")
    label = backups.DAMAGED if is_damaged else backups.REPLACED
    aside = snapshots.stamped(backups.folder(home), label)
    aside.parent.mkdir(mode=0o700, exist_ok=True)
    if live.exists():
        try:
            os.link(live, aside)
        except OSError:  # a file system without links, or a folder on another disk
            shutil.copy(live, aside)
    with suppress(FileNotFoundError):
        shutil.move(f"{live}-wal", f"{aside}-wal")
    Path(f"{live}-shm").unlink(missing_ok=True)
    snapshots.sync_folder(aside.parent)
    return aside if aside.exists() else None


def _refused(message: str, hint: str) -> MemwellError:
    return MemwellError("bad_backup", message, f"{hint} Nothing was changed.")
