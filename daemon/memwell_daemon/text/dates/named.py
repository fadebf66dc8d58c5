"""Dates whose month is a name, in any CLDR locale. packaging/cldr_dates.py writes the names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache, partial
from pathlib import Path

import msgspec

from memwell_daemon.text.dates.numeric import YEAR
from memwell_daemon.text.dates.periods import NO_SUCH_DATE, Found, Period, Source, whole_months
from memwell_daemon.text.dates.text import TOKEN, ending_at, without_accents

LEXICON_FILE = Path(__file__).with_name("cldr.json")


class Lexicon(msgspec.Struct, frozen=True):
    credit: str
    # A folded name's month and the forms it is read in, such as "dMy My". A name that must not
    # be read has no forms: it stays so that a shorter name inside it is not read instead.
    months: dict[str, tuple[int, str]]
    # The opening words of the names that have several.
    openings: frozenset[str]
    # A text with no year names a date only if it holds one of these words.
    cues: frozenset[str]
    # Words that join the parts of a date: "de", "г", "gada".
    links: list[str]


@cache
def lexicon() -> Lexicon:
    return msgspec.json.decode(LEXICON_FILE.read_bytes(), type=Lexicon)


_ORDINAL = r"(?:st|nd|rd|th|er|o|°|\.o|e|-?го|-?е)?"
# A slash joins a day only to the next, as in "July 25/26": in "Jan 5/26" the 26 is a year.
_TO_NEXT_DAY = "|".join(rf"(?<=(?<![1-9]){day}/)(?=0?{day + 1}(?!\d))" for day in range(1, 31))
_UP_TO = rf"(?:-| (?:to|through|thru|until|till|and|&) |/(?:{_TO_NEXT_DAY}))"
_DAYS = rf"(?P<day>\d\d?){_ORDINAL}(?:\.?{_UP_TO}(?P<until>\d\d?){_ORDINAL})?"
_DAY_BEFORE = rf"(?<![a-z0-9$#])(?<![0-9][.:,/-]){_DAYS}"
_DAY_AFTER = rf"{_DAYS}(?![0-9]|[.:]\d)"
# Words that make the number before them a quantity.
NOT_A_QUANTITY = (
    r"(?![a-z0-9%]|[.:,]\d| (?:ms|[kmg]i?b|px|times|people|bytes|bits|tokens|rows|lines|files"
    r"|steps|items|chunks|words|chars|characters|seconds|minutes|hours|days|iterations)\b)"
)
_BUDDHIST_YEARS = range(2400, 2700)
_YEAR = rf"(?P<year>{YEAR}|2[4-6]\d\d)(?![0-9]|[.:]\d)"
_CLOCK = r"(?: \d\d:\d\d:\d\d(?: [a-z]{3,4})?)?"  # As `date` and git print it.
_GAP = r"(?:(?<=[\u0900-\u097f]):)?[ \t.,'/()#·\u05f3\u060c\u0f0b\u180e\u200f\u2e41\u030c-]{0,3}"
_YEAR_WORD = r"(?: ?(?:года|року|[гр]\.))?"
# "3 out of 2000" is not Portuguese, and "may the 2026 plan" is not a month.
_NOT_PROSE = r"(?!(?<=out|set) of | (?:a|the) )"
_NAME_GAP = re.compile(r"[^\n,;]{0,2}")
_VERBS = ("may", "march", "mar")
_DATE_CUE = re.compile(r"\b(?:on|since|until|till|from|between|before|after|due|of) (?:the )?\Z")


@cache
def _form(form: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The patterns for what stands before and after the month's name."""
    link = rf"(?:{_GAP}(?:{'|'.join(lexicon().links)})){{0,4}}{_GAP}"
    before, after = {
        "dMy": (_DAY_BEFORE + link, _NOT_PROSE + link + _YEAR + _YEAR_WORD),
        "Mdy": ("", rf"{link}{_DAY_AFTER}{_CLOCK}{link}{_YEAR}"),
        "yMd": (rf"(?<![0-9]){_YEAR}{link}", link + _DAY_AFTER),
        "ydM": (rf"(?<![0-9]){_YEAR}{link}{_DAYS}{link}", ""),
        "dM": (rf"{_DAY_BEFORE}(?:\.? ?| of | de | d'|-| ב)", ""),
        "Md": ("", rf"\.? {{1,2}}(?:the )?{_DAY_AFTER}{NOT_A_QUANTITY}"),
        "My": ("", _NOT_PROSE + link + _YEAR + NOT_A_QUANTITY + _YEAR_WORD),
        "yM": (rf"(?<![0-9]){_YEAR}{link}", ""),
    }[form]
    return re.compile(before + r"\Z"), re.compile(after)


def named_dates(source: Source) -> Iterator[Found]:
    months, openings = lexicon().months, lexicon().openings
    read_to = floor = 0
    for token in TOKEN.finditer(source.folded):
        word = without_accents(token[0])
        if (word not in months and word not in openings) or token.start() < read_to:
            continue
        if name := _longest_name(word, token):
            key, read_to = name
            with suppress(*NO_SUCH_DATE):
                if found := _date_around(source, key, token.start(), read_to, floor):
                    read_to = floor = found.stop
                    yield found


def _longest_name(key: str, token: re.Match[str]) -> tuple[str, int] | None:
    """The month name that starts at a token, and the offset where it stops."""
    text, stop, longest = token.string, token.end(), None
    while True:
        if key in lexicon().months:
            longest = key, stop
        following = TOKEN.search(text, stop, stop + 40) if key in lexicon().openings else None
        if not following or not _NAME_GAP.fullmatch(text, stop, following.start()):
            return longest
        key, stop = f"{key} {without_accents(following[0])}", following.end()


def _date_around(source: Source, name: str, start: int, stop: int, floor: int) -> Found | None:
    month, forms = lexicon().months[name]
    for form in forms.split():
        before, after = _form(form)
        right = after.match(source.folded, stop)
        left = right and ending_at(before, source.folded, start, floor)
        if not left or not right:
            continue
        if "y" not in form and _is_verb(source.original[start:stop], left, right):
            continue
        fields = left.groupdict() | right.groupdict()
        period_in = partial(_period, month=month, day=fields.get("day"), until=fields.get("until"))
        if "y" not in form:
            return Found(*source.in_likely_year(period_in), left.start(), right.end(), True)
        year = int(fields["year"])
        if year in _BUDDHIST_YEARS:
            if not "ก" <= name[0] <= "\u0eff":  # Only Thai and Lao count years that way.
                continue
            year -= 543
        return Found(*period_in(year), left.start(), right.end())
    return None


def _period(year: int, month: int, day: str | None, until: str | None) -> Period:
    if day is None:
        return whole_months(year, month)
    last = date(year, month, int(until or day))
    # In "28-2 May" the 28th is April's.
    return last.replace(day=min(int(day), last.day)), last


def _is_verb(name: str, left: re.Match[str], right: re.Match[str]) -> bool:
    """Tell "step 3 may fail" from "on 3 may", "3rd of may" and "may 3rd"."""
    return name in _VERBS and not (
        left[0].endswith(" of ")
        or right[0][-1:].isalpha()
        or ending_at(_DATE_CUE, left.string, left.start())
    )
