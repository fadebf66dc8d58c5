"""Dates counted from today: "last week", "three days ago", and "yesterday" in many languages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial

from memwell_daemon.text.dates.named import NOT_A_QUANTITY
from memwell_daemon.text.dates.periods import (
    MONTHS,
    NO_SUCH_DATE,
    SEASONS,
    WEEKDAYS,
    Found,
    Period,
    Source,
    containing,
    earliest,
    latest,
    shift,
    weekly,
    whole_months,
)
from memwell_daemon.text.dates.text import LETTER, ending_at, fold, words_of

_NUMBERS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    *("nineteen", "twenty"),
)
_COUNTS = {word: (number, number) for number, word in enumerate(_NUMBERS, 1)} | {
    "a couple of": (2, 3),
    "a couple": (2, 3),
    "couple of": (2, 3),
    "a few": (2, 5),
    "few": (2, 5),
    "several": (3, 7),
    "thirty": (30, 30),
    "a": (1, 1),
}
COUNT = rf"(?<![0-9][.,])(?<!ty[ -])(?<!half )(?:\d{{1,4}}|{'|'.join(_COUNTS)})"
UNIT = "day|night|week|fortnight|month|quarter|year"
WEEKLY = "|".join(("weekend", *WEEKDAYS))
ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3}
_DIRECTIONS = {"last": -1, "this past": -1, "this coming": 1, "this": 0, "next": 1}
_CALENDAR_UNITS = ("week", "month", "quarter", "year")
_NAMES = ("weekend", *_CALENDAR_UNITS, *WEEKDAYS, *MONTHS, *SEASONS)
RELATIVE_CUES = frozenset(_NAMES) | {"ago", "days", "weeks", "months", "years"}

_NEIGHBOUR = re.compile(rf"\b({'|'.join(_DIRECTIONS)}) ({'|'.join(_NAMES)})\b")
_DISTANCE = re.compile(rf"\b({COUNT}) ({UNIT})s? (ago|from now)\b")
_ROLLING = re.compile(
    rf"\b(?:the (past|last|next)|(past|last|next)(?= {COUNT} ))(?: ({COUNT}))? ({UNIT})s?\b"
    r"(?! (?:of|in|at|before|after)\b)"
)
_OWNER = re.compile(r"(?:\b(?:the|my|your|his|its|our|their|(?:in|on|during) her|very)|'s) \Z")
_PART_OF_YEAR = re.compile(
    rf"\b(?:({'|'.join(SEASONS)})|q([1-4])|({'|'.join(ORDINALS)}) quarter)"
    rf"(?: of |,? |-)((?:19|20)\d\d){NOT_A_QUANTITY}"
)
_YEAR = re.compile(rf"(?<![a-z0-9.:/#$-])(?:19|20)\d\d{NOT_A_QUANTITY}(?![-/]\d)")
_YEAR_CUE = re.compile(r"\b(?:in|since|during|until|year|en|em|nel|depuis|desde|seit|jahr) \Z")
_YEAR_WORD = re.compile(r" ?[年년](?! ?\d)| год")
_YEARS_AHEAD = 15  # Further on, a bare number is more likely a size, such as 2048.

# Words with another common sense are left out: "morgen" and "mañana" are also the morning,
# and Hindi "कल" is both yesterday and tomorrow.
_SPACED = {
    -2: "the day before yesterday, avant-hier, vorgestern, anteayer, anteontem, l'altro ieri, "
    "eergisteren, przedwczoraj, позавчера, позавчора, i förrgår, 그저께",
    -1: "yesterday, last night, hier, gestern, ayer, anoche, ontem, ieri, gisteren, wczoraj, "
    "včera, вчера, учора, вчора, igår, i går, eilen, tegnap, χθες, kemarin, hôm qua, "
    "أمس, אתמול, دیروز, 어제",
    0: "today, tonight, this morning, this afternoon, this evening, aujourd'hui, heute, hoy, "
    "hoje, oggi, vandaag, dzisiaj, dnes, сегодня, сьогодні, idag, i dag, tänään, bugün, σήμερα, "
    "hari ini, hôm nay, اليوم, היום, امروز, आज, 오늘",
    1: "tomorrow, demain, amanhã, domani, jutro, zítra, завтра, imorgon, i morgon, huomenna, "
    "holnap, yarın, αύριο, besok, غدًا, מחר, فردا, 내일",
    2: "the day after tomorrow, après-demain, übermorgen, pasado mañana, depois de amanhã, "
    "dopodomani, overmorgen, pojutrze, послезавтра, післязавтра, 모레",
}
_UNSPACED = {
    -2: "一昨日",
    -1: "昨天, 昨日, 昨晚, เมื่อวาน",
    0: "今天, 今日, 今晚, วันนี้",
    1: "明天, 明日, พรุ่งนี้",
    2: "明後日",
}
# "hier" is "here" in German and Dutch, so it needs French around it.
_FRENCH = re.compile(
    r"\b(?:[jlcn]'|qu'|on a\b|(?:le|la|les|nous|vous|est|une|et|que|quoi|avec|pour|soir|matin)\b)"
)


def count_range(words: str) -> tuple[int, int]:
    """Returns the least and the most that "3", "three" or "a few" can mean."""
    return _COUNTS.get(words) or (int(words), int(words))


def _is_ordinal_use(text: str, start: int, stop: int) -> bool:
    """Whether "last" or "next" counts from something other than today: "my last year"."""
    return text.startswith(" of ", stop) or bool(ending_at(_OWNER, text, start))


def about(origin: date, count: str, unit: str, direction: int) -> Period:
    """Returns the days that "two weeks" before or after a day can mean: people round to
    the unit.
    """
    first, last = sorted(shift(origin, direction * n, unit) for n in count_range(count))
    slack = {"week": 3, "fortnight": 3, "month": 15, "quarter": 45, "year": 182}.get(unit, 0)
    return shift(first, -slack), shift(last, slack)


def neighbours(source: Source) -> Iterator[Found]:
    for match in _NEIGHBOUR.finditer(source.folded):
        which, name = match.groups()
        if which in ("last", "next") and _is_ordinal_use(source.folded, *match.span()):
            continue
        if source.original[match.start(2) : match.end()] in ("may", "march") and (
            which == "this" or ending_at(_OWNER, source.folded, match.start())
        ):
            continue
        with suppress(*NO_SUCH_DATE):
            yield Found(*_neighbour(name, source.today, _DIRECTIONS[which]), *match.span())


def _neighbour(name: str, today: date, direction: int) -> Period:
    if name in _CALENDAR_UNITS:
        return containing(shift(today, direction, name), name)
    if name == "weekend" or name in WEEKDAYS:
        return weekly(name, today, direction)
    month, length = (SEASONS[name], 3) if name in SEASONS else (MONTHS.index(name) + 1, 1)
    period_in = partial(whole_months, month=month, count=length)
    current = earliest(period_in, today)
    under_way = current[0] <= today
    if direction < 0:
        return latest(period_in, shift(current[0], -1))
    if direction > 0:
        return period_in(current[0].year + under_way)
    return current if under_way else period_in(today.year)


def distances(source: Source) -> Iterator[Found]:
    for match in _DISTANCE.finditer(source.folded):
        count, unit, way = match.groups()
        with suppress(*NO_SUCH_DATE):
            first, last = about(source.today, count, unit, -1 if way == "ago" else 1)
            if source.is_query and abs(first - source.today).days > 1:
                # Who asks remembers less well than who wrote.
                first, last = shift(first, -1), shift(last, 1)
            yield Found(first, last, *match.span())


def rolling_periods(source: Source) -> Iterator[Found]:
    """Finds periods that end or start today: "the past three months"."""
    for match in _ROLLING.finditer(source.folded):
        which, count, unit = match[1] or match[2], match[3], match[4]
        # "The next day" and "the last night" count from a day in a story.
        if not count and (which == "next" or unit in ("day", "night")):
            continue
        if ending_at(_OWNER, source.folded, match.start()):
            continue
        length = count_range(count or ("few" if match[0].endswith("s") else "a"))[1]
        with suppress(*NO_SUCH_DATE):
            end = shift(source.today, length if which == "next" else -length, unit)
            yield Found(min(end, source.today), max(end, source.today), *match.span())


def parts_of_years(source: Source) -> Iterator[Found]:
    for match in _PART_OF_YEAR.finditer(source.folded):
        season, number, ordinal, year = match.groups()
        month = SEASONS.get(season) or 1 + 3 * (int(number) - 1 if number else ORDINALS[ordinal])
        yield Found(*whole_months(int(year), month, 3), *match.span())


def possible_years(source: Source) -> Iterator[Found]:
    for match in _YEAR.finditer(source.folded):
        if int(match[0]) <= source.today.year + _YEARS_AHEAD:
            yield Found(*whole_months(int(match[0]), 1, 12), *match.span())


def cued_years(source: Source) -> Iterator[Found]:
    text = source.folded
    for year in possible_years(source):
        if ending_at(_YEAR_CUE, text, year.start) or _YEAR_WORD.match(text, year.stop):
            yield year


def _offsets(table: dict[int, str]) -> dict[str, int]:
    return {fold(word): days for days, words in table.items() for word in words.split(", ")}


_SPACED_OFFSETS, _UNSPACED_OFFSETS = _offsets(_SPACED), _offsets(_UNSPACED)
_OFFSETS = _SPACED_OFFSETS | _UNSPACED_OFFSETS
DAY_WORD_CUES = frozenset(words_of(phrase)[-1] for phrase in _SPACED_OFFSETS)
UNSPACED_DAY_WORD = re.compile("|".join(_UNSPACED_OFFSETS))
_DAY_WORD = re.compile(
    rf"(?<!{LETTER})(?<![_.])(?:{'|'.join(_SPACED_OFFSETS)})(?!{LETTER}|[_(])"
    rf"|{UNSPACED_DAY_WORD.pattern}"
)


def day_words(source: Source) -> Iterator[Found]:
    text = source.folded
    for match in _DAY_WORD.finditer(text):
        start, stop = match.span()
        if match[0] == "hier" and not _FRENCH.search(text, max(0, start - 60), stop + 60):
            continue
        if match[0] == "last night" and _is_ordinal_use(text, start, stop):
            continue
        with suppress(*NO_SUCH_DATE):
            day = shift(source.today, _OFFSETS[match[0]])
            yield Found(day, day, start, stop)
