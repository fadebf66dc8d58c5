"""Cuts Markdown into the statements that it makes: list items and paragraphs."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r"(#{1,6})\s+(.*?)(?: #+)?")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"([-*_=])( ?\1){2,}")


class Statement(NamedTuple):
    line: int
    headings: list[str]
    text: str


class Fence:
    def __init__(self) -> None:
        self._mark = ""

    def holds(self, line: str) -> bool:
        """Given each line in turn: whether it is part of a block of code."""
        found = _FENCE.match(line)
        if not self._mark:
            self._mark = found[1] if found else ""
            return bool(found)
        if found and found[1].startswith(self._mark) and line.strip() == found[1]:
            self._mark = ""
        return True


def statements(lines: Iterable[tuple[int, str]]) -> Iterator[Statement]:
    """An item keeps what is nested in it. A line that ends with a colon keeps what it opens."""
    headings: dict[int, str] = {}
    held: list[str] = []
    start, fence, after_gap, is_opened_list = 0, Fence(), False, False

    def finished() -> Iterator[Statement]:
        if text := "\n".join(held).strip():
            has_one_item = sum(bool(_ITEM.match(line)) for line in held) == 1
            item = _ITEM.match(text) if has_one_item else None
            yield Statement(start, list(headings.values()), text[item.end() if item else 0 :])
        held.clear()

    for number, line in lines:
        is_code, line = fence.holds(line), line.rstrip()
        if not is_code:
            if not line:
                after_gap = True
                continue
            if (heading := _HEADING.fullmatch(line)) or _RULE.fullmatch(line):
                yield from finished()
                if heading:
                    level = len(heading[1])
                    headings = {at: text for at, text in headings.items() if at < level}
                    headings[level] = heading[2]
                continue
            is_item = bool(_ITEM.match(line))
            is_opened = bool(held) and held[-1].rstrip("*").endswith(":")
            if is_item and is_opened and not _ITEM.match(held[0]):
                is_opened_list = True
            is_apart = not is_opened_list if is_item else after_gap and not is_opened
            if is_apart and not line[0].isspace():
                yield from finished()
        if not held:
            start, is_opened_list = number, False
        held += ["", line] if held and after_gap else [line]
        after_gap = False
    yield from finished()
