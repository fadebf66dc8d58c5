"""Adds a candidate's signals up to its score."""

from collections.abc import Sequence

from memwell_daemon.search.candidates import Candidate

WEIGHTS = {"keyword": 4.0, "vector": 4.0, "late": 8.0, "speaker": 1.0, "date": 2.0, "observed": 1.5}


def first_glance(candidate: Candidate) -> float:
    return sum(weight * candidate.signals.get(name, 0.0) for name, weight in WEIGHTS.items())


def rank(candidates: Sequence[Candidate], now: int) -> list[Candidate]:
    for candidate in candidates:
        candidate.score = first_glance(candidate)
    return sorted(candidates, key=lambda c: (c.score, c.seq), reverse=True)
