"""Merges the text index and gives free pages back, in steps that keep no writer waiting long."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import apsw
import msgspec

from memwell_daemon.store.database import Database, Db

INDEX_PAGES, FREE_PAGES = 64, 256  # in one step


class Compacted(msgspec.Struct):
    bytes_before: int
    bytes_after: int


def compact(database: Database, path: Path, should_stop: Callable[[], bool]) -> Compacted:
    before = database.read(_size).result()
    for step in (_merge_index, _free_pages):
        while not should_stop() and database.write(step).result():
            pass
    # The file shrinks only once the log is copied into it. This kind of copy blocks nobody.
    with closing(Db(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
        db.pragma("fullfsync", True)
        db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        return Compacted(before, _size(db))


def _size(db: Db) -> int:
    return int(db.pragma("page_count") * db.pragma("page_size"))


def _merge_index(db: Db) -> bool:
    """A negative count merges every segment. FTS5 makes under two changes once it is done."""
    before = db.total_changes()
    db.execute("INSERT INTO terms (terms, rank) VALUES ('merge', ?)", (-INDEX_PAGES,))
    return db.total_changes() - before >= 2


def _free_pages(db: Db) -> bool:
    before = db.pragma("freelist_count")
    db.execute(f"PRAGMA incremental_vacuum({FREE_PAGES})").fetchall()
    return bool(0 < db.pragma("freelist_count") < before)
