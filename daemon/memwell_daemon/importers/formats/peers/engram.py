"""engram: what `engram export` writes, or its database."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers.formats import contents, conversion, jsonl
from memwell_daemon.importers.readers.json_records import Fields, Record, moment, string
from memwell_daemon.importers.rows import Read, Row, Skipped, Source
from memwell_daemon.store import foreign
from memwell_daemon.text import project_names

NAME = "engram"
DATABASE = "engram.db"

_TABLES = ("sessions", "observations", "user_prompts")
_OBSERVATION = ("session_id", "type", "title", "content", "scope")
_SESSION = ("project", "directory", "started_at")


def recognises(path: Path) -> bool:
    return contents.has_columns(_database(path), "observations", *_OBSERVATION[:4]) or any(
        fields.keys() >= set(_OBSERVATION) or fields.keys() >= set(_SESSION)
        for fields in contents.first_records(path)
    )


def rows(source: Source) -> Iterator[Read]:
    for record in _records(source):
        if not isinstance(record, Record):
            yield record
        elif record.fields.get("deleted_at"):
            yield Skipped(record.line, "deleted there")
        elif {"type", "content"} <= record.fields.keys():
            yield _row(record.line, record.fields, source)
        elif {"session_id", "content"} <= record.fields.keys():
            yield Skipped(record.line, conversion.A_PROMPT)
        elif summary := string(record.fields.get("summary")).strip():
            ended = record.fields.get("ended_at") or record.fields.get("started_at")
            said = {"content": summary, "type": "session_summary", "created_at": ended}
            yield _row(record.line, record.fields | said, source)
        elif "started_at" in record.fields:
            yield Skipped(record.line, conversion.A_SESSION)
        else:
            yield jsonl.loose_row(record)


def _records(source: Source) -> Iterator[Record | Read]:
    if not contents.is_sqlite(path := _database(source.path)):
        yield from contents.records(path, source.progress)
        return
    with foreign.reading(path) as db:
        for table in _TABLES:
            yield from contents.table_rows(db, table, source.progress)


def _database(path: Path) -> Path:
    return path / DATABASE if path.is_dir() else path


def _row(line: int, fields: Fields, source: Source) -> Row | Skipped:
    """Under a key, so that a later export revises what engram has since rewritten."""
    if not (content := string(fields["content"]).strip() or string(fields.get("title")).strip()):
        return Skipped(line, "empty")
    project, id = string(fields.get("project")), string(fields.get("sync_id"))
    written = fields.get("updated_at") or fields.get("created_at")
    at = moment(written)  # in UTC, though it names no zone
    arguments = conversion.given(
        content=content,
        title=conversion.title(fields.get("title")),
        key=id and conversion.key(NAME, id),
        project=None if source.project else project and project_names.from_folder_name(project),
        personal=fields.get("scope") == "personal" or None,
        observed_at=at.isoformat() if at else written,
        metadata=conversion.given(topic=string(fields.get("topic_key"))),
        **conversion.labels(fields.get("type")),
    )
    identity = f"{NAME}:{id}:{conversion.fingerprint(fields.get('title'), content)}"
    return Row(line, identity, conversion.as_knowledge(arguments))
