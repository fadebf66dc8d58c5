"""Clearing up after a backup, an export or a restore that was killed."""

import shutil
from contextlib import suppress

from memwell.paths import Home
from memwell_daemon.backup import backups
from memwell_daemon.core import files


def sweep(home: Home) -> None:
    for folder in (home.folder, *home.folder.glob("*/"), *home.patrol.glob("*/")):
        files.sweep(folder)


def clear(home: Home) -> None:
    """For the holder of the lock, before it opens the database."""
    sweep(home)
    # A restore gives the live file a second name, and moves its log there, before replacing it.
    for label in (backups.REPLACED, backups.DAMAGED):
        for aside in backups.folder(home).glob(f"{label}-*.db"):
            if home.database.exists() and aside.samefile(home.database):
                with suppress(FileNotFoundError):
                    shutil.move(f"{aside}-wal", f"{home.database}-wal")
                aside.unlink()
