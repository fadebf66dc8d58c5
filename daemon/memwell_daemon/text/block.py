"""Memories as a block to paste into a prompt: fenced, and inside a budget of characters."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell_daemon.text import budget
from memwell_daemon.text.times import from_ms

DEFAULT_CHARS, LEAST_CHARS, MOST_CHARS = 1200, 300, 20_000
DEFAULT_LIMIT, MOST_ENTRIES = 5, 20
SHORTEST_TEXT = 80  # cut shorter than this, a memory no longer says anything
LONGEST_LABEL = 60


class Entry(NamedTuple):
    id: str
    kind: str
    observed_at: int | None
    text: str
    marks: Sequence[str] = ()
    focus: int = 0  # where in the text a cut should start
    later: Sequence[str] = ()  # the ids of later notes, without which it is not shown


class Block(NamedTuple):
    text: str  # empty if there is nothing to show
    ids: list[str]


def assemble(entries: Sequence[Entry], source: str, max_chars: int = DEFAULT_CHARS) -> Block:
    """Builds a block of as many memories as fit, in the order given.

    Short texts leave their room to long ones.
    """
    name = _label(source).replace('"', "'")
    room = max_chars - len(budget.fence("", name)) + 1
    leads = [_lead(entry) for entry in entries]
    texts = [_plain(entry.text[: max_chars * 2]) for entry in entries]
    least = [len(a) + 1 + min(len(b), SHORTEST_TEXT) for a, b in zip(leads, texts, strict=True)]
    kept = budget.choose([(entry.id, entry.later) for entry in entries], least, room)
    shown, leads, texts = (
        [entries[at] for at in kept],
        [leads[at] for at in kept],
        [texts[at] for at in kept],
    )
    room -= sum(len(lead) + 1 for lead in leads)
    if not leads:
        return Block("", [])
    share = budget.fair_share([len(text) for text in texts], room, max_chars)
    lines = [
        lead + (text if len(text) <= share else _cut(entry, share))
        for entry, lead, text in zip(shown, leads, texts, strict=True)
    ]
    return Block(budget.fence("\n".join(lines), name), [entry.id for entry in shown])


def _lead(entry: Entry) -> str:
    day = [] if entry.observed_at is None else [f"{from_ms(entry.observed_at):%Y-%m-%d}"]
    labels = ", ".join(_label(label) for label in [entry.kind, *day, *entry.marks] if label)
    return f"{_label(entry.id)} [{labels}] "


def _cut(entry: Entry, length: int) -> str:
    start = min(entry.focus, len(entry.text) - length) if entry.focus > length // 3 else 0
    start = max(start, entry.text.find(" ", start, entry.focus) + 1 if start > 0 else 0)
    text = ("…" if start else "") + _plain(entry.text[start : start + length * 2])
    if len(text) <= length and start + length * 2 >= len(entry.text):
        return text
    space = text.rfind(" ", length * 3 // 4, length)
    return text[: space if space > 0 else length - 1] + "…"


def _label(text: str) -> str:
    return _plain(text)[:LONGEST_LABEL]


def _plain(text: str) -> str:
    """Escaped before it is measured, so that the fence adds nothing to it."""
    return budget.defused(budget.one_line(text))
