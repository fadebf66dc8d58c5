"""Tells which client wrote a file, and hands it to that client's reader."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Protocol

from memwell.errors import invalid
from memwell_daemon.importers.readers.json_records import Fields, Record, json_lines, outer_strings
from memwell_daemon.importers.readers.lines import DamagedFile, file_chunks
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    cursor,
    exports,
    gemini,
)
from memwell_daemon.importers.transcripts.events import Event
from memwell_daemon.importers.transcripts.locations import User


class _Format(Protocol):
    CLIENT: str

    def wrote(self, fields: Fields) -> bool: ...

    def read(self, path: Path, progress: Progress | None) -> Iterator[Event]: ...


class _Log(_Format, Protocol):
    def find(self, user: User) -> Iterator[Path]: ...


_LOGS: tuple[_Log, ...] = (claude_code, codex, gemini, cursor)
_EXPORTS: tuple[_Format, ...] = (chatgpt, claude_ai)
_READERS = {format.CLIENT: format.read for format in _LOGS + _EXPORTS}
CLIENTS = tuple(_READERS)

# A log can open with a long run of bookkeeping; any conversation shows an export's kind.
_LINES_TO_TRY = 200
_CONVERSATIONS_TO_TRY = 5
_LOG_SUFFIXES = ("", ".jsonl", ".ndjson", ".json", ".log", ".zst")


def find_transcripts(home: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    """Finds the transcripts of the user's own sessions, without those of subagents."""
    return (path for log in _LOGS for path in log.find(User(home, environ)))


def recognise(path: Path) -> str | None:
    """Names the client that wrote the file, judged by its content, or None if it is no
    transcript.
    """
    if not exports.is_zip(path):
        if not _may_be_json(path):
            return cursor.CLIENT if cursor.is_plain_text(path) else None
        if client := _writer(islice(json_lines(path), _LINES_TO_TRY), _LOGS):
            return client
        if cursor.is_plain_text(path):
            return cursor.CLIENT
        if gemini.is_document(path) and gemini.wrote(outer_strings(file_chunks(path))):
            return gemini.CLIENT
    return _writer(islice(exports.conversations(path), _CONVERSATIONS_TO_TRY), _EXPORTS)


def read(path: Path, client: str, progress: Progress | None = None) -> Iterator[Event]:
    """Yields the transcript's events in order. `progress` gets the share read now and then."""
    if client not in _READERS:
        raise invalid("client", "is not a known client", f"Use one of: {', '.join(_READERS)}.")
    try:
        yield from _READERS[client](path, progress)
    except DamagedFile:
        yield Skipped(0, exports.DAMAGED)


def _may_be_json(path: Path) -> bool:
    """A log's first line may be damaged, but a page that only quotes a record is no log."""
    opening = next(file_chunks(path), b"").lstrip()
    return path.suffix.lower() in _LOG_SUFFIXES or opening.startswith((b"{", b"["))


def _writer(records: Iterable[Record | Skipped], formats: tuple[_Format, ...]) -> str | None:
    for record in records:
        # A top-level `content` marks a row of memories, whatever other keys it has.
        if isinstance(record, Record) and "content" not in record.fields:
            for format in formats:
                if format.wrote(record.fields):
                    return format.CLIENT
    return None
