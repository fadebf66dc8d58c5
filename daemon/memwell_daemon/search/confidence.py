"""Knowing when there is nothing, and how many of the candidates are worth showing."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memwell_daemon.search import weights
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.query import Query
from memwell_daemon.search.shortlist import Shortlist
from memwell_daemon.text.terms import is_unspaced

Confidence = Literal["strong", "weak", "none"]

# Of the chance that the scope holds something on the query's subject. Hiding a match costs more
# than showing a weak one, and more so with no model to see a paraphrase.
WEAK = {"english": 0.23, "multilingual": 0.3, "foreign": 0.3, "no model": 0.2}
ON_THE_SUBJECT = 0.75
EVERY_WORD = 0.95  # coverage
ENOUGH_PAIRS = 0.2  # coverage of a query without spaces, many of whose pairs straddle two words
WITHIN = 4.0  # points of the best score
LEAST_NEARNESS, NEARLY = 0.1, 0.7  # a cosine; a share of the best one
NEAREST = 8
LARGEST_FITTED = 8000  # memories in a scope
STANDS_OUT = 0.45, 0.2  # the best cosine, and its lead over the last of the nearest
PAIR = 0.3  # of a word: what a pair of characters counts for in a script without spaces


class Verdict(NamedTuple):
    confidence: Confidence = "none"
    chance: float = 0.0  # that the scope holds something on the query's subject
    relevant: Sequence[Candidate] = ()


def judge(ranked: Sequence[Candidate], shortlist: Shortlist) -> Verdict:
    """Says how likely the candidates are to hold an answer, and which of them are relevant."""
    query, encoder = shortlist.query, shortlist.encoder
    if not query.terms and (dated := [c for c in ranked if c.date_match]):
        return Verdict("strong", 1.0, dated)
    nearest = max((candidate.signals.get("vector", 0) for candidate in ranked), default=0)
    if not (plausible := [candidate for candidate in ranked if _has_bearing(candidate, nearest)]):
        return Verdict()
    usual = [candidate for candidate in ranked if candidate.seq in shortlist.usual] or ranked
    chance = probability(found := evidence(usual, query, shortlist.scope_size), encoder)
    if chance < ON_THE_SUBJECT and shortlist.scope_size > NEAREST:
        chance = probability([*found[:-3], *_room(shortlist.distinct_size())], encoder)
    if chance < WEAK[encoder] and not _is_plain(usual, plausible, shortlist):
        return Verdict()
    best_dated = next((candidate for candidate in plausible if candidate.date_match), plausible[0])
    relevant = [
        candidate
        for candidate in plausible
        if candidate.score >= (best_dated if candidate.date_match else plausible[0]).score - WITHIN
        or candidate.signals["coverage"] >= EVERY_WORD
    ]
    return Verdict("strong" if chance >= weights.STRONG[encoder] else "weak", chance, relevant)


def evidence(candidates: Sequence[Candidate], query: Query, scope_size: int) -> list[float]:
    """Measures how good the best matches are, and how much room chance had to produce them."""
    meanings = [candidate.meaning for candidate in candidates]
    nearest = sorted((meaning["vector"] for meaning in meanings), reverse=True)[:NEAREST]
    return [
        nearest[0],
        sum(nearest) / NEAREST,
        max(meaning["spread"] for meaning in meanings),
        max(candidate.signals["coverage"] for candidate in candidates),
        max(candidate.signals["nearness"] for candidate in candidates),
        math.log1p(sum(PAIR if is_unspaced(term.word) else 1 for term in query.terms)) / 2,
        sum(math.log1p(candidate.length) for candidate in candidates) / len(candidates) / 5,
        *_room(scope_size),
    ]


def _room(scope_size: int) -> list[float]:
    size = math.log1p(min(scope_size, LARGEST_FITTED)) / 10
    return [size, size**2, 1.0]


def probability(found: Sequence[float], encoder: str) -> float:
    """Turns `evidence` into the chance that the scope holds something on the subject."""
    odds = sum(value * w for value, w in zip(found, weights.CONFIDENCE[encoder], strict=True))
    return 1 / (1 + math.exp(-odds))


def _is_plain(
    usual: Sequence[Candidate], plausible: Sequence[Candidate], shortlist: Shortlist
) -> bool:
    """Tells whether anyone would see a match here, whatever its chance comes to."""
    best = plausible[0]
    return (
        _one_stands_out(usual)
        or _any_is_literal(plausible, shortlist.query)
        or any(f" {name.stems[best.language]} " in best.body for name in shortlist.names())
    )


def _one_stands_out(candidates: Sequence[Candidate]) -> bool:
    """The one memory on its subject, however many there are on others."""
    nearest = sorted((c.signals.get("vector", 0) for c in candidates), reverse=True)[:NEAREST]
    return nearest[0] > STANDS_OUT[0] and nearest[0] - nearest[-1] > STANDS_OUT[1]


def _any_is_literal(candidates: Sequence[Candidate], query: Query) -> bool:
    """One has every word, or the date of a query that says little else ("what happened on…")."""
    is_in_pairs = 2 * sum(is_unspaced(term.word) for term in query.terms) > len(query.terms)
    enough = ENOUGH_PAIRS if is_in_pairs else EVERY_WORD
    if_dated = 0.5 if len(query.terms) > 2 else 0
    return any(c.signals["coverage"] >= (if_dated if c.date_match else enough) for c in candidates)


def _has_bearing(candidate: Candidate, nearest: float) -> bool:
    """With no word in common it must be near in meaning, unless it is a turn and has context."""
    if candidate.signals["coverage"] or candidate.date_match:
        return True
    least = LEAST_NEARNESS if candidate.thread else max(LEAST_NEARNESS, NEARLY * nearest)
    return candidate.signals.get("vector", 0) > least
