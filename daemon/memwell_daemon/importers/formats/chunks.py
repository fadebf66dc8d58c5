"""Splits source code at its functions and classes, and prose at its headings."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from memwell_daemon.code.syntax import grammars
from memwell_daemon.code.syntax.definitions import Definition, definitions
from memwell_daemon.importers.readers import markdown

WHOLE_CLASS_BYTES = 1200  # a larger class is split into its methods
MAX_BYTES = 4000  # a longer piece is cut, at a blank line if there is one

MARKDOWN = (".md", ".mdx", ".markdown", ".mdc")
PROSE = (*MARKDOWN, ".txt", ".rst", ".adoc")

_WORD = re.compile(r"\w\w")
_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}\s*")
_FRONT_MATTER = re.compile(rb"---[ \t]*\n.*?\n---[ \t]*\n", re.S)


class Chunk(NamedTuple):
    name: str  # a symbol, a trail of headings, or empty for the rest of the file
    first: int  # lines, from 1
    last: int
    text: str


Span = tuple[str, int, int]  # a name, and its bytes
Heading = tuple[int, str, int, int]  # a level, a title, and its lines


def split(path: str, source: bytes) -> Iterator[Chunk]:
    """Splits a file into chunks. What cannot be parsed is split as plain text."""
    language = grammars.language_of(path)
    if language and (root := grammars.parse(language, source)):
        spans = _by_definition(source, definitions(root, source), ("", 0, len(source)))
    elif path.lower().endswith(PROSE):
        spans = _by_heading(source, path.lower().endswith(MARKDOWN))
    else:
        spans = iter([("", 0, len(source))])
    line, counted = 1, 0
    for name, start, stop in (piece for span in spans for piece in _shortened(source, span)):
        line, counted = line + source.count(b"\n", counted, start), start
        whole = source[start:stop].decode(errors="ignore").rstrip()
        text = re.sub(r"\A\s*\n", "", whole)
        if _WORD.search(text):
            last = line + whole.count("\n")
            yield Chunk(name, last - text.count("\n"), last, text)


def _by_definition(source: bytes, found: list[Definition], around: Span) -> Iterator[Span]:
    """Imports and constants stay with what holds them."""
    name, at, end = around
    for definition in found:
        line_start = source.rfind(b"\n", 0, definition.start) + 1
        is_indented = not source[line_start : definition.start].strip()
        start = max(line_start if is_indented else definition.start, at)
        if definition.is_value and definition.stop - start < WHOLE_CLASS_BYTES:
            continue
        yield name, at, start
        span, at = (definition.name, start, definition.stop), definition.stop
        is_large = definition.stop - start > WHOLE_CLASS_BYTES
        yield from _by_definition(source, definition.members if is_large else [], span)
    yield name, at, end


def _by_heading(source: bytes, is_markdown: bool) -> Iterator[Span]:
    trail: dict[int, str] = {}
    start = body = 0
    skipped = matter.end() if (matter := _FRONT_MATTER.match(source)) else 0
    raw = source[skipped:].splitlines(keepends=True)
    offsets = list(accumulate(map(len, raw), initial=skipped))
    headings = _markdown_headings if is_markdown else _plain_headings
    for level, title, first, stop in headings([line.decode().rstrip() for line in raw]):
        at, after = offsets[first], offsets[stop]
        if source[body:at].strip():  # else the heading above goes with this section
            yield " > ".join(trail.values()), start, at
            start = at
        trail = {above: text for above, text in trail.items() if above < level} | {level: title}
        body = after
    yield " > ".join(trail.values()), start, len(source)


def _markdown_headings(lines: list[str]) -> Iterator[Heading]:
    for block in markdown.blocks(lines):
        if block.type != "heading" or not block.title:
            continue
        if block.marker.startswith("#"):
            if lines[block.start].lstrip().startswith("#"):  # not in a quote, or after a bullet
                yield len(block.marker), block.title.rstrip("#").strip(), block.start, block.stop
        elif not block.depth and _is_title(title := lines[block.stop - 2]):
            yield "=-".index(block.marker) + 1, title, block.stop - 2, block.stop


def _plain_headings(lines: list[str]) -> Iterator[Heading]:
    """reStructuredText and plain text underline their titles, or borrow Markdown's hashes."""
    above = ""
    for at, line in enumerate(lines):
        if hashes := _HASHES.match(line):
            yield len(hashes[1]), hashes[2].rstrip("#").strip(), at, at + 1
        elif _is_title(above) and (underline := _UNDERLINE.fullmatch(line)):
            yield "=-~^".index(underline[1]) + 1, above, at - 1, at + 1
        above = "" if hashes else line


def _is_title(line: str) -> bool:
    return bool(_WORD.search(line)) and len(line) < 100 and not line.startswith((" ", "-", "|"))


def _shortened(source: bytes, span: Span) -> Iterator[Span]:
    name, start, stop = span
    while stop - start > MAX_BYTES:
        window = (start + MAX_BYTES // 3, start + MAX_BYTES)
        breaks = (source.rfind(mark, *window) + 1 for mark in (b"\n\n", b"\n", b" "))
        cut = next(filter(None, breaks), window[1])
        while source[cut] & 0xC0 == 0x80:  # inside a character
            cut -= 1
        yield name, start, cut
        start = cut
    yield name, start, stop
