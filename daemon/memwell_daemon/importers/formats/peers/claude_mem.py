"""claude-mem's database or JSON export: its observations and its summaries of sessions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memwell_daemon.importers.formats import contents, conversion, jsonl
from memwell_daemon.importers.readers.json_records import Fields, Record, string
from memwell_daemon.importers.rows import Read, Row, Skipped, Source
from memwell_daemon.store import foreign
from memwell_daemon.text import project_names

NAME = "claude-mem"
DATABASE = "claude-mem.db"
MAX_FILES = 64

_OWN_FIELDS = ("created_at_epoch", "started_at_epoch", "memory_session_id", "narrative")
_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")


def recognises(path: Path) -> bool:
    return contents.has_columns(_database(path), "observations", "project", "type") or any(
        "content" not in fields and not fields.keys().isdisjoint(_OWN_FIELDS)
        for fields in contents.first_records(path)
    )


def rows(source: Source) -> Iterator[Read]:
    if source.path.is_file() and not contents.is_sqlite(source.path):
        yield from _exported(source)
        return
    with foreign.reading(_database(source.path)) as db:
        for table, arguments in (("observations", _observation), ("session_summaries", _summary)):
            for record in contents.table_rows(db, table, source.progress):
                yield _row(record, table, arguments(record.fields), source)
        if foreign.columns(db, "user_prompts"):
            for _ in db.execute("SELECT 1 FROM user_prompts"):
                yield Skipped(0, conversion.A_PROMPT)


def _exported(source: Source) -> Iterator[Read]:
    """An export has the rows of the database's tables. Those of its sessions hold no memories."""
    for record in contents.records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif "prompt_text" in (fields := record.fields):
            yield Skipped(record.line, conversion.A_PROMPT)
        elif "type" in fields:
            yield _row(record, None, _observation(fields), source)
        elif not fields.keys().isdisjoint(_SUMMARY):
            yield _row(record, None, _summary(fields), source)
        elif "started_at_epoch" in fields:
            yield Skipped(record.line, conversion.A_SESSION)
        else:
            yield jsonl.loose_row(record)


def _database(path: Path) -> Path:
    return path / DATABASE if path.is_dir() else path


def _row(
    record: Record, table: str | None, arguments: dict[str, Any], source: Source
) -> Row | Skipped:
    fields = record.fields
    if fields.get("type") == "sensitive":
        return Skipped(record.line, "marked as sensitive")
    if not arguments["content"]:
        return Skipped(record.line, "empty")
    project = string(fields.get("project"))
    arguments["project"] = (
        None if source.project else project and project_names.from_folder_name(project)
    )
    arguments["observed_at"] = fields.get("created_at_epoch") or fields.get("created_at")
    identity = f"{NAME}:{conversion.fingerprint(arguments['observed_at'], arguments['content'])}"
    return Row(record.line, identity, conversion.as_knowledge(conversion.given(**arguments)), table)


def _observation(fields: Fields) -> dict[str, Any]:
    listed = conversion.parsed(fields.get("facts"))
    facts = [
        f"- {fact}" for fact in conversion.strings(listed if isinstance(listed, list) else [listed])
    ]
    story = string(fields.get("narrative")) or string(fields.get("text"))
    parts = [string(fields.get("subtitle")).strip(), story.strip(), "\n".join(facts)]
    return {
        "content": "\n\n".join(filter(None, parts)) or conversion.title(fields.get("title")),
        "title": conversion.title(fields.get("title")),
        "files": conversion.strings(fields.get("files_modified"))[:MAX_FILES],
        **conversion.labels(fields.get("type"), fields.get("concepts")),
    }


def _summary(fields: Fields) -> dict[str, Any]:
    said = {name: text for name in _SUMMARY if (text := string(fields.get(name)).strip())}
    lines = (f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in said.items())
    return {"content": "\n".join(lines), "kind": "note", "tags": ["session-summary"]}
