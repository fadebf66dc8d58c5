"""Simple Memory's export: spaces, memories with their history, and links."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memwell_daemon.importers.formats import contents, conversion, jsonl
from memwell_daemon.importers.readers.json_records import Fields, Record, mapping, mappings, string
from memwell_daemon.importers.rows import Edge, Read, Row, Skipped, Source
from memwell_daemon.text import project_names

NAME = "simple-memory"

_TIMES = {
    "valid_from": "validFrom",
    "valid_to": "validTo",
    "expires_at": "expiresAt",
    "review_at": "reviewAfter",
}


def recognises(path: Path) -> bool:
    is_export = contents.first_key(path) == "exportedAt" and b'"spaces"' in contents.opening(path)
    return is_export or any(map(_is_memory, contents.first_records(path)))


def rows(source: Source) -> Iterator[Read]:
    spaces: dict[str, Fields] = {}
    links: dict[str, list[Fields]] = {}  # by each of their ends
    for record in contents.records(source.path):
        fields = record.fields if isinstance(record, Record) else {}
        if "fromMemoryId" in fields and not fields.get("deletedAt"):
            for end in {string(fields["fromMemoryId"]), string(fields.get("toMemoryId"))}:
                links.setdefault(end, []).append(fields)
        elif _is_space(fields):
            spaces[string(fields.get("id"))] = fields
    for record in contents.records(source.path, source.progress):
        if not isinstance(record, Record):
            yield record
        elif _is_memory(fields := record.fields):
            space = spaces.get(id := string(fields["spaceId"]), {"id": id})
            yield from _revisions(record, space, links.get(string(fields.get("id")), []), source)
        elif "signal" in fields:
            yield Skipped(record.line, "feedback")
        elif "content" in fields or not (_is_space(fields) or "fromMemoryId" in fields):
            yield jsonl.loose_row(record)


def _revisions(
    record: Record, space: Fields, links: list[Fields], source: Source
) -> Iterator[Row | Skipped]:
    memory, id = record.fields, string(record.fields.get("id"))
    if memory.get("state") == "deleted" or space.get("deletedAt"):
        yield Skipped(record.line, "deleted there")
        return
    history = sorted(mappings(memory.get("history")), key=lambda r: string(r.get("recordedAt")))
    current = mapping(memory["revision"])
    history = [*(revision for revision in history if _stamp(revision) != _stamp(current)), current]
    key = string(memory.get("logicalKey"))
    name = project_names.from_folder_name(string(space.get("name")) or space["id"])
    is_default = space["id"] == "default"
    if not key or len(key) > conversion.MAX_NAME:
        key = conversion.key(NAME, id)
    elif source.project and not is_default:  # two spaces may use one key
        key = conversion.key(name, key)
    shared = conversion.given(key=key, project=None if source.project or is_default else name)
    for number, revision in enumerate(history, 1):
        identity = _identity(id) if number == 1 else f"{_identity(id)}:{number}"
        row = Row(record.line, identity, _arguments(revision) | shared)
        if number == len(history):
            ties = [_edge(link) for link in links]
            row = row._replace(ties=ties, is_archived=memory.get("state") == "archived")
        yield row


def _arguments(revision: Fields) -> dict[str, Any]:
    """Each revision there replaces the last, so what it leaves out is cleared."""
    salience, content = revision.get("salience"), revision.get("content")
    is_share = isinstance(salience, int | float) and 0 <= salience <= 1
    sources = [each.get("uri") or each.get("label") for each in mappings(revision.get("sources"))]
    return {
        "content": content,
        "title": conversion.title(revision.get("title")),
        "tags": [],
        "sources": conversion.strings(sources)[:64],
        "metadata": mapping(revision.get("metadata")),
        "importance": 1 + round(revision["salience"] * 4) if is_share else None,
        "confidence": revision.get("confidence"),
        "observed_at": revision.get("observedAt") or revision.get("recordedAt"),
        **{ours: revision.get(theirs) or "never" for ours, theirs in _TIMES.items()},
        **conversion.labels(revision.get("kind"), revision.get("tags")),
    }


def _stamp(revision: Fields) -> tuple[object, object]:
    return revision.get("id"), revision.get("recordedAt")


def _edge(link: Fields) -> Edge:
    source, target = (_identity(string(link.get(end))) for end in ("fromMemoryId", "toMemoryId"))
    return Edge(source, string(link.get("relation")), target)


def _identity(memory: str) -> str:
    return f"{NAME}:{memory}"


def _is_memory(fields: Fields) -> bool:
    return {"spaceId", "revision"} <= fields.keys()


def _is_space(fields: Fields) -> bool:
    return "name" in fields and "spaceId" not in fields
