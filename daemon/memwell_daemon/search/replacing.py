"""The chance that a note replaces an earlier one, by a small model that `bench.truth_fit` fits.

A note's nearest earlier notes compete with each other, and with the case that it replaces none.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from memwell_daemon.search.confidence import PAIR
from memwell_daemon.text.terms import is_unspaced, telling
from memwell_daemon.text.updates import announces_change

WEIGHTS_FILE = Path(__file__).with_name("replacing.json")
READ_CHARACTERS = 600
OPENING_WORDS = 5  # among which a note mostly names its subject
LEAST_CROWDING = 0.3  # or a project with few notes would make every pair look sure

_WORD, _NUMBER = re.compile(r"[a-z]+|0"), re.compile(r"\d+")

Between = NDArray[np.float32]  # the nearness of each note to each other, with the newer first


class Weights(msgspec.Struct):
    """Each adds to the log odds that a note replaces an earlier one."""

    by_meaning: dict[str, float]  # of the signals
    by_words: dict[str, float]  # of the same, where there are no vectors
    phrases: dict[str, float]  # in the newer note


class Wording(NamedTuple):
    text: str
    terms: set[str]
    opening: set[str]
    numbers: set[str]


WEIGHTS = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)


def read(text: str) -> Wording:
    terms = set(telling(text := text[:READ_CHARACTERS]))
    numbers = {term for term in terms if term[0].isdigit()}
    opening = terms.intersection(telling(" ".join(text.split()[:OPENING_WORDS])))
    return Wording(text, terms, opening - numbers, numbers)


def chances(newer: Wording, elders: Sequence[Wording], between: Between | None) -> list[float]:
    """Gives, for each of its elders, the chance that a note replaces it."""
    weights = WEIGHTS.by_words if between is None else WEIGHTS.by_meaning
    worded = sum(WEIGHTS.phrases.get(phrase, 0.0) for phrase in phrases(newer.text))
    odds = [
        math.exp(worded + sum(weights[name] * value for name, value in own.items()))
        for own in signals(newer, elders, between)
    ]
    return [each / (1 + sum(odds)) for each in odds]


def phrases(text: str) -> set[str]:
    """Gives a text's words and pairs of words, with 0 for every number."""
    words = _WORD.findall(_NUMBER.sub("0", text.lower()))
    return {*words, *map(" ".join, pairwise(words))}


def signals(
    newer: Wording, elders: Sequence[Wording], between: Between | None
) -> list[dict[str, float]]:
    """Measures each elder against the newer note. A term that many of them hold counts for less.

    No signal says which of the two is longer, as that depends on who writes.
    """
    holders = Counter(term for note in (newer, *elders) for term in note.terms)

    def weight(terms: set[str]) -> float:
        return sum(_size(term) / holders[term] for term in terms)

    tells, found = announces_change(newer.text), []
    for at, older in enumerate(elders, 1):
        shared, both_ways = weight(newer.terms & older.terms), ((newer, older), (older, newer))
        alike = shared / (weight(newer.terms | older.terms) or 1)
        differing = math.log1p(
            min(sum(map(_size, a.terms - a.numbers - b.terms)) for a, b in both_ways)
        )
        own = {
            "bias": 1.0,
            "tells_of_a_change": float(tells),
            "shared_terms": math.log1p(shared),
            "shared_number": float(bool(newer.numbers & older.numbers)),
            "differing_terms": differing,
            # "Staging has 2 replicas" and "Production has 12 replicas" are both true.
            "alike_but_differing": alike * differing,
            "alike_but_opening_apart": alike * all(a.opening - b.terms for a, b in both_ways),
        }
        if between is not None:
            own["nearness"] = float(between[0, at])
            # A note that is near to others too is a general one, so being near to it says less.
            own["crowding"] = float(np.delete(between[at], [0, at]).max(initial=LEAST_CROWDING))
        found.append(own)
    return found


def _size(term: str) -> float:
    return PAIR if is_unspaced(term) else 1.0
