"""Any SQLite database whose table of memories can be recognised, or that the user has mapped."""

from collections.abc import Iterator
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.importers.formats import contents, conversion
from memwell_daemon.importers.rows import Read, Rejected, Row, Skipped, Source
from memwell_daemon.store import foreign
from memwell_daemon.store import foreign as table
from memwell_daemon.store.database import Db
from memwell_daemon.store.migrations import APPLICATION_ID
from memwell_daemon.text.times import iso

NAME = "sqlite"
TIMES = {"observed_at": "created_at", "expires_at": "expires_at"}


def recognises(path: Path) -> bool:
    return contents.is_sqlite(path)


def rows(source: Source) -> Iterator[Read]:
    with foreign.reading(source.path) as db:
        _refuse_what_has_a_better_way(db, source)
        yield from _rows(db, source)


def _refuse_what_has_a_better_way(db: Db, source: Source) -> None:
    if db.pragma("application_id") == APPLICATION_ID:
        what, hint = "a Memwell database", "Use `memctl restore`, or import an export of it."
    elif foreign.columns(db, "spaces") and foreign.columns(db, "memories") and not source.schema:
        what, hint = "Simple Memory's database", "Import what `memoryctl export` writes."
    else:
        return
    raise MemwellError("invalid_argument", f"{source.path.name} is {what}.", hint, "path")


def _rows(db: Db, source: Source) -> Iterator[Read]:
    mapped = foreign.resolve(db, source.schema)
    count = db.execute(f"SELECT count(*) FROM {foreign.quoted(mapped.table)}").get
    has_members = table.has_several_users(db, mapped)
    for line, row in enumerate(table.select(db, mapped), 1):
        source.progress(line / count)
        if not (content := row.text("content")):
            yield Skipped(line, "empty")
        elif bad := [field for field in TIMES.values() if row.flag(field) and not row.time(field)]:
            message = f"{mapped.columns[bad[0]]} is not a time. Correct it, or leave it unmapped."
            yield Rejected(line, message, mapped.table)
        else:
            own_kind = [] if row.kind or row.text("kind") == table.ARCHIVED else [row.text("kind")]
            arguments = conversion.given(
                content=content,
                kind=row.kind,
                tags=conversion.tags(own_kind, row.tags),
                importance=row.importance,
                pinned=row.flag("pinned") or None,
                private_to=row.text("user") if has_members else None,
                metadata=conversion.given(group=row.text("group")),
                **{name: (ms := row.time(field)) and iso(ms) for name, field in TIMES.items()},
            )
            identity = f"{NAME}:{conversion.fingerprint(row.id, row.text('user'), content)}"
            yield Row(line, identity, arguments, mapped.table, is_archived=row.is_archived)
