"""Where in a long memory a preview should begin."""

import re

from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.query import Query

WINDOW = 240
LONGEST_RUN_UP = 120
MAX_OCCURRENCES = 50

_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]")


def focus(text: str, candidate: Candidate, query: Query) -> int:
    """Finds the date asked for, else where the query's words gather, else the best passage."""
    if len(text) <= WINDOW:
        return 0
    if candidate.dated_at is not None:
        return sentence_start(text, candidate.dated_at)
    start, stop = candidate.passage or (0, len(text))
    weight, position = _densest(text[start:stop], candidate, query)
    elsewhere = _densest(text, candidate, query) if stop - start < len(text) else (0.0, 0)
    if elsewhere[0] > max(weight * 1.3, query.total_weight / 2):
        return sentence_start(text, elsewhere[1])
    return sentence_start(text, start + position)


def _densest(text: str, candidate: Candidate, query: Query) -> tuple[float, int]:
    lowered = text.lower()
    places = []
    for index, term in enumerate(query.terms):
        stem = term.stems.get(candidate.language, term.word)
        stem = term.word if " " in stem else stem  # a phrase of pairs
        needle = stem if term.word.startswith(stem) else stem[:-1]  # "retri" stands for "retry"
        at = -1
        for _ in range(MAX_OCCURRENCES):
            if (at := lowered.find(needle, at + 1)) < 0:
                break
            places.append((at, index))
    places.sort()
    best = (0.0, 0)
    for first, (at, _) in enumerate(places):
        near = {index for other, index in places[first : first + 32] if other < at + WINDOW}
        if (weight := sum(query.terms[index].weight for index in near)) > best[0]:
            best = weight, at
    return best


def sentence_start(text: str, position: int) -> int:
    """Finds where the sentence at a position begins, or a word near by if that is far back."""
    earliest = max(position - LONGEST_RUN_UP, 0)
    ends = list(_SENTENCE_END.finditer(text, earliest, position))
    if ends:
        return ends[-1].end()
    return text.find(" ", earliest, position) + 1 or earliest if earliest else 0
