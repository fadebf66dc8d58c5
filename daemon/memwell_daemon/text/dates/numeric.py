"""Dates whose month is a number: 2026-01-08, 25/12/2026, 2026年1月8日."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from memwell_daemon.text.dates.periods import (
    NO_SUCH_DATE,
    Found,
    Period,
    Source,
    one_day,
    whole_months,
)
from memwell_daemon.text.dates.text import ending_at

YEAR = r"(?:1[5-9]|2[01])[0-9][0-9]"
_START = r"(?<![0-9])(?<![0-9]\.)"
_END = r"(?![0-9]|\.[0-9])"
_TIME = r"(?:[t ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:z|[+-]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"{_START}({YEAR})([-/]|\. ?)(\d\d?)\2(\d\d?){_END}{_TIME}")
# ISO 8601 leaves out of an interval's end what its start has said: 2026-07-25/26.
_SHORT_END = re.compile(r"(?:/|--?|\.\.| to )(?:(\d\d)-)?(\d\d)(?![\w/:-]|\.\d)")
_YEAR_MONTH = re.compile(r"(?<![a-z0-9./:#-])((?:19|20)\d\d)[-/](\d\d)(?![a-z0-9]|[-/.:]\d)")
_YEAR_LAST = re.compile(
    rf"{_START}(?<![0-9][/-])(\d\d?)(\u200f?/|-|\. ?)(\d\d?)\2({YEAR}|(?<=/)\d\d){_END}"
)
_VERSION_CUE = re.compile(r"(?:\bv|\b(?:version|ver|build|release)[ .:]{1,2}|[=~^@]=)\Z")
_HAN_DIGITS = "一二三四五六七八九"
_COUNT = rf"\d\d?|[二三]?十[{_HAN_DIGITS}]?|[{_HAN_DIGITS}]"
_EAST_ASIAN = re.compile(
    rf"(?<![0-9十])(?:({YEAR}) ?[年년] ?)?({_COUNT}) ?[月월](?: ?({_COUNT}) ?[日일号號])?"
)


def year_first_dates(source: Source) -> Iterator[Found]:
    for match in _YEAR_FIRST.finditer(source.folded):
        year, separator, month, day = match.groups()
        like_a_version = separator == "." and len(month + day) < 4
        if not like_a_version and not _called_a_version(match):
            with suppress(*NO_SUCH_DATE):
                found = Found(*one_day(int(year), int(month), int(day)), *match.span())
                yield _with_short_end(source, found) if source.is_query else found


def _with_short_end(source: Source, found: Found) -> Found:
    if end := _SHORT_END.match(source.folded, found.stop):
        with suppress(*NO_SUCH_DATE):
            last = found.first.replace(month=int(end[1] or found.first.month), day=int(end[2]))
            if last > found.first:
                return Found(found.first, last, found.start, end.end())
    return found


def year_last_dates(source: Source) -> Iterator[Found]:
    for match in _YEAR_LAST.finditer(source.folded):
        left, separator, right, year = match.groups()
        readings = _readings(match)
        like_a_version = separator == "." and len(left + right) < 4 and int(left) <= 12
        if (
            len(readings) == 1
            and len(year) == 4
            and not (like_a_version or _called_a_version(match))
        ):
            yield Found(*readings.pop(), *match.span())


def year_months(source: Source) -> Iterator[Found]:
    for match in _YEAR_MONTH.finditer(source.folded):
        year, month = int(match[1]), int(match[2])
        if 1 <= month <= 12 and month != (year + 1) % 100:  # 2011-12 may be two years.
            yield Found(*whole_months(year, month), *match.span())


def ambiguous_spans(folded: str) -> Iterator[tuple[int, int]]:
    """Finds where a date has several readings: 03/04/2026, or 25/12/26 with its year at
    either end.
    """
    for match in _YEAR_LAST.finditer(folded):
        needed = 2 if len(match[4]) == 4 else 1
        if len(_readings(match)) >= needed and not _called_a_version(match):
            yield match.span()


def east_asian_dates(source: Source) -> Iterator[Found]:
    for match in _EAST_ASIAN.finditer(source.folded):
        year, month, day = (_number(group) if group else None for group in match.groups())
        if month is None or (year is None and day is None and not source.is_query):
            continue
        period_in = (
            partial(whole_months, month=month)
            if day is None
            else partial(one_day, month=month, day=day)
        )
        with suppress(*NO_SUCH_DATE):
            period = period_in(year) if year else source.in_likely_year(period_in)
            yield Found(*period, *match.span(), yearless=not year)


def _readings(match: re.Match[str]) -> set[Period]:
    left, right, year = int(match[1]), int(match[3]), int(match[4])
    readings = set()
    for month, day in ((left, right), (right, left)):
        with suppress(ValueError):
            readings.add(one_day(year, month, day))
    return readings


def _called_a_version(match: re.Match[str]) -> bool:
    return match[2] == "." and bool(ending_at(_VERSION_CUE, match.string, match.start()))


def _number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    tens, ten, units = written.rpartition("十")
    value = _HAN_DIGITS.index(units) + 1 if units else 0
    return value + 10 * (_HAN_DIGITS.index(tens) + 1 if tens else len(ten))
