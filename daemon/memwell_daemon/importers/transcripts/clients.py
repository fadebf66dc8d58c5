"""Tells which client wrote a file, and hands it to that client's reader."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Protocol

from memwell.errors import invalid
from memwell_daemon.importers.readers.json_records import (
    Fields,
    JsonLines,
    Record,
    is_reformatted,
    json_lines,
    objects,
    outer_strings,
)
from memwell_daemon.importers.readers.lines import DamagedFile, file_chunks
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    copilot,
    cursor,
    exports,
    gemini,
)
from memwell_daemon.importers.transcripts.events import Event
from memwell_daemon.importers.transcripts.locations import User

AnyReader = claude_code.ClaudeCode | codex.Codex | copilot.Copilot | cursor.Cursor | gemini.Gemini


class _Format(Protocol):
    CLIENT: str

    def wrote(self, fields: Fields) -> bool: ...


class _Log(_Format, Protocol):
    def find(self, user: User) -> Iterator[Path]: ...

    def reader(self, path: Path) -> AnyReader: ...


class _Export(_Format, Protocol):
    def read(self, path: Path, progress: Progress | None) -> Iterator[Event]: ...


_LOGS: tuple[_Log, ...] = (claude_code, codex, gemini, cursor, copilot)
_EXPORTS: tuple[_Export, ...] = (chatgpt, claude_ai)
AGENTS = tuple(log.CLIENT for log in _LOGS)
CLIENTS = (*AGENTS, *(export.CLIENT for export in _EXPORTS))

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
        if client := _writer(_first_records(path), _LOGS):
            return client
        if cursor.is_plain_text(path):
            return cursor.CLIENT
        if gemini.is_document(path) and gemini.wrote(outer_strings(file_chunks(path))):
            return gemini.CLIENT
    return _writer(islice(exports.conversations(path), _CONVERSATIONS_TO_TRY), _EXPORTS)


def reader(path: Path, client: str) -> AnyReader | None:
    """Returns a new reader for a log of JSON Lines, or None for a file of another shape."""
    if client == cursor.CLIENT and cursor.is_plain_text(path):
        return None
    if client == gemini.CLIENT and gemini.is_document(path):
        return None
    return next((log.reader(path) for log in _LOGS if client == log.CLIENT), None)


def read(path: Path, client: str, progress: Progress | None = None) -> Iterator[Event]:
    """Yields the transcript's events in order. `progress` gets the share read now and then."""
    if client not in CLIENTS:
        raise invalid("client", "is not a known client", f"Use one of: {', '.join(CLIENTS)}.")
    others = {export.CLIENT: export.read for export in _EXPORTS}
    others |= {cursor.CLIENT: cursor.read_plain_text, gemini.CLIENT: gemini.read_document}
    try:
        if log := reader(path, client):
            yield from log.read(JsonLines(path, progress))
        else:
            yield from others[client](path, progress)
    except DamagedFile:
        yield Skipped(0, exports.DAMAGED)


def _may_be_json(path: Path) -> bool:
    """A log's first line may be damaged, but a page that only quotes a record is no log."""
    opening = next(file_chunks(path), b"").lstrip()
    return path.suffix.lower() in _LOG_SUFFIXES or opening.startswith((b"{", b"["))


def _first_records(path: Path) -> Iterator[Record | Skipped]:
    opening = next(file_chunks(path), b"")
    records = objects([opening], depth=1) if is_reformatted(opening) else json_lines(path)
    return islice(records, _LINES_TO_TRY)


def _writer(records: Iterable[Record | Skipped], formats: tuple[_Format, ...]) -> str | None:
    for record in records:
        # A top-level `content` marks a row of memories, whatever other keys it has.
        if isinstance(record, Record) and "content" not in record.fields:
            for format in formats:
                if format.wrote(record.fields):
                    return format.CLIENT
    return None
