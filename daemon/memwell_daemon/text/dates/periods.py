"""Calendar arithmetic. What falls off the calendar raises one of `NO_SUCH_DATE`."""

from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

import msgspec

Period = tuple[date, date]
NO_SUCH_DATE = (ValueError, OverflowError)

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# The first month of each northern season. A winter belongs to the year of its December.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAYS_IN = {"day": 1, "night": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Found(msgspec.Struct, frozen=True):
    """A period and the offsets of the words that name it."""

    first: date
    last: date
    start: int
    stop: int
    yearless: bool = False


class Source(msgspec.Struct, frozen=True):
    """A text being read, and the day from which it speaks."""

    original: str
    folded: str
    today: date
    is_query: bool

    def in_likely_year(self, period_in: Callable[[int], Period]) -> Period:
        """Gives a yearly period its year.

        A query looks back to the latest such period; a memory means the nearest.
        """
        if self.is_query:
            return latest(period_in, self.today)
        return min(_each_year(period_in, self.today), key=lambda p: abs(p[0] - self.today))


def _each_year(period_in: Callable[[int], Period], around: date) -> list[Period]:
    periods = []
    for year in range(around.year - 4, around.year + 3):  # Wide enough for 29 February.
        with suppress(*NO_SUCH_DATE):
            periods.append(period_in(year))
    return periods


def latest(period_in: Callable[[int], Period], limit: date) -> Period:
    """Returns the last of a yearly period to start on or before `limit`."""
    return max(period for period in _each_year(period_in, limit) if period[0] <= limit)


def earliest(period_in: Callable[[int], Period], limit: date) -> Period:
    """Returns the first of a yearly period to end on or after `limit`."""
    return min(period for period in _each_year(period_in, limit) if period[1] >= limit)


def shift(day: date, count: int, unit: str = "day") -> date:
    if unit in _DAYS_IN:
        return day + timedelta(days=count * _DAYS_IN[unit])
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def one_day(year: int, month: int, day: int) -> Period:
    return date(year, month, day), date(year, month, day)


def whole_months(year: int, month: int, count: int = 1) -> Period:
    first = date(year, month, 1)
    return first, shift(shift(first, count, "month"), -1)


def in_year(found: Found, year: int) -> Period:
    """Returns the same days, starting in another year."""
    years = year - found.first.year
    if found.first == found.last:
        return one_day(year, found.first.month, found.first.day)
    # Moving the day after the end keeps February whole in a leap year.
    return shift(found.first, years, "year"), shift(shift(shift(found.last, 1), years, "year"), -1)


def containing(day: date, unit: str) -> Period:
    """Returns the calendar week (from Monday), month, quarter or year that holds a day."""
    if unit == "week":
        return shift(day, -day.weekday()), shift(day, 6 - day.weekday())
    length = _MONTHS_IN[unit]
    return whole_months(day.year, day.month - (day.month - 1) % length, length)


def weekly(name: str, day: date, direction: int) -> Period:
    """Returns the weekend or named weekday wholly before a day (-1), in its week (0) or after it
    (1).
    """
    weekday, extra = (5, 1) if name == "weekend" else (WEEKDAYS.index(name), 0)
    first = shift(day, weekday - day.weekday())
    if direction < 0 and shift(first, extra) >= day:
        first = shift(first, -7)
    elif direction > 0 and first <= day:
        first = shift(first, 7)
    return first, shift(first, extra)
