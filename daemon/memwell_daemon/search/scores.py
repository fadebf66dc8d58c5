"""Adds a candidate's signals up to its score. Scores are fused, not ranks."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from memwell_daemon.search import weights
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.weights import Encoder
from memwell_daemon.text.times import DAY_MS

Column = NDArray[np.float64]

# A floor under a signal's deviation, so that noise among alike candidates is not blown up.
LEAST_DEVIATION, LEAST_SHARE_OF_MEAN = 0.02, 0.15
TELLING_TURN = 32  # terms, below which a turn is less likely to say anything
USUAL_LENGTH = 30
RECENCY_HALF_LIFE_MS = 90 * DAY_MS
MUCH_USED = 50


def rough_score(candidate: Candidate) -> float:
    """Estimates a score, well enough to choose the turns whose neighbours to load."""
    signals = candidate.signals
    return signals["keyword"] + signals.get("vector", 0) + 2 * signals.get("late", 0)


def rank(
    candidates: Sequence[Candidate], usual: Collection[int], encoder: Encoder, now: int
) -> list[Candidate]:
    """Scores and sorts candidates. `usual` set the scale, so asking for more changes no score."""
    if not candidates:
        return []
    columns = shares(candidates, usual, encoder, now)
    for candidate, row in zip(candidates, np.array(list(columns.values())).T.tolist(), strict=True):
        candidate.shares, candidate.score = dict(zip(columns, row, strict=True)), sum(row)
    return sorted(candidates, key=lambda c: (c.score, c.seq), reverse=True)


def shares(
    candidates: Sequence[Candidate], usual: Collection[int], encoder: Encoder, now: int
) -> dict[str, Column]:
    """Gives each signal's share of every candidate's score."""
    rows = [at for at, c in enumerate(candidates) if c.seq in usual] or list(range(len(candidates)))
    counts = sorts([candidates[at] for at in rows], encoder)
    blend = np.dot(list(counts.values()), [weights.TEXT[sort] for sort in counts]) / counts.total()
    signals = np.array([_text_signals(candidate) for candidate in candidates])[:, : len(blend)]
    floors = LEAST_DEVIATION + LEAST_SHARE_OF_MEAN * np.abs(signals[rows].mean(axis=0))
    text = signals * (blend / np.hypot(signals[rows].std(axis=0), floors))
    columns = dict(zip(weights.TEXT_SIGNALS, text.T, strict=False))
    if any(candidate.thread for candidate in candidates):
        columns["context"] = np.array(_context(candidates, text.sum(axis=1).tolist()))
    plain = _plain_signals(candidates, now)
    for name, weight in (weights.PLAIN | weights.CHOSEN).items():
        found = plain[name] if name in plain else [c.signals.get(name, 0.0) for c in candidates]
        columns[name] = np.multiply(found, weight)
    return columns


def sorts(candidates: Sequence[Candidate], encoder: Encoder) -> Counter[str]:
    """Counts how many candidates call for each row of the weights."""
    if encoder in weights.TEXT:
        return Counter([encoder])
    return Counter(
        "turns" if c.thread else "code" if c.form == "code" else "prose" for c in candidates
    )


def _text_signals(candidate: Candidate) -> list[float]:
    signals = candidate.signals
    if "vector" not in signals:
        signals = signals | candidate.meaning
    return [signals[name] for name in weights.TEXT_SIGNALS]


def _context(candidates: Sequence[Candidate], totals: Sequence[float]) -> list[float]:
    """A turn is lifted towards a question that it answers, and the best turn of its thread."""
    questions: dict[int | None, float] = {}
    best: dict[str | None, float] = {}
    for candidate, score in zip(candidates, totals, strict=True):
        best[candidate.thread] = max(best.get(candidate.thread, score), score)
        if candidate.form == "question":
            questions[candidate.seq] = score
    share = weights.CONTEXT
    return [
        share["question"] * max(questions.get(turn.before, own) - own, 0)
        + share["thread"] * (best[turn.thread] - own)
        if turn.thread
        else 0.0
        for turn, own in zip(candidates, totals, strict=True)
    ]


def _plain_signals(candidates: Sequence[Candidate], now: int) -> dict[str, Column]:
    rows = [
        (
            c.importance,
            c.observed_at,
            c.uses,
            c.length,
            bool(c.thread),
            c.form == "question",
            c.before is None,
        )
        for c in candidates
    ]
    importance, observed_at, uses, length, is_turn, asks, is_first = np.array(rows, float).T
    return {
        "importance": (importance - 1) / 4,
        "recency": 1 / (1 + np.maximum(now - observed_at, 0) / RECENCY_HALF_LIFE_MS),
        "use": np.minimum(np.log1p(uses) / math.log1p(MUCH_USED), 1),
        "short": is_turn * np.maximum(1 - np.log1p(length) / math.log1p(TELLING_TURN), 0),
        "asks": is_turn * asks,
        "opens_thread": is_turn * is_first,
        "raw_turn": is_turn,
        # Of many passages, one is likelier to match by chance.
        "long": (1 - is_turn) * np.minimum(np.log1p(length / USUAL_LENGTH) / 4, 1),
    }
