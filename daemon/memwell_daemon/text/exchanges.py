"""An exchange: what was asked in a conversation, what the user ruled, and how it ended."""

from typing import Any

import msgspec


class Fix(msgspec.Struct, omit_defaults=True):
    """A command that failed, and what made it work."""

    command: str
    error: str
    remedy: str


class Exchange(msgspec.Struct, omit_defaults=True):
    """The content of a memory of the kind `exchange`."""

    asked: str
    rulings: list[str] = []
    outcome: list[str] = []
    fixes: list[Fix] = []


def parse(content: Any) -> Exchange | None:
    """Reads a memory's content as an exchange. Anyone may store something else under that kind."""
    try:
        return msgspec.convert(content, Exchange)
    except msgspec.ValidationError:
        return None
