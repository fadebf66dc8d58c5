"""mem0: what `get_all` returns, saved as JSON, or the Markdown that its plugin exports."""

import re
from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers.formats import columns, contents, conversion, json_rows, jsonl
from memwell_daemon.importers.readers.json_records import (
    Fields,
    Record,
    identifier,
    mapping,
    string,
)
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import Progress, Read, Rejected, Row, Source

NAME = "mem0"
OWNERS = ("user_id", "agent_id", "run_id", "app_id")

_HEADER = re.compile(rb"(?m)^--- *[\r\n]+id:.*?[\r\n]+created_at:.*?[\r\n]+(type|categories):")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_FIELD = re.compile(r"(\w+):(.*)")


def recognises(path: Path) -> bool:
    return _is_markdown(path) or any(map(_is_memory, contents.first_records(path)))


def rows(source: Source) -> Iterator[Read]:
    for record in _records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif "relationship" in (fields := record.fields):
            target = fields.get("target") or fields.get("destination")
            ends = fields.get("source"), fields["relationship"], target
            yield conversion.relation(NAME, record.line, *ends)
        elif "memory" in columns.plainly_named(fields) or (
            "id" in fields and not jsonl.has_text(fields)
        ):
            yield _row(record)
        else:
            yield jsonl.loose_row(record)


def _records(path: Path, progress: Progress) -> Iterator[Record | Rejected]:
    if _is_markdown(path):
        return _blocks(path, progress)
    return json_rows.items(path) if json_rows.has_texts(path) else contents.records(path, progress)


def _row(record: Record) -> Row:
    """Under a key, so that a later export revises what mem0 has since rewritten."""
    fields = columns.plainly_named(record.fields)  # its JavaScript library writes createdAt
    id = identifier(fields.get("id"))
    metadata = mapping(fields.get("metadata"))
    arguments = conversion.given(
        content=fields.get("memory"),
        key=id and conversion.key(NAME, id),
        observed_at=fields.get("updated_at") or fields.get("created_at"),
        expires_at=_expiry(
            string(fields.get("expiration_date") or metadata.get("expiration_date"))
        ),
        files=conversion.strings(fields.get("files") or metadata.get("files")),
        metadata=metadata | conversion.given(**{owner: fields.get(owner) for owner in OWNERS}),
        **conversion.labels(fields.get("type") or metadata.get("type"), fields.get("categories")),
    )
    identity = f"{NAME}:{id}:{conversion.fingerprint(fields.get('memory'))}"
    return Row(record.line, identity, conversion.as_knowledge(arguments))


def _expiry(date: str) -> str:
    """A memory lasts through the day that it names."""
    return f"{date}T23:59:59Z" if _DAY.fullmatch(date) else date


def _is_memory(fields: Fields) -> bool:
    return isinstance(fields.get("memory"), str) and "content" not in fields


def _is_markdown(path: Path) -> bool:
    head = contents.opening(path)[:2000]
    return head.startswith((b"---", b"#")) and bool(_HEADER.search(head))


def _blocks(path: Path, progress: Progress) -> Iterator[Record]:
    """A block opens with `---` and then `id:`. Any other `---` after its header is text."""
    start, in_header = 0, False
    fields: Fields = {}
    text: list[str] = []
    for number, line in text_lines(path, progress):
        if line.startswith("id:") and not in_header and text and text[-1].strip() == "---":
            if start:
                yield Record(start, 0, fields | {"memory": "\n".join(text[:-1]).strip()})
            start, in_header, fields, text = number - 1, True, {}, []
        if not in_header:
            text.append(line.rstrip())
        elif field := _FIELD.fullmatch(line):
            fields[field[1]] = field[2].strip().strip('"')
        elif line.strip() == "---":
            in_header = False
    if start:
        yield Record(start, 0, fields | {"memory": "\n".join(text).strip()})
