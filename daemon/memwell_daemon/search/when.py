"""The days that a query asks about, and how well a candidate answers to them."""

import re
from collections.abc import Sequence
from datetime import date, datetime, tzinfo
from typing import NamedTuple

import msgspec

from memwell.errors import invalid
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.dates import read_query
from memwell_daemon.text.languages import ENGLISH, STOP_WORDS
from memwell_daemon.text.terms import words
from memwell_daemon.text.times import DAY_MS, day_span, parse_ms, parse_time

LATE_TELLING_DAYS = 4  # people tell of a thing for some days after it happened
OTHERWISE_DATED = 0.5  # what observation counts for in a memory that names other days

_KNOWING = {"know", "knew", "known", "believe", "believed"}
# What is left of "what did I get done…?" or "summarise the work of…" without the stop words.
_ASKING_FOR_WORK = """accomplish accomplished achieve achieved activities activity anything catch
    change changed changes done events everything far get give go going got happen happened
    happening list made make memories new news notes overview please progress recap remind show
    stuff summarise summarize summary tell things up went work worked working"""
_NO_SUBJECT = STOP_WORDS[ENGLISH] | set(_ASKING_FOR_WORK.split())
# Whole days that are not START/END: "last week", "25/26 July", "2026-07-25/26".
_AS_IN_A_QUERY = re.compile(r"^[^/:+-]+$|^\d\d?/|/\d\d?(?:,|$)")
_LATELY = re.compile(r"(?:(?:last|past) )?\d+ ?(?:[hdw]|(?:hour|day|week)s?)", re.I)
_EXAMPLE = "Write it as 2026-01-08/2026-01-10."


class Period(NamedTuple):
    first: date
    last: date
    since: int
    until: int
    phrase: str | None

    @property
    def window(self) -> str:
        ends = (
            ".." if day in (date.min, date.max) else str(day) for day in (self.first, self.last)
        )
        return "/".join(ends)


class When(msgspec.Struct):
    rest: str  # the query without its dates
    periods: list[Period] = []
    known_at: int | None = None
    ambiguous: list[str] = []
    zone: tzinfo | None = None  # in which its days begin, if not the local one

    @property
    def is_only_a_time(self) -> bool:
        """Tells whether it asks what went on in a time, and names no subject."""
        names = {word for word in self.rest.split() if word.isupper() and len(word) > 1}  # IT, US
        has_name = bool(names) and not self.rest.isupper()
        is_general = set(words(self.rest)) <= _NO_SUBJECT
        return is_general and not has_name and any(period.phrase for period in self.periods)

    @property
    def has_words(self) -> bool:
        """Tells whether it names a subject. "What did we know as of May" only asks for a list."""
        if self.known_at is None:
            return bool(self.rest.strip())
        return not set(words(self.rest)) <= STOP_WORDS[ENGLISH] | _KNOWING


def read(query: str, windows: Sequence[str] | None, now: datetime) -> When:
    """Reads a query's dates. Explicit windows, even none at all, stand in for what it says."""
    if windows is not None:
        return When(query, [_explicit(window, now.date()) for window in windows])
    found, zone = read_query(query, now.date()), now.tzinfo
    periods = [_period(w.first, w.last, w.phrase, zone) for w in found.windows]
    known_at = day_span(found.as_of, found.as_of, zone)[1] if found.as_of else None
    rest = found.rest if periods or known_at else query
    return When(rest, periods, known_at, found.ambiguous, zone)


def narrowed(wanted: Filter, period: Period) -> list[Filter]:
    """Narrows a filter to memories that name a day of the period, and to those observed in it."""
    since = period.since if wanted.since is None else max(period.since, wanted.since)
    until = period.until if wanted.until is None else min(period.until, wanted.until)
    return [
        msgspec.structs.replace(wanted, dated=(period.first.toordinal(), period.last.toordinal())),
        msgspec.structs.replace(wanted, since=since, until=until),
    ]


def measure(db: Db, candidates: Sequence[Candidate], periods: Sequence[Period]) -> None:
    """Gives each candidate its signals from the dates that it names and was observed on."""
    by_seq = {candidate.seq: candidate for candidate in candidates}
    sql = "SELECT d.* FROM json_each(?) CROSS JOIN dates d ON revision = value"
    named: dict[int, float] = {}
    for seq, first, last, start in db.execute(sql, (each(by_seq),)):
        share = max(_share_within(first, last, period) for period in periods)
        if share > named.setdefault(seq, 0.0):
            named[seq], by_seq[seq].dated_at = share, start
    for candidate in candidates:
        content = named.get(candidate.seq, 0.0)
        observed = max(_closeness(candidate.observed_at, period) for period in periods)
        if content:
            candidate.date_match = "content"
        elif observed == 1:
            candidate.date_match = "observation"
        if candidate.seq in named and not content:
            observed *= OTHERWISE_DATED
        candidate.signals |= {"date": content, "observed": observed * (1 - content)}


def _share_within(first: int, last: int, period: Period) -> float:
    days = min(last, period.last.toordinal()) - max(first, period.first.toordinal()) + 1
    return float((max(days, 0) / (last - first + 1)) ** 0.25)


def _closeness(moment: int, period: Period) -> float:
    if period.since <= moment <= period.until:
        return 1.0
    days = max((moment - period.until) / LATE_TELLING_DAYS, period.since - moment) / DAY_MS
    return 0.7 * max(1 - days / 2, 0)


def _period(first: date, last: date, phrase: str | None, zone: tzinfo | None) -> Period:
    return Period(first, last, *day_span(first, last, zone), phrase)


def _explicit(window: str, today: date) -> Period:
    start, slash, end = (part.strip() for part in window.partition("/"))
    start, end = ("" if part == ".." else part for part in (start, end if slash else start))
    if _AS_IN_A_QUERY.search(window):
        found = read_query(window, today)
        if len(found.windows) == 1 and not found.rest:
            return _period(found.windows[0].first, found.windows[0].last, None, None)
    if not slash and _LATELY.fullmatch(start):
        end = "now"
    if "/" in end or not (start or end):
        raise invalid("time_windows", "holds a window that is not START/END", _EXAMPLE)
    first = parse_time("time_windows", start).date() if start else date.min
    last = parse_time("time_windows", end, end_of_day=True).date() if end else date.max
    whole = _period(first, last, None, None)
    since = parse_ms("time_windows", start) or whole.since
    until = parse_ms("time_windows", end, end_of_day=True) or whole.until
    if until < since:
        raise invalid("time_windows", "holds a window that ends before it starts", _EXAMPLE)
    return whole._replace(since=since, until=until)
