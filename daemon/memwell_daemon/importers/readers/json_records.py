"""Reads JSON records forgivingly, from lines or from one large document.

No client promises their shape. A streaming parser would hold an over-long string whole and stop at
the first error; matching braces lets one bad object be skipped while the rest are read.
"""

import codecs
import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from memwell_daemon.core.files import code_page
from memwell_daemon.importers.readers.lines import (
    CHUNK_BYTES,
    MAX_RECORD_BYTES,
    cipher,
    file_chunks,
    keys,
    numbered_lines,
    split_lines,
    trimmed,
)
from memwell_daemon.importers.rows import Progress, Skipped

Fields = dict[str, Any]

OVER_LONG = f"a record over {MAX_RECORD_BYTES >> 20} MiB"
BROKEN = "a broken or cut record"
UNKNOWN = "an unknown kind of record"

_SURROGATE = re.compile("[\ud800-\udfff]")
_SAMPLE_BYTES = 16 << 10
_LATEST_EPOCH_SECONDS = 1e11

# Ends at a brace, at a string that the chunk leaves open, or at the chunk's end. One of them
# always follows, so the match never backtracks.
_NEXT_BRACE = re.compile(rb'[^"{}]*(?:"[^"]*"[^"{}]*)*([{}]|"[^"]*|\Z)')
_REFORMATTED = re.compile(rb"\s*(?:\[\s*\{|\{[ \t]*[\r\n])")
_STRING_FIELD = re.compile(r'"(\w{1,40})"\s{0,8}:\s{0,8}"([^"\\]{0,200})"')


class Record(msgspec.Struct, frozen=True):
    line: int
    position: int  # counts records, so blank lines do not move it
    fields: Fields


def json_lines(path: Path, progress: Progress | None = None) -> Iterator[Record | Skipped]:
    for position, (line, data) in enumerate(numbered_lines(path, progress), 1):
        yield _parse_record(line, position, data)


def is_reformatted(opening: bytes) -> bool:
    """Tells whether a log has been saved as one array, or with its records indented, as jq does."""
    return bool(_REFORMATTED.match(opening))


class JsonLines:
    """A log's records, which can be gone through more than once."""

    def __init__(self, path: Path, progress: Progress | None = None) -> None:
        self._path, self._progress = path, progress

    def __iter__(self) -> Iterator[Record | Skipped]:
        if is_reformatted(next(file_chunks(self._path), b"")):
            return objects(file_chunks(self._path, self._progress), depth=1)
        return json_lines(self._path, self._progress)


class Position(msgspec.Struct, frozen=True):
    """A place between two lines of a log."""

    offset: int = 0
    lines: int = 0
    records: int = 0
    fingerprint: bytes = b""  # of the bytes before it


