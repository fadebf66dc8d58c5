"""Memwell's own export. It holds records, not rows, so it is only recognised here."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.ingest.peers import reading
from memwell_daemon.ingest.rows import Read, Source
from memwell_daemon.ingest.transcripts.records import decode, mapping

NAME = "memwell"
MARK = "memwell_export"


def recognises(path: Path) -> bool:
    first = decode(next(iter(reading.opening(path).splitlines()), b""))
    return MARK in mapping(first) or reading.first_key(path) == MARK


def rows(source: Source) -> Iterator[Read]:
    return iter(())
