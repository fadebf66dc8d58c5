"""Finds the dates in a text, running only the readers that could find one."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice

import msgspec

from memwell_daemon.text.dates import numeric, relative
from memwell_daemon.text.dates.named import lexicon, named_dates
from memwell_daemon.text.dates.periods import NO_SUCH_DATE, Found, Source, in_year
from memwell_daemon.text.dates.relative import DAY_WORD_CUES, UNSPACED_DAY_WORD, day_words
from memwell_daemon.text.dates.text import fold, words_of

MAX_MENTIONS = 64
_DIGIT = re.compile("[0-9]")
_YEAR = re.compile("[12][0-9]{3}")
_WHICH_YEAR = re.compile(r"(?:,| of)? (?:last|this|next) year")


class Mention(msgspec.Struct, frozen=True):
    """The days from `first` to `last` inclusive, named by `text[start:stop]`."""

    first: date
    last: date
    start: int
    stop: int


def find_dates(text: str, observed: date) -> list[Mention]:
    """Finds the dates written in a memory, in order. Relative words count from `observed`."""
    source = Source(text, fold(text), observed, is_query=False)
    dates = resolve(source, candidates(source))
    return [Mention(found.first, found.last, found.start, found.stop) for found in dates]


def candidates(source: Source) -> list[Found]:
    readers = _readers(source.folded)
    return [found for read in readers for found in islice(read(source), MAX_MENTIONS)]


def resolve(source: Source, candidates: Iterable[Found]) -> list[Found]:
    """Keeps the earliest and longest of the dates that overlap, and joins "8 May" to
    "last year".
    """
    kept: list[Found] = []
    for found in sorted(candidates, key=lambda found: (found.start, -found.stop)):
        previous = kept[-1] if kept else None
        if previous and found.start < previous.stop:
            continue
        if (
            previous
            and previous.yearless
            and _WHICH_YEAR.fullmatch(source.folded, previous.stop, found.stop)
        ):
            with suppress(*NO_SUCH_DATE):
                kept[-1] = Found(*in_year(previous, found.first.year), previous.start, found.stop)
        else:
            kept.append(found)
    return kept[:MAX_MENTIONS]


def _readers(folded: str) -> Iterator[Callable[[Source], Iterator[Found]]]:
    words = words_of(folded)
    unspaced = not folded.isascii()
    if digit := _DIGIT.search(folded):
        if _YEAR.search(folded, digit.start()):
            yield from (numeric.year_first_dates, numeric.year_last_dates, numeric.year_months)
            yield from (named_dates, relative.parts_of_years, relative.cued_years)
        elif not lexicon().cues.isdisjoint(words):
            yield named_dates
    if "月" in folded or "월" in folded:
        yield numeric.east_asian_dates
    if not relative.RELATIVE_CUES.isdisjoint(words):
        yield relative.neighbours
        if "ago" in folded or "from now" in folded:
            yield relative.distances
        yield relative.rolling_periods
    if not DAY_WORD_CUES.isdisjoint(words) or (unspaced and UNSPACED_DAY_WORD.search(folded)):
        yield day_words
