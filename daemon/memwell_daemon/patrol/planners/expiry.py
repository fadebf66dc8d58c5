"""Memories whose time is up, and intents whose date has passed."""

import re
from collections.abc import Iterator

from memwell_daemon.patrol.actions import Action, Rules, versions
from memwell_daemon.patrol.corpus import Note
from memwell_daemon.text.dates import find_dates
from memwell_daemon.text.times import day_span, from_ms

STATED_END = re.compile(r"\bvalid (?:until|through)\b|有效期[至到]", re.I)

_BEFORE_A_DEADLINE = re.compile(
    r"(?:\b(?:until|till|through|by|before|due|deadline|expires)(?: on| is)?(?: the)?"
    r"|有效期[至到]|截止(?:日期)?[至到是]?)[\s:：]*$",
    re.I,
)
_AFTER_A_DEADLINE = re.compile(r"\s*(?:之前|以前|前|截止)")
_ONLY_A_START = re.compile(r"\b(?:not|never|wait|waiting|postponed?|hold)\b|n't\b|不|别|等到", re.I)


def plan(notes: list[Note], rules: Rules) -> Iterator[Action]:
    for note in notes:
        is_intent = note.kind == "intent"
        # What has expired is out of search already, and can still be asked for as such.
        if note.is_pinned or (rules.is_unattended and not is_intent):
            continue
        end = note.expires_at
        # A guess is no ground for ending it, unless the text itself says when it stops holding.
        if end is None and is_intent and (not note.is_kind_guessed or STATED_END.search(note.text)):
            end = deadline(note, rules.now)
        if end is None or end > rules.now or (note.changed_at or end) > end:
            continue  # whoever restored it after its end wants it
        what = "the intent's date passed" if is_intent else "it expired"
        reason = f"{what} on {from_ms(end):%Y-%m-%d}"
        yield Action("expiry", "archive", [note.id], reason, versions(note))


def deadline(note: Note, now: int) -> int | None:
    """Returns the end of the last day that a memory's text gives it."""
    text = note.text
    if _ONLY_A_START.search(text) and not STATED_END.search(text):
        return None  # "do not deploy until May" says when something may begin
    days = [
        mention.last
        for mention in find_dates(text, note.day or from_ms(now).date())
        if _BEFORE_A_DEADLINE.search(text, max(mention.start - 30, 0), mention.start)
        or _AFTER_A_DEADLINE.match(text, mention.stop)
    ]
    return day_span(max(days), max(days))[1] if days else None


def has_unreadable_deadline(note: Note, now: int) -> bool:
    is_promised = note.kind == "intent" and note.expires_at is None and STATED_END.search(note.text)
    return bool(is_promised) and deadline(note, now) is None
