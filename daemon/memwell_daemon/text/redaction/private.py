"""Passages between <private> tags, which are never stored."""

import re
from typing import Any

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.I)
_MENTION = re.compile(r"[`'\"”’]|\ (?:tag|block|marker|element|section|syntax)s?\b", re.I)


def without_private(value: Any) -> Any:
    """Text or JSON without its private passages, but with its secrets."""
    if isinstance(value, dict):
        return {without_private(key): without_private(child) for key, child in value.items()}
    if isinstance(value, list):
        return [without_private(child) for child in value]
    return drop_private(value) if isinstance(value, str) else value


def private_tags(text: str) -> list[re.Match[str]]:
    """A tag that is never closed hides all that follows, unless it is only being spoken of."""
    tags = list(_PRIVATE_TAG.finditer(text))
    closed_to = max((tag.start() for tag in tags if tag[1]), default=-1)
    return [t for t in tags if t.start() <= closed_to or not _MENTION.match(text, t.end())]


def drop_private(text: str) -> str:
    kept, depth, resume = [], 0, 0
    for tag in private_tags(text):
        if depth == 0:
            kept.append(text[resume : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        resume = tag.end()
    text = "".join(kept) + (text[resume:] if depth == 0 else "")
    # The pieces may meet to spell a new tag.
    spelled = private_tags(text)
    return text[: spelled[0].start()] if spelled else text
