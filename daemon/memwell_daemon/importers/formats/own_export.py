"""Memwell's own export. It holds records, not rows, so it is only recognised here."""

from collections.abc import Iterator
from pathlib import Path

from memwell.errors import invalid
from memwell_daemon.core.records import EXPORT_TITLE
from memwell_daemon.importers.formats import contents
from memwell_daemon.importers.readers.json_records import decode, mapping
from memwell_daemon.importers.rows import Read, Source

NAME = "memwell"
MARK = "memwell_export"

_MARKDOWN_TITLE = EXPORT_TITLE.encode()


def recognises(path: Path) -> bool:
    first = _first_line(path)
    return (
        first == _MARKDOWN_TITLE
        or MARK in mapping(decode(first))
        or contents.first_key(path) == MARK
    )


def rows(source: Source) -> Iterator[Read]:
    if _first_line(source.path) == _MARKDOWN_TITLE:
        hint = "Import a JSON Lines export, or pass `--format files` to store it as a document."
        raise invalid("path", "is a Markdown export, which is only for reading", hint)
    return iter(())


def _first_line(path: Path) -> bytes:
    return next(iter(contents.opening(path).splitlines()), b"").strip()
