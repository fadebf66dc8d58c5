"""A memory's content is text or any JSON value. This gives the text that stands for it."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import msgspec

from memwell_daemon.text.dates import Mention, find_dates
from memwell_daemon.text.terms import composed

MAX_DATES = 64


def text_of(content: Any) -> str:
    """Returns text with its accents composed, or JSON as one `path: leaf` line for each leaf."""
    if isinstance(content, str):
        return composed(content)
    return "\n".join(line for _, line in _leaves(content, "", ())) or as_json(content)


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def dates_in(content: Any, observed: date) -> list[Mention]:
    """Finds the dates that `text_of(content)` holds. In JSON, one spans the whole of its object."""
    if isinstance(content, str):
        return find_dates(composed(content), observed)
    spans: dict[tuple[int, ...], tuple[int, int]] = {}
    found: list[tuple[tuple[int, ...], Mention]] = []
    start = 0
    for owner, line in _leaves(content, "", ()):
        stop = start + len(line)
        spans[owner] = (spans.get(owner, (start,))[0], stop)
        if len(found) < MAX_DATES:
            found += [(owner, mention) for mention in find_dates(line, observed)]
        start = stop + 1
    return [Mention(mention.first, mention.last, *spans[owner]) for owner, mention in found]


def _leaves(
    value: Any, path: str, position: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each leaf's line, with the position of the object or array that holds it."""
    if isinstance(value, dict):
        children = [(f"{path}.{key}"[-80:].lstrip("."), child) for key, child in value.items()]
    elif isinstance(value, list):
        children = [(path, child) for child in value]
    else:
        leaf = value if isinstance(value, str) else as_json(value)
        yield position[:-1], composed(f"{path}: {leaf}" if path else leaf)
        return
    for index, (child_path, child) in enumerate(children):
        yield from _leaves(child, child_path, (*position, index))
