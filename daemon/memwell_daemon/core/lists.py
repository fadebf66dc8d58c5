"""Reads the items of a list that has been sent as one string."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

_IN_SINGLE, _IN_DOUBLE = r"'((?:[^'\\]|\\.)*+)", r'"((?:[^"\\]|\\.)*+)'
_QUOTED = re.compile(f"{_IN_SINGLE}'?|{_IN_DOUBLE}\"?")
_PYTHON_LIST = re.compile(rf"""\[(?:\s*+(?:{_IN_SINGLE}'|{_IN_DOUBLE}")\s*+,?)++\s*+\]""")
_BARE_LIST = re.compile(r"\[([^\[\]]*+)\]")
# A comma inside a URL belongs to it, unless another URL follows. So does one in a glob's braces.
_NAME = re.compile(
    r"[^\S\n]*+\w++://(?:[^,\s]|,(?!\s|\w++://|$))++[^,\n]*+|(?:\{[^{}\n]*+\}|[^,\n])++"
)
_BULLET = re.compile(r"^[ \t]*+(?:[-*+•]|\d{1,3}[.)])[ \t]++", re.M)


def written_out(text: str) -> list[Any] | None:
    """Gives the items of a list in JSON or in Python's notation, or None for any other text."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(text))
    if not _PYTHON_LIST.fullmatch(text):
        return None
    return [re.sub(r"\\(['\"\\])", r"\1", m[1] or m[2] or "") for m in _QUOTED.finditer(text)]


def names(text: str) -> Iterator[str]:
    """Splits tags, ids or paths at commas and line ends."""
    inside = _BARE_LIST.fullmatch(text.strip())
    return (match[0] for match in _NAME.finditer(_BULLET.sub("", inside[1] if inside else text)))


def passages(text: str) -> Iterable[str]:
    """Splits prose at its bullets. Without any, it is one item."""
    items = _BULLET.split(text)
    is_numbered_in_one_line = len(items) == 2 and text.lstrip()[:1].isdigit()
    return [text] if is_numbered_in_one_line else items
