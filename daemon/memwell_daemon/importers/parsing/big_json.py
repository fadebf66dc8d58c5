"""Cuts one large JSON document into its objects.

A streaming JSON parser would hold an over-long string whole and stop at the first error.
Matching braces lets one bad object be skipped while the rest are read.
"""

import re
from collections.abc import Iterable, Iterator

from memwell_daemon.importers.parsing.json_records import Record, parse_record
from memwell_daemon.importers.parsing.lines import MAX_RECORD_BYTES
from memwell_daemon.importers.rows import Skipped

# Ends at a brace, at a string that the chunk leaves open, or at the chunk's end. One of them
# always follows, so the match never backtracks.
_NEXT_BRACE = re.compile(rb'[^"{}]*(?:"[^"]*"[^"{}]*)*([{}]|"[^"]*|\Z)')
_STRING_FIELD = re.compile(r'"(\w{1,40})"\s{0,8}:\s{0,8}"([^"\\]{0,200})"')


def objects(chunks: Iterable[bytes], depth: int) -> Iterator[Record | Skipped]:
    """The objects that are `depth` braces deep. Square brackets do not count."""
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
    """The short, plain string fields of the outermost object, even if it is cut."""
    outline = bytearray()
    for piece, inside, _ in _pieces(chunks, depth=2):
        if not inside and len(outline) <= MAX_RECORD_BYTES:
            outline += piece
    return dict(_STRING_FIELD.findall(outline.decode(errors="replace")))


def _parse(line: int, position: int, held: bytearray) -> Record | Skipped:
    return parse_record(line, position, bytes(held) if len(held) <= MAX_RECORD_BYTES else None)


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
