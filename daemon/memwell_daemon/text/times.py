"""Times are stored as epoch milliseconds, and read and shown as ISO 8601."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal
from unicodedata import normalize

from memwell.errors import invalid
from memwell_daemon.text.dates import find_dates, read_query

Order = Literal["day", "month"]  # which of them a date such as 01/02/2026 begins with

DAY_MS = 86_400_000
MAX_LENGTH = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_DAY, _LAST_DAY = date(1000, 1, 1), date(9998, 12, 31)
_MINUTES = {
    unit: minutes
    for minutes, units in {
        1: "m min minute",
        60: "h hr hour",
        1440: "d day",
        7 * 1440: "w wk week",
        30 * 1440: "mo month",
        365 * 1440: "y yr year",
    }.items()
    for unit in units.split()
}
_OFFSET = re.compile(
    r"(?:(?P<back>-|now ?-|(?:in )?(?:the )?(?:last|past))|(?P<on>\+|now ?\+|in))? ?"
    rf"(?P<count>\d{{1,6}}|an?(?= )|(?<=^past )) ?"
    rf"(?P<unit>{'|'.join(_MINUTES)})(?:(?<=[a-z]{{2}})s)?"
    r"(?:(?P<ago> ago)|(?P<hence> from now))?"
)
_LOOKING_AHEAD = ("expires_at", "review_at", "valid_to")  # in which 7d is +7d, and not -7d
# These take a period, such as "last week": its end if `end_of_day` is asked for, or else its start.
_BOUNDS = ("since", "until", "known_at", "review_at", "valid_from", "time_windows")
_EPOCH_NUMBER = re.compile(r"\d{9,13}(\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}[/.-]\d")
# dateutil wants these in capitals, and would read GMT+1 as POSIX does, with its sign flipped.
_UTC = re.compile(r"\b(?:gmt|utc|z)\b ?(?=([+-])?)", re.I)
# They differ in every part that a text may leave out.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2, 1)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def from_ms(ms: int, zone: tzinfo | None = None) -> datetime:
    """Returns the moment in `zone`, or in local time."""
    return (_EPOCH + timedelta(milliseconds=ms)).astimezone(zone)


def iso(ms: int) -> str:
    return from_ms(ms, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day_span(first: date, last: date, zone: tzinfo | None = None) -> tuple[int, int]:
    """Returns the first and the last millisecond of a run of days."""

    def midnight(day: date) -> int:
        return to_ms(_aware(datetime(day.year, day.month, day.day, tzinfo=zone)))

    first, last = (min(max(day, _FIRST_DAY), _LAST_DAY) for day in (first, last))
    return midnight(first), midnight(last + timedelta(days=1)) - 1


def parse_ms(field: str, text: str | None, *, end_of_day: bool = False) -> int | None:
    return to_ms(_aware(parse_time(field, text, end_of_day=end_of_day))) if text else None


def parse_time(
    field: str, text: str, *, end_of_day: bool = False, order: Order | None = None
) -> datetime:
    """Reads a typed time. It is naive, which means local, where the text names no zone.

    A date such as 01/02/2026 is refused unless `order` is given, and so is a year of two digits.
    Raises: MemwellError.
    """
    readers: list[Callable[[], datetime | None]] = [
        lambda: _parse(text.strip(), end_of_day, order),
        lambda: _from_now(text, is_ahead=field in _LOOKING_AHEAD),
        lambda: _edge_of_period(text, end_of_day) if field in _BOUNDS else None,
    ]
    for read in readers:
        with suppress(ValueError, ArithmeticError):
            if (moment := read()) and _FIRST_DAY <= moment.date() <= _LAST_DAY:
                return moment
    hint = "Write it as 2026-01-08, 2026-01-08T14:30:00Z, or from now as +30d or -2h."
    raise invalid(field, "is not a time that can be read in just one way", hint)


def _from_now(text: str, is_ahead: bool) -> datetime | None:
    """Reads "now", "+30d", "7d", "2 hours ago" and "the last 3 days"."""
    # A capital M is a month to some, and a minute to others.
    words = "" if re.search(r"\d ?M\b", text) else " ".join(text.lower().split())
    if not (said := _OFFSET.fullmatch("0m" if words == "now" else words)):
        return None
    is_back, is_on = said["back"] or said["ago"], said["on"] or said["hence"]
    count = int(said["count"]) if said["count"].isdigit() else 1
    span = timedelta(minutes=count * _MINUTES[said["unit"]])
    return datetime.now(UTC) + (span if not is_back and (is_on or is_ahead) else -span)


def _edge_of_period(text: str, is_end: bool) -> datetime | None:
    """Reads "last week", "March" or "2026" as a query would."""
    words = text.strip().replace("_", " ")
    for phrase in (words, f"in {words}") if len(words) <= MAX_LENGTH else ():
        read = read_query(phrase, date.today())
        if len(read.windows) == 1 and not read.rest:
            day = read.windows[0].last if is_end else read.windows[0].first
            midnight = datetime(day.year, day.month, day.day)
            return midnight + timedelta(days=1, milliseconds=-1) if is_end else midnight
    return None


def _parse(text: str, end_of_day: bool, order: Order | None) -> datetime:
    if _EPOCH_NUMBER.fullmatch(text):
        number = float(text)
        return _EPOCH + timedelta(seconds=number if number < 1e11 else number / 1000)
    try:
        moment, has_clock = datetime.fromisoformat(text), len(text) > len("2026-01-08")
    except ValueError:
        moment, has_clock = _parse_typed(text, order)
    if end_of_day and not has_clock:
        return moment + timedelta(days=1, milliseconds=-1)
    return moment


def _parse_typed(text: str, order: Order | None) -> tuple[datetime, bool]:
    """Such as "1:56 pm on 8 May, 2023", and whether it has a clock. Every reading must agree."""
    if len(text) > MAX_LENGTH or text.startswith(("+", "-")):
        raise ValueError
    from dateutil import parser

    text = _UTC.sub(lambda name: "" if name[1] else "UTC ", normalize("NFKC", text))
    if _YEAR_FIRST.match(text):
        order = "month"
    elif not order:
        text = _in_english(text)
    readings = set[datetime]()
    for default, guess in zip(_DEFAULTS, ("month", "day"), strict=True):
        day_first = (order or guess) == "day"
        moment, unread = parser.parse(
            text, default=default, dayfirst=day_first, tzinfos=_zone, fuzzy_with_tokens=True
        )
        if re.search(r"\d|[A-Z]{3}", "".join(unread)) or str(moment.year) not in text:
            raise ValueError
        readings.add(moment)
    if len({moment.date() for moment in readings}) > 1:
        raise ValueError
    return min(readings), len(readings) == 1


def _in_english(text: str) -> str:
    """dateutil knows neither "yesterday" nor the months of other languages."""
    if not (mentions := find_dates(text, date.today())):
        return text
    [mention] = mentions
    if mention.first != mention.last:
        raise ValueError
    return f"{text[: mention.start]} {text[mention.stop :]} , {mention.first:%d %b %Y}"


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """A name alone, such as CST, stands for several zones."""
    if name and offset is None:
        raise ValueError
    return None if offset is None else timezone(timedelta(seconds=offset))


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.astimezone()
