"""Finds the headings, code and statements of Markdown, by the lines that they are on."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from memwell_daemon.text import kinds

MAX_FRONT_LINES = 200
MOST_UNDERLINED_WORDS = 6
RULINGS = ("preference", "decision")

_INDENTED_FENCE = re.compile(r"^\s+(?=```|~~~)")
_DRAWN_LINE = re.compile(r"^(?:-{3,}|={3,})$")
_NUMBER = re.compile(r"^\d{1,3}(?=[.)] )")
_COMMENT_EDGE = re.compile("<!--|-->")
_MARKED_EDGE = re.compile("\ue000(\\d{1,12})\ue001")


class Block(NamedTuple):
    type: str  # markdown-it's: "paragraph", "list_item", "fence", "heading", "hr" and so on
    start: int  # lines, from 0
    stop: int
    depth: int  # in lists and quotes
    marker: str  # such as "##", "-" or "```"
    title: str  # of a heading


class Statement(NamedTuple):
    line: int
    headings: list[str]
    text: str


def blocks(lines: Sequence[str]) -> list[Block]:
    """Returns the blocks in order, nested ones too. HTML counts as plain text."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
    # People indent a fence without its code, and CommonMark would then leave it open.
    tokens = parser.parse("\n".join(_INDENTED_FENCE.sub("", line) for line in lines))
    return [
        Block(
            token.type.removesuffix("_open"),
            token.map[0],
            token.map[1],
            token.level,
            token.markup,
            following.content if token.type == "heading_open" else "",
        )
        for token, following in pairwise([*tokens, *tokens[-1:]])
        if token.map and token.type not in ("inline", "bullet_list_open", "ordered_list_open")
    ]


def code_lines(lines: Sequence[str]) -> set[int]:
    """Returns the lines, from 0, that belong to fenced code."""
    fences = (block for block in blocks(lines) if block.type == "fence")
    return {at for fence in fences for at in range(fence.start, fence.stop)}


def without_comments(text: str) -> str:
    """Takes out the HTML comments that are closed and not in code. Each line keeps its number."""
    if "<!--" not in text:
        return text
    kept, copied = [], 0
    for opening, closing in pairwise(_comment_edges(text)):
        if (opening[0], closing[0]) == ("<!--", "-->"):
            line_ends = "\n" * text.count("\n", opening.start(), closing.end())
            before = text[copied : opening.start()]
            is_spaced = line_ends or text[closing.end() : closing.end() + 1] in " \n.,;:"
            kept += [before.rstrip(" \t") if is_spaced else before, line_ends]
            copied = closing.end()
    return "".join(kept) + text[copied:]


def _comment_edges(text: str) -> list[re.Match[str]]:
    """Finds each `<!--` and `-->` outside code."""
    from markdown_it import MarkdownIt

    # The parser gives no columns, so each edge is replaced by a mark that holds its place.
    marked = _COMMENT_EDGE.sub(lambda edge: f"\ue000{edge.start()}\ue001", text)
    parser = MarkdownIt("commonmark", {"html": False})
    parser.inline.ruler.enableOnly(["text", "escape", "backticks"])
    tokens = parser.disable("reference").parse(marked)
    tokens += [child for token in tokens for child in token.children or ()]
    code = (t.content for t in tokens if t.type in ("fence", "code_block", "code_inline"))
    in_code = {int(place) for content in code for place in _MARKED_EDGE.findall(content)}
    return [edge for edge in _COMMENT_EDGE.finditer(text) if edge.start() not in in_code]


