"""Stored JSON as text for the browser, whose own parser would respell numbers and reorder keys."""

from typing import Any

import msgspec


def with_json_as_text(got: str) -> bytes:
    """Rewrites a reply of `get`: JSON content becomes its text, and metadata gains its text."""
    reply = msgspec.json.decode(got)
    for memory in reply["memories"]:
        others = (
            other for name in ("history", "before", "after") for other in memory.get(name, ())
        )
        for each in (memory, *others):
            if not isinstance(each["content"], str):
                each["content"] = _text(each["content"])
            each["metadata_text"] = _text(each["metadata"]) if each["metadata"] else ""
    return msgspec.json.encode(reply)


def _text(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
