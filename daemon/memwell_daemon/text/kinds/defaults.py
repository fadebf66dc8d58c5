"""The importance and the lifetime of a memory that states neither."""

from datetime import timedelta

_IMPORTANCE = {
    "architecture": 5,
    "todo": 2,
    "snippet": 2,
    "turn": 2,
    "exchange": 2,
} | dict.fromkeys(("decision", "preference", "pattern", "milestone"), 4)
LIFETIMES = {"bug": timedelta(days=90), "todo": timedelta(days=30)}


def default_importance(kind: str) -> int:
    return _IMPORTANCE.get(kind, 3)


def default_lifetime(kind: str) -> timedelta | None:
    return LIFETIMES.get(kind)
