"""The MCP reference server's knowledge graph: entities with observations, and relations."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.ingest.peers import reading
from memwell_daemon.ingest.rows import Read, Rejected, Row, Skipped, Source, Triple
from memwell_daemon.ingest.transcripts.records import Fields, Record, string

NAME = "server-memory"


def recognises(path: Path) -> bool:
    return any(_is_entity(each) or _is_relation(each) for each in reading.first_records(path))


def rows(source: Source) -> Iterator[Read]:
    for record in reading.records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif _is_entity(fields := record.fields):
            yield from _observations(record)
        elif _is_relation(fields):
            ends = fields.get("from"), fields["relationType"], fields.get("to")
            yield relation(NAME, record.line, *ends)
        elif fields.get("type") in ("entity", "relation"):
            hint = "An entity has name and entityType; a relation has from, to and relationType."
            yield Rejected(record.line, f"The {fields['type']} is incomplete. {hint}")
        else:
            yield Skipped(record.line, "neither an entity nor a relation")


def relation(tool: str, line: int, *parts: object) -> Row | Rejected:
    """A sentence, so that search finds it, and a fact that rests on that sentence."""
    subject, predicate, object = names = [_spoken(part) for part in parts]
    if not all(names):
        return Rejected(line, "The relation lacks an end or its type. Fill that in.")
    arguments = {"content": " ".join(names), "kind": "fact"}
    identity = f"{tool}:{reading.fingerprint(*names)}"
    return Row(line, identity, arguments, ties=[Triple(subject, predicate, object)])


def _observations(record: Record) -> Iterator[Row | Rejected]:
    name, type = _spoken(record.fields.get("name")), _spoken(record.fields["entityType"])
    listed = record.fields.get("observations") or []
    said = listed if isinstance(listed, list) else [listed]
    if not name or not all(isinstance(each, str) for each in said):
        yield Rejected(record.line, "An entity needs a name, and observations that are text.")
        return
    for observation in [string(each).strip() for each in said if each.strip()] or [type]:
        arguments = {"content": f"{name}: {observation}", "tags": reading.tags([type])}
        yield Row(record.line, f"{NAME}:{reading.fingerprint(name, observation)}", arguments)


def _is_entity(fields: Fields) -> bool:
    return "entityType" in fields and "content" not in fields


def _is_relation(fields: Fields) -> bool:
    return "relationType" in fields and "content" not in fields


def _spoken(name: object) -> str:
    """That server's prompt has models write Alice_Smith and works_at."""
    return reading.title(string(name).replace("_", " "))
