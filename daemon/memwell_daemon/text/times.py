"""Times are stored as epoch milliseconds, and read and shown as ISO 8601."""

import re
import time
from datetime import UTC, date, datetime, timedelta, tzinfo

from memwell.errors import invalid
from memwell_daemon.text.dates import find_dates

DAY_MS = 86_400_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_DAY, _LAST_DAY = date(1000, 1, 1), date(9998, 12, 31)
_MINUTES = {"m": 1, "h": 60, "d": 1440, "w": 7 * 1440, "y": 365 * 1440}
_OFFSET = re.compile(r"([+-]\d{1,6})([mhdwy])")
_EPOCH_NUMBER = re.compile(r"\d{9,13}(\.\d+)?")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)( \(\w+\))?")
_CLOCK = re.compile(r"\b(\d{1,2}):(\d\d)(?::(\d\d))?\s*([ap]m)?( ?(?:gmt|utc|z)\b)?", re.I)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def from_ms(ms: int, zone: tzinfo | None = None) -> datetime:
    """In `zone`, or in local time."""
    return (_EPOCH + timedelta(milliseconds=ms)).astimezone(zone)


def iso(ms: int) -> str:
    return from_ms(ms, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day_span(first: date, last: date, zone: tzinfo | None = None) -> tuple[int, int]:
    """The first and the last millisecond of a run of days."""

    def midnight(day: date) -> int:
        return to_ms(_aware(datetime(day.year, day.month, day.day, tzinfo=zone)))

    first, last = (min(max(day, _FIRST_DAY), _LAST_DAY) for day in (first, last))
    return midnight(first), midnight(last + timedelta(days=1)) - 1


def parse_ms(field: str, text: str | None, *, end_of_day: bool = False) -> int | None:
    return to_ms(_aware(parse_time(field, text, end_of_day=end_of_day))) if text else None


def parse_time(field: str, text: str, *, end_of_day: bool = False) -> datetime:
    """Naive where the text names no zone, which means local time."""
    try:
        moment = _parse(text.strip(), end_of_day)
        if _FIRST_DAY <= moment.date() <= _LAST_DAY:
            return moment
    except (ValueError, OverflowError):
        pass
    hint = "Write it as 2026-01-08, 2026-01-08T14:30:00Z, or from now as +30d or -2h."
    raise invalid(field, "is not a time that can be read in just one way", hint)


def _parse(text: str, end_of_day: bool) -> datetime:
    if offset := _OFFSET.fullmatch(text):
        return datetime.now(UTC) + timedelta(minutes=int(offset[1]) * _MINUTES[offset[2]])
    if _EPOCH_NUMBER.fullmatch(text):
        number = float(text)
        return _EPOCH + timedelta(seconds=number if number < 1e11 else number / 1000)
    text = _YEAR_FIRST.sub(r"\1-\2-\3", text)
    try:
        moment, has_clock = datetime.fromisoformat(text), len(text) > len("2026-01-08")
    except ValueError:
        moment, has_clock = _parse_words(text)
    if end_of_day and not has_clock:
        return moment + timedelta(days=1, milliseconds=-1)
    return moment


def _parse_words(text: str) -> tuple[datetime, bool]:
    """Such as "1:56 pm on 8 May, 2023". Nothing that looks like a number may be left unread."""
    clock = _CLOCK.search(text[:100])
    rest = _CLOCK.sub(" ", text[:100], count=1)
    [mention] = find_dates(rest, date.today())
    unread = rest[: mention.start] + rest[mention.stop :]
    if mention.first != mention.last or re.search(r"\d|[A-Z]{3}", unread) or len(text) > 100:
        raise ValueError
    day = datetime(mention.first.year, mention.first.month, mention.first.day)
    if not clock:
        return day, False
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + (12 if clock[4].lower() == "pm" else 0)
    minute, second, zone = int(clock[2]), int(clock[3] or 0), UTC if clock[5] else None
    return day.replace(hour=hour, minute=minute, second=second, tzinfo=zone), True


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.astimezone()
