"""The MCP reference server's knowledge graph: entities with observations, and relations."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers.formats import columns, contents, conversion, jsonl
from memwell_daemon.importers.readers.json_records import Fields, Record, string
from memwell_daemon.importers.rows import Read, Rejected, Row, Skipped, Source
from memwell_daemon.text.times import iso

NAME = "server-memory"


def recognises(path: Path) -> bool:
    return any(_is_entity(each) or _is_relation(each) for each in contents.first_records(path))


def rows(source: Source) -> Iterator[Read]:
    for record in contents.records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif _is_entity(fields := record.fields):
            yield from _observations(record)
        elif _is_relation(fields):
            ends = fields.get("from"), fields["relationType"], fields.get("to")
            yield conversion.relation(NAME, record.line, *ends)
        elif fields.get("type") in ("entity", "relation"):
            hint = "An entity has name and entityType; a relation has from, to and relationType."
            yield Rejected(record.line, f"The {fields['type']} is incomplete. {hint}")
        elif jsonl.has_text(fields):
            yield jsonl.loose_row(record)
        else:
            yield Skipped(record.line, "neither an entity nor a relation")


def _observations(record: Record) -> Iterator[Row | Rejected]:
    name, type = (
        conversion.spoken(record.fields.get("name")),
        conversion.spoken(record.fields["entityType"]),
    )
    listed = record.fields.get("observations") or []
    said = listed if isinstance(listed, list) else [listed]
    if not name or not all(isinstance(each, str) for each in said):
        yield Rejected(record.line, "An entity needs a name, and observations that are text.")
        return
    at = columns.written_at(record.fields)  # some of its forks date their entities
    for observation in [string(each).strip() for each in said if each.strip()] or [type]:
        arguments = {"content": f"{name}: {observation}", "tags": conversion.tags([type])}
        arguments = conversion.as_knowledge(
            arguments | conversion.given(observed_at=at and iso(at))
        )
        yield Row(record.line, f"{NAME}:{conversion.fingerprint(name, observation)}", arguments)


def _is_entity(fields: Fields) -> bool:
    return "entityType" in fields and "content" not in fields


def _is_relation(fields: Fields) -> bool:
    return "relationType" in fields and "content" not in fields
