"""Databases that cannot be imported as they are. Each is refused with the way that does work."""

from collections.abc import Iterator
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.ingest.peers import reading
from memwell_daemon.ingest.rows import Read, Source
from memwell_daemon.store.migrations import APPLICATION_ID

NAME = "sqlite"


def recognises(path: Path) -> bool:
    return reading.is_sqlite(path)


def rows(source: Source) -> Iterator[Read]:
    with reading.database(source.path) as db:
        if db.pragma("application_id") == APPLICATION_ID:
            what, hint = "a Memwell database", "Use `memctl restore`, or import an export of it."
        elif reading.columns(db, "spaces") and reading.columns(db, "memories"):
            what, hint = "Simple Memory's database", "Import what `memoryctl export` writes."
        else:
            what, hint = "a database of no known tool", "Save its memories as CSV, and import that."
    raise MemwellError("invalid_argument", f"{source.path.name} is {what}.", hint, "path")
