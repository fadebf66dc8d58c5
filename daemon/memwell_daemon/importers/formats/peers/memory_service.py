"""mcp-memory-service: its JSON export, or its SQLite database."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers.formats import contents, conversion, jsonl
from memwell_daemon.importers.readers.json_records import Record, mapping
from memwell_daemon.importers.rows import Read, Row, Skipped, Source
from memwell_daemon.store import foreign

NAME = "mcp-memory-service"

_HEADER = "export_metadata"


def recognises(path: Path) -> bool:
    return (
        contents.first_key(path) == _HEADER
        or any({"content", "content_hash"} <= each.keys() for each in contents.first_records(path))
        or contents.has_columns(path, "memories", "content", "content_hash")
    )


def rows(source: Source) -> Iterator[Read]:
    if contents.is_sqlite(source.path):
        with foreign.reading(source.path) as db:
            yield from map(_row, contents.table_rows(db, "memories", source.progress))
        return
    has_header = contents.first_key(source.path) == _HEADER
    for record in contents.records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif record.fields.keys() & {"content", "content_hash"}:
            yield _row(record)
        elif not (has_header and record.position == 1):
            yield jsonl.loose_row(record)


def _row(record: Record) -> Row | Skipped:
    fields = record.fields
    if fields.get("deleted_at"):
        return Skipped(record.line, "deleted there")
    arguments = conversion.given(
        content=fields.get("content"),
        observed_at=fields.get("created_at")
        or fields.get("created_at_iso")
        or fields.get("createdAt"),
        metadata=mapping(conversion.parsed(fields.get("metadata"))),
        **conversion.labels(fields.get("memory_type"), fields.get("tags")),
    )
    return Row(record.line, f"{NAME}:{conversion.fingerprint(fields.get('content'))}", arguments)
