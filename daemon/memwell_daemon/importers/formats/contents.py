"""What a file holds: its opening, and its records, in JSON of any size or in SQLite."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

import apsw

from memwell_daemon.importers.readers.json_records import (
    Fields,
    Record,
    decode,
    json_lines,
    objects,
)
from memwell_daemon.importers.readers.lines import file_chunks
from memwell_daemon.importers.rows import Progress, Rejected, Skipped
from memwell_daemon.store import foreign
from memwell_daemon.store.foreign import quoted

RECORDS_TO_TRY = 20

_SQLITE_MAGIC = b"SQLite format 3\0"
_FIRST_KEY = re.compile(rb'\s*\{\s*"([^"]{0,100})"')
_PREAMBLE = re.compile(rb"\A(?:(?:```|//|#)[^\r\n{]*[\r\n]+){1,3}(?=\{\s*\"|\[\s*[{\"])")
_ROW_KEYS = {"content", "memory", "type"}


@lru_cache(maxsize=1)
def opening(path: Path) -> bytes:
    """Returns a file's first chunk, without the fence or comment that may come before
    pasted JSON.
    """
    head = next(file_chunks(path), b"").lstrip() if path.is_file() else b""
    return _PREAMBLE.sub(b"", head)


def first_key(path: Path) -> str:
    """Returns the first key of a file that is a JSON object."""
    found = _FIRST_KEY.match(opening(path))
    return found[1].decode(errors="replace") if found else ""


def records(path: Path, progress: Progress | None = None) -> Iterator[Record | Rejected]:
    """Yields the objects of JSON Lines, of an array, or of the arrays in one outer object."""
    head = opening(path)
    first = decode(next(iter(head.splitlines()), b""))
    if isinstance(first, dict) and first.keys() & _ROW_KEYS:
        found = json_lines(path, progress)
    else:
        found = objects(file_chunks(path, progress), depth=1 if head.startswith(b"[") else 2)
    return _or_rejected(found)


def outermost(path: Path, progress: Progress | None = None) -> Iterator[Record | Rejected]:
    """Yields the objects of JSON Lines or of an array, or the one object that a file is."""
    if isinstance(decode(next(iter(opening(path).splitlines()), b"")), dict):
        return _or_rejected(json_lines(path, progress))
    return _or_rejected(objects(file_chunks(path, progress), depth=1))


def _or_rejected(found: Iterator[Record | Skipped]) -> Iterator[Record | Rejected]:
    for record in found:
        if isinstance(record, Record):
            yield record
        else:
            yield Rejected(record.line, f"This is {record.reason}. Export the file again.")


@lru_cache(maxsize=1)
def first_records(path: Path) -> list[Fields]:
    if not opening(path).startswith((b"{", b"[")):
        return []
    some = islice(records(path), RECORDS_TO_TRY)
    return [record.fields for record in some if isinstance(record, Record)]


def is_sqlite(path: Path) -> bool:
    return opening(path).startswith(_SQLITE_MAGIC)


def has_columns(path: Path, table: str, *wanted: str) -> bool:
    if not is_sqlite(path):
        return False
    with foreign.reading(path) as db:
        return set(wanted) <= set(foreign.columns(db, table))


def table_rows(db: apsw.Connection, table: str, progress: Progress) -> Iterator[Record]:
    """Yields a table's rows, with whatever columns this version of the tool has.

    A record's line is its rowid.
    """
    if not (names := foreign.columns(db, table)):
        return
    count = db.execute(f"SELECT count(*) FROM {table}").get
    # Read as bytes, since JavaScript stores text that is not valid UTF-8.
    value = "iif(typeof({0}) = 'text', CAST({0} AS BLOB), iif(typeof({0}) = 'blob', NULL, {0}))"
    listed = ", ".join(value.format(quoted(name)) for name in names)
    rows = db.execute(f"SELECT rowid, {listed} FROM {table} ORDER BY rowid")
    for position, (rowid, *values) in enumerate(rows, 1):
        texts = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in values)
        yield Record(rowid, position, dict(zip(names, texts, strict=True)))
        progress(position / count)
