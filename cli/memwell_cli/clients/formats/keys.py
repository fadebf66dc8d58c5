"""Addressing a value inside nested settings."""

from typing import Any

Keys = tuple[str | int, ...]


class Uneditable(Exception):
    """The file cannot be changed safely. The message completes "It was left alone: ..."."""


def dig(data: Any, keys: Keys) -> Any:
    """Returns the value under the keys, or None if there is none."""
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def nest(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value