class Tail:
    """The records that a growing log holds after a position, up to its size of now.

    They can be gone through more than once. After that, `end` is where to go on next time: before
    a last line that is only half written.
    """

    def __init__(self, path: Path, start: Position, progress: Progress | None = None) -> None:
        self._path, self._start, self._progress = path, start, progress
        self._size = os.stat(path).st_size
        self.end = start

    def is_possible(self) -> bool:
        """Tells whether the file is plain UTF-8, and still begins as it did."""
        if start := self._start.offset:
            return start <= self._size and self._start.fingerprint == self._fingerprint(start)
        return self._bytes(0, 5).removeprefix(codecs.BOM_UTF8).startswith(b'{"')

    def __iter__(self) -> Iterator[Record | Skipped]:
        line, position, end = self._start.lines, self._start.records, self._end_of_lines()
        for number, data in enumerate(split_lines(self._chunks(self._start.offset, end)), line + 1):
            line = number - 1  # the last is the empty one after the final line break
            if data is None or (data := trimmed(data)):
                position += 1
                yield _parse_record(number, position, data)
        for data in split_lines(self._chunks(end, self._size)):
            if data is None or (data := trimmed(data)):
                record = _parse_record(line + 1, position + 1, data)
                if isinstance(record, Record):
                    end, position = self._size, position + 1
                yield record
        self.end = Position(end, line, position, self._fingerprint(end))

    def _end_of_lines(self) -> int:
        for stop in range(self._size, self._start.offset, -_SAMPLE_BYTES):
            start = max(self._start.offset, stop - _SAMPLE_BYTES)
            data = self._bytes(start, stop)
            if after := 1 + max(data.rfind(b"\n"), data.rfind(b"\r")):
                return start + after
        return self._start.offset

    def _fingerprint(self, offset: int) -> bytes:
        """Takes both ends of what has been read. Whatever shifts the bytes changes the second."""
        head = self._bytes(0, min(offset, _SAMPLE_BYTES))
        return blake2b(head + self._bytes(max(0, offset - _SAMPLE_BYTES), offset)).digest()

    def _chunks(self, start: int, stop: int) -> Iterator[bytes]:
        for offset in range(start, stop, CHUNK_BYTES):
            yield self._bytes(offset, min(stop, offset + CHUNK_BYTES))
            if self._progress:
                self._progress(min(1.0, (offset + CHUNK_BYTES) / self._size))

    def _bytes(self, start: int, stop: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            data = file.read(stop - start)
        return cipher(key, start)(data) if (key := keys.get(self._path)) else data


def _parse_record(line: int, position: int, data: bytes | None) -> Record | Skipped:
    if data is None:
        return Skipped(line, OVER_LONG)
    fields = decode(data)
    return Record(line, position, fields) if isinstance(fields, dict) else Skipped(line, BROKEN)


def decode(data: bytes) -> object:
    """Decodes JSON, or returns None if it is broken."""
    try:
        try:
            return msgspec.json.decode(data)
        except ValueError:
            # JavaScript writes lone surrogates, which only the slower decoder accepts.
            return json.loads(data.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def string(value: object) -> str:
    """Returns the value as text that can be stored, or "" if it is not a string."""
    if not isinstance(value, str):
        return ""
    text = value.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def identifier(value: object) -> str:
    return str(value) if isinstance(value, int) else string(value)


def mapping(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def moment(value: object) -> datetime | None:
    """Reads ISO 8601 (UTC unless it says otherwise), and epoch seconds or milliseconds."""
    try:
        if isinstance(value, int | float):
            seconds = value / 1000 if value > _LATEST_EPOCH_SECONDS else value
            return datetime.fromtimestamp(seconds, UTC) if seconds > 0 else None
        at = datetime.fromisoformat(string(value).strip().upper())
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def stem(path: Path) -> str:
    return string(Path(path.name.removesuffix(".zst")).stem)


def objects(chunks: Iterable[bytes], depth: int) -> Iterator[Record | Skipped]:
    """Yields the objects that are `depth` braces deep. Square brackets do not count."""
    held = bytearray()
    line = first_line = position = 1
    for piece, inside, closes in _pieces(chunks, depth):
        if inside and not held:
            first_line = line
        if inside and len(held) <= MAX_RECORD_BYTES:
            held += piece
        line += piece.count(b"\n")
        if closes:
            yield _parse(first_line, position, held)
            position += 1
            held.clear()
    if held:
        yield _parse(first_line, position, held)


def outer_strings(chunks: Iterable[bytes]) -> dict[str, str]:
    """Returns the short, plain string fields of the outermost object, even if it is cut."""
    outline = bytearray()
    for piece, inside, _ in _pieces(chunks, depth=2):
        if not inside and len(outline) <= MAX_RECORD_BYTES:
            outline += piece
    return dict(_STRING_FIELD.findall(outline.decode(errors="replace")))


def _parse(line: int, position: int, held: bytearray) -> Record | Skipped:
    data = _recoded(bytes(held)) if len(held) <= MAX_RECORD_BYTES else None
    return _parse_record(line, position, data)


def _recoded(data: bytes) -> bytes:
    """An editor may have saved a document in its code page, so that no accent is UTF-8."""
    if data.isascii() or not data.decode(errors="ignore").isascii():
        return data
    return data.decode(code_page(data) or "utf-8", errors="replace").encode()


def _pieces(chunks: Iterable[bytes], depth: int) -> Iterator[tuple[bytes, bool, bool]]:
    """All the text, as (piece, whether it is in an object at `depth`, whether it closes it)."""
    level = 0
    for chunk, braces in _braces(chunks):
        start = 0
        for offset, opens in braces:
            if opens and level == depth - 1:
                yield chunk[start:offset], False, False
                start = offset
            elif not opens and level == depth:
                yield chunk[start : offset + 1], True, True
                start = offset + 1
            level = level + 1 if opens else max(0, level - 1)
        yield chunk[start:], level >= depth, False


def _braces(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[tuple[int, bool]]]]:
    """Each chunk with its braces outside strings, as (offset, whether it opens)."""
    carried = b""  # the quote, and the backslash, that the last chunk left open
    for chunk in chunks:
        masked = (carried + chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        shift = len(carried) + 1
        carried = b""
        braces = []
        for match in _NEXT_BRACE.finditer(masked):
            found = match[1]
            if found in (b"{", b"}"):
                braces.append((match.end() - shift, found == b"{"))
            elif found:
                carried = b'"\\' if found.endswith(b"\\") else b'"'
        yield chunk, braces