def front_matter(lines: Sequence[str]) -> tuple[dict[str, Any], int]:
    """Returns the fields that open a file, and the number of lines that they take."""
    rules = [at for at, line in enumerate(lines[:MAX_FRONT_LINES]) if line.strip() == "---"]
    if len(rules) < 2 or "".join(lines[: rules[0]]).strip():
        return {}, 0
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    front = lines[rules[0] + 1 : rules[1]]
    try:
        fields = YAML(typ="base").load("\n".join(front)) or {}
    except (YAMLError, RecursionError):  # such as a title with a colon, or a glob, without quotes
        pairs = (line.partition(":") for line in front)
        fields = {name.strip(): value.strip() for name, _, value in pairs}
    return (fields, rules[1] + 1) if isinstance(fields, dict) else ({}, 0)


def statements(numbered: Sequence[tuple[int, str]]) -> Iterator[Statement]:
    """Cuts Markdown into list items and paragraphs, each with the headings above it.

    An item keeps what is nested in it, code stays with the text before it, and a line that ends
    with a colon keeps what it opens.
    """
    lines = _with_hashes([line.rstrip() for _, line in numbered])
    headings: dict[int, str] = {}
    held: list[Block] = []

    def finished(stop: int) -> Iterator[Statement]:
        if held:
            first, items = held[0], [block for block in held if _is_item(block, lines)]
            text = "\n".join(lines[first.start : stop]).strip()
            text = text.split(maxsplit=1)[-1] if items == [first] else text
            if text:
                yield Statement(numbered[first.start][0], list(headings.values()), text)
        held.clear()

    for block in blocks([_as_meant(line) for line in lines]):
        if block.depth > (block.type == "list_item"):
            continue
        is_title = bool(block.title) and lines[block.start].startswith(block.marker)
        if is_title or block.type == "hr" or not _goes_on(held, block, lines):
            yield from finished(block.start)
        if is_title:
            level = len(block.marker)
            headings = {at: title for at, title in headings.items() if at < level}
            headings[level] = block.title
        elif block.type != "hr":
            held.append(block)
    yield from finished(len(lines))


def bare_headings(numbered: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yields the line and the title of each heading that has nothing under it."""
    lines = _with_hashes([line.rstrip() for _, line in numbered])
    found = blocks([_as_meant(line) for line in lines])
    for block, after in pairwise([*found, None]):
        if block and block.title and block.marker.startswith("#") and not block.depth:
            is_closed = after and after.title and len(after.marker) <= len(block.marker)
            if is_closed or not after:
                yield numbered[block.start][0], block.title


def _with_hashes(lines: list[str]) -> list[str]:
    """Rewrites underlined headings with `#`, but not a sentence that has a line drawn under it."""
    for block in blocks(lines):
        is_underlined = block.title and block.stop - block.start == 2 and not block.depth
        if is_underlined and not _is_sentence(block.title):
            hashes = "#" if block.marker == "=" else "##"
            lines[block.start : block.stop] = [f"{hashes} {block.title}", ""]
    return lines


def _is_sentence(text: str) -> bool:
    is_long = len(text.split()) > MOST_UNDERLINED_WORDS
    return is_long or text.endswith((".", "!")) or kinds.infer_kind(text) in RULINGS


def _as_meant(line: str) -> str:
    """A line drawn under a rule makes no heading of it, and a list may start at any number."""
    return _NUMBER.sub("1", _DRAWN_LINE.sub("***", line.replace("\xa0", " ")))


def _is_item(block: Block, lines: list[str]) -> bool:
    line = lines[block.start]
    return block.type == "list_item" and not line[0].isspace() and line != block.marker


def _goes_on(held: list[Block], block: Block, lines: list[str]) -> bool:
    if not held or block.type == "fence" or lines[block.start][:1].isspace():
        return True
    if not _is_item(block, lines):
        return bool(lines[block.start - 1]) or _is_opened(block, lines)
    items = (each for each in (*held, block) if _is_item(each, lines))
    return not _is_item(held[0], lines) and _is_opened(next(items), lines)


def _is_opened(block: Block, lines: list[str]) -> bool:
    above = (lines[at] for at in range(block.start - 1, -1, -1))
    return next(filter(None, above), "").rstrip("*").endswith(":")
