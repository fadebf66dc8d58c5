"""One JSON document of memories: an array of rows or of texts, or an object that holds rows."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from memwell_daemon.importers.formats import contents, jsonl
from memwell_daemon.importers.readers.json_records import Record, decode, objects
from memwell_daemon.importers.readers.lines import CHUNK_BYTES, MAX_RECORD_BYTES, file_chunks
from memwell_daemon.importers.rows import Progress, Read, Rejected, Skipped, Source

NAME = "json"
LINES_TO_TRY = 50

_OF_TEXTS = re.compile(rb'\[\s*"')
_HOLDS_ROWS = re.compile(rb'"\s*:\s*\[\s*\{')
_FENCE_OR_END = b"`\0\x1a \t\r\n"


def recognises(path: Path) -> bool:
    is_document = contents.opening(path).startswith((b"{", b"[")) and not _is_lines(path)
    return is_document and _has_rows(_records(path))


def rows(source: Source) -> Iterator[Read]:
    identities, is_wrapped = jsonl.Identities(), _depth(source.path) > 1
    for record in _records(source.path, source.progress):
        if isinstance(record, Skipped):
            yield Rejected(record.line, f"This is {record.reason}. Correct the JSON.")
        elif is_wrapped:
            yield jsonl.loose_row(record, identities)
        else:
            yield identities.row(record.line, jsonl.arguments_of(record.fields, is_foreign=True))


def _records(path: Path, progress: Progress | None = None) -> Iterator[Record | Skipped]:
    if has_texts(path):
        return items(path)
    return objects(file_chunks(path, progress), _depth(path))


def items(path: Path) -> Iterator[Record]:
    """Yields the items of an array, a bare text as an object's `content`."""
    data = b"".join(islice(file_chunks(path), MAX_RECORD_BYTES // CHUNK_BYTES))
    found = decode(data[data.find(b"[") :].rstrip(_FENCE_OR_END))
    return (
        Record(0, position, item if isinstance(item, dict) else {"content": item})
        for position, item in enumerate(found if isinstance(found, list) else [], 1)
    )


def has_texts(path: Path) -> bool:
    """Tells whether a file is an array with bare texts among its items."""
    head = contents.opening(path)
    whole = decode(head.rstrip(_FENCE_OR_END))
    is_mixed = isinstance(whole, list) and any(isinstance(item, str) for item in whole)
    return is_mixed or bool(_OF_TEXTS.match(head))


def _depth(path: Path) -> int:
    """Gives how many braces deep the rows lie, which is 2 in {"memories": [...]}.

    An outermost object with a `content` is a row itself.
    """
    if not (head := contents.opening(path)).startswith(b"{"):
        return 1
    if isinstance(first := next(objects([head], depth=1), None), Record):
        is_text = "text" in first.fields and not _HOLDS_ROWS.search(head)
        if is_text or "content" in first.fields:
            return 1
    return next((depth for depth in (2, 3) if _has_rows(objects([head], depth))), 2)


def _has_rows(records: Iterator[Record | Skipped]) -> bool:
    some = islice(records, contents.RECORDS_TO_TRY)
    return any(isinstance(record, Record) and jsonl.has_text(record.fields) for record in some)


def _is_lines(path: Path) -> bool:
    """Tells JSON Lines, some of which may be broken, from a document with a row on each line."""
    filled = filter(None, map(bytes.strip, contents.opening(path).splitlines()))
    lines = list(islice(filled, LINES_TO_TRY))
    if jsonl.is_row(lines[0]):
        return True
    if len(lines) == 2 and jsonl.is_row(lines[1]) and not lines[0].endswith(b"["):
        return True
    return any(jsonl.is_row(line) and after.startswith(b"{") for line, after in pairwise(lines))
