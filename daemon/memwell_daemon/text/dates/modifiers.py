"""Words before a date that pick other days: "the day after", "the last week of", "early"."""

import re
from contextlib import suppress

from memwell_daemon.text.dates.periods import (
    NO_SUCH_DATE,
    Found,
    Period,
    containing,
    shift,
    weekly,
    whole_months,
)
from memwell_daemon.text.dates.relative import COUNT, ORDINALS, UNIT, WEEKLY, about, count_range
from memwell_daemon.text.dates.text import ending_at

_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_MOST_MODIFIERS = 3


def _beside(match: re.Match[str], found: Found) -> Period | None:
    count, unit, side = match.groups()
    direction, edge = (1, found.last) if side in ("after", "following") else (-1, found.first)
    if re.fullmatch(WEEKLY, unit):
        return weekly(unit, edge, direction)
    if count and not match[0].startswith("the "):
        return about(edge, count, unit, direction)
    length = count_range(count or ("few" if f"{unit}s" in match[0] else "a"))[1]
    near, far = shift(edge, direction), shift(edge, direction * length, unit)
    return min(near, far), max(near, far)


def _numbered_part(match: re.Match[str], found: Found) -> Period | None:
    ordinal, count, unit = match.groups()
    length = count_range(count or "a")[1]
    index = ORDINALS.get(ordinal)
    if unit == "half":
        return _fraction(found, 0 if index == 0 else 1, 2)
    if re.fullmatch(WEEKLY, unit):
        if index is None:
            return weekly(unit, shift(found.last, 1), -1)
        return weekly(unit, shift(found.first, 7 * index - 1), 1)
    if index is None:
        return shift(shift(found.last, 1), -length, unit), found.last
    first = shift(found.first, index * length, unit)
    return first, shift(shift(first, length, unit), -1)


def _third(match: re.Match[str], found: Found) -> Period | None:
    return _fraction(found, _THIRDS[match[1]], 3)


def _fraction(found: Found, index: int, parts: int) -> Period:
    days = (found.last - found.first).days + 1
    if days < parts:
        return found.first, found.last
    if (found.first, found.last) == containing(found.first, "year"):
        return whole_months(found.first.year, 1 + 12 // parts * index, 12 // parts)
    first = shift(found.first, days * index // parts)
    return first, shift(found.first, days * (index + 1) // parts - 1)


def _weekday(match: re.Match[str], found: Found) -> Period | None:
    """Read "Tuesday last week", "Tuesday, 8 May" and "the week of 8 May"."""
    days = (found.last - found.first).days + 1
    if match[1] == "week":
        return containing(found.first, "week") if days == 1 else None
    if days == 7 or match[1] == "weekend":
        return weekly(match[1], found.first, 0) if days <= 7 else None
    return (found.first, found.last) if days == 1 else None


_MODIFIERS = {
    re.compile(rf"\b{pattern}\Z"): modifier
    for pattern, modifier in (
        (
            rf"(?:the )?(?:({COUNT}) |last |first )?({WEEKLY}|{UNIT})s? "
            "(before|after|prior to|following) (?:the )?",
            _beside,
        ),
        (
            rf"(?:the )?({'|'.join(ORDINALS)}|last|final) (?:({COUNT}) )?"
            rf"({WEEKLY}|{UNIT}|half)s? (?:of|in) (?:the )?",
            _numbered_part,
        ),
        (rf"(?:the )?({'|'.join(_THIRDS)})(?: of | in | |-)(?:the )?", _third),
        (rf"(?:the )?({WEEKLY}|week(?= of))(?: of|,)? (?:the )?", _weekday),
    )
}


def modified(folded: str, found: Found) -> Found:
    """Apply the modifiers that stand before a date, the nearest first."""
    for _ in range(_MOST_MODIFIERS):
        wider = _modified_once(folded, found)
        if not wider:
            break
        found = wider
    return found


def _modified_once(folded: str, found: Found) -> Found | None:
    for pattern, modifier in _MODIFIERS.items():
        with suppress(*NO_SUCH_DATE):
            match = ending_at(pattern, folded, found.start)
            if match and (period := modifier(match, found)) and period[0] <= period[1]:
                return Found(*period, match.start(), found.stop, found.yearless)
    return None
