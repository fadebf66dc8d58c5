"""mcp-memory-service: its JSON export, or its SQLite database."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.ingest.peers import reading
from memwell_daemon.ingest.rows import Read, Row, Skipped, Source
from memwell_daemon.ingest.transcripts.records import Record, mapping
from memwell_daemon.store.foreign import files as foreign

NAME = "mcp-memory-service"


def recognises(path: Path) -> bool:
    return (
        reading.first_key(path) == "export_metadata"
        or any({"content", "content_hash"} <= each.keys() for each in reading.first_records(path))
        or reading.has_columns(path, "memories", "content", "content_hash")
    )


def rows(source: Source) -> Iterator[Read]:
    if reading.is_sqlite(source.path):
        with foreign.reading(source.path) as db:
            yield from map(_row, reading.table_rows(db, "memories", source.progress))
        return
    for record in reading.records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif record.fields.keys() & {"content", "content_hash"}:
            yield _row(record)


def _row(record: Record) -> Row | Skipped:
    fields = record.fields
    if fields.get("deleted_at"):
        return Skipped(record.line, "deleted there")
    arguments = reading.stated(
        content=fields.get("content"),
        observed_at=fields.get("created_at") or fields.get("created_at_iso"),
        metadata=mapping(reading.parsed(fields.get("metadata"))),
        **reading.labels(fields.get("memory_type"), fields.get("tags")),
    )
    return Row(record.line, f"{NAME}:{reading.fingerprint(fields.get('content'))}", arguments)
