"""Turns the dates in a query into windows of days."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import islice

import msgspec

from memwell_daemon.text.dates.mentions import MAX_MENTIONS, candidates, resolve
from memwell_daemon.text.dates.named import lexicon
from memwell_daemon.text.dates.numeric import ambiguous_spans
from memwell_daemon.text.dates.periods import (
    NO_SUCH_DATE,
    SEASONS,
    WEEKDAYS,
    Found,
    Period,
    Source,
    containing,
    earliest,
    in_year,
    latest,
    shift,
    weekly,
    whole_months,
)
from memwell_daemon.text.dates.relative import (
    COUNT,
    ORDINALS,
    UNIT,
    WEEKLY,
    about,
    count_range,
    possible_years,
)
from memwell_daemon.text.dates.text import WORD, ending_at, fold
from memwell_daemon.text.terms import composed

MAX_WINDOWS = 4
_PREPOSITION = re.compile(
    r"(?<![\w'])(?:(?:back|sometime) )?(as of|as at|prior to|up to|up until|since|before|after"
    r"|until|till|by|on|in|at|during|over|within|throughout|around|about|from|between|for|of"
    r"|depuis|avant|apres|seit|desde|le|en|el|em|am|im|nel|в)(?: the| le| el| dem)? \Z"
)
_SINCE = ("since", "depuis", "seit", "desde")
_AFTER = ("after", "apres")
_BEFORE = ("before", "prior to", "avant")
_UNTIL = ("until", "till", "up to", "up until", "by", "as of", "as at")
# These do not make a date of a lone word or number: "by April", "about 2000".
_WEAK_PREPOSITIONS = ("by", "at", "about", "around", "over", "for", "of", "up to", "le", "el", "am")
_RANGE_LINK = re.compile(r"(?: (?:to|until|till|through|and) | ?(?:--?|/|\.\.) ?)(?:the )?")
_LIST_LINK = re.compile(r",? (?:and|or) |, ")
_KNEW = re.compile(r"\b(?:did \w{1,20} (?:know|believe)|knew|believed|(?:was|were) known)\b")
_NO_DATE_FOLLOWS = re.compile(r"'s|[_-]\w|\.\w| \d")

_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_MOST_MODIFIERS = 3


class Window(msgspec.Struct, frozen=True):
    """Days to search, inclusive. If `yearless`, the latest such period to have begun."""

    first: date
    last: date
    phrase: str
    yearless: bool


class QueryDates(msgspec.Struct, frozen=True):
    windows: list[Window]
    rest: str
    as_of: date | None
    ambiguous: list[str]


def read_query(query: str, today: date) -> QueryDates:
    """Splits a query into its dates and the rest. Dates past the fourth stay in the rest."""
    query = composed(query)
    source = Source(query, fold(query), today, is_query=True)
    windows: list[Window] = []
    as_of = None
    rest, kept_from = [], 0
    for found in _join_ranges(source.folded, _dates(source)):
        lead = ending_at(_PREPOSITION, source.folded, found.start, kept_from)
        start, preposition = (lead.start(), lead[1]) if lead else (found.start, "")
        try:
            window = _window(found, preposition, query[start : found.stop])
        except NO_SUCH_DATE:
            continue
        if as_of is None and _asks_what_was_known(source.folded, preposition, start):
            as_of = window.last
        elif len(windows) < MAX_WINDOWS:
            windows.append(window)
        else:
            continue
        rest.append(query[kept_from:start].rstrip())
        kept_from = found.stop + (2 if source.folded.startswith("'s", found.stop) else 0)
    rest.append(query[kept_from:])
    unread = islice(ambiguous_spans(source.folded), MAX_MENTIONS)
    ambiguous = [query[start:stop] for start, stop in unread]
    return QueryDates(windows, "".join(rest).lstrip(" ,").strip(), as_of, ambiguous)


def _dates(source: Source) -> list[Found]:
    """Every date with its modifiers. A lone month, weekday or year needs a word to vouch for it."""
    text = source.folded
    certain = candidates(source)
    lone = {
        *islice(_lone_names(source), MAX_MENTIONS),
        *islice(possible_years(source), MAX_MENTIONS),
    }
    widened: list[Found] = []
    for found in reversed(resolve(source, [*certain, *lone])):
        # A modifier may have used these words up: "the Sunday before 8 May".
        if not widened or found.stop <= widened[-1].start:
            widened.append(_modified(text, found))
    dates: list[Found] = []
    for found in reversed(widened):
        if found not in lone or found in certain or _is_vouched_for(text, found, dates):
            dates.append(found)
    return dates


def _lone_names(source: Source) -> Iterator[Found]:
    for match in WORD.finditer(source.folded):
        word = match[0]
        month, forms = lexicon().months.get(word, (0, ""))
        if _NO_DATE_FOLLOWS.match(source.folded, match.end()):
            continue
        with suppress(*NO_SUCH_DATE):
            if word in WEEKDAYS:
                yield Found(*weekly(word, shift(source.today, 1), -1), *match.span())
            elif word in SEASONS and source.folded.endswith("the ", 0, match.start()):
                period_in = partial(whole_months, month=SEASONS[word], count=3)
                yield Found(*latest(period_in, source.today), *match.span(), yearless=True)
            elif "dM" in forms.split():
                period_in = partial(whole_months, month=month)
                yield Found(*latest(period_in, source.today), *match.span(), yearless=True)


def _is_vouched_for(text: str, found: Found, earlier: list[Found]) -> bool:
    if earlier and any(
        link.fullmatch(text, earlier[-1].stop, found.start) for link in (_RANGE_LINK, _LIST_LINK)
    ):
        return True
    lead = ending_at(_PREPOSITION, text, found.start)
    if not lead or lead[1] in _WEAK_PREPOSITIONS:
        return False
    if text[found.start : found.stop] == "jan":  # More often a person.
        return lead[1] in ("in", "since", "between")
    return lead[1] != "on" or found.first == found.last  # "on Tuesday", not "on Mars"


def _join_ranges(text: str, dates: list[Found]) -> list[Found]:
    joined: list[Found] = []
    for found in dates:
        if joined and _is_range(text, joined[-1], found):
            with suppress(*NO_SUCH_DATE):
                found = _range(joined[-1], found)
                joined.pop()
        joined.append(found)
    return joined


def _is_range(text: str, left: Found, right: Found) -> bool:
    link = _RANGE_LINK.fullmatch(text, left.stop, right.start)
    if link and "and" in link[0]:
        lead = ending_at(_PREPOSITION, text, left.start)
        return lead is not None and lead[1] == "between"
    return link is not None


def _range(left: Found, right: Found) -> Found:
    """An end that has no year takes it from the other."""
    opening, closing = (left.first, left.last), (right.first, right.last)
    if right.yearless:
        closing = earliest(partial(in_year, right), left.first)
    elif left.yearless:
        opening = latest(partial(in_year, left), right.last)
    days = (*opening, *closing)
    return Found(min(days), max(days), left.start, right.stop, left.yearless and right.yearless)


def _window(found: Found, preposition: str, phrase: str) -> Window:
    """An open window is never `yearless`: it cannot come round each year."""
    if preposition in _SINCE:
        return Window(found.first, date.max, phrase, False)
    if preposition in _AFTER:
        return Window(shift(found.last, 1), date.max, phrase, False)
    if preposition in _BEFORE:
        return Window(date.min, shift(found.first, -1), phrase, False)
    if preposition in _UNTIL:
        return Window(date.min, found.last, phrase, False)
    return Window(found.first, found.last, phrase, found.yearless)


def _asks_what_was_known(text: str, preposition: str, start: int) -> bool:
    knew = _KNEW.search(text)
    if not knew or preposition in (*_SINCE, *_AFTER, "about", "of"):
        return False
    # In "what did we know about the outage on 8 May" the date is the outage's.
    return preposition in _UNTIL or knew.end() + 1 == start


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


def _modified(folded: str, found: Found) -> Found:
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
