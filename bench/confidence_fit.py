"""Fits `confidence`: a logistic regression of answerable questions against others."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from bench.pools import Pool
from bench.ranking_fit import Vector
from memwell_daemon.search import confidence, weights

SHRINKAGE = 3e-5
WRONGLY_STRONG = 0.12
FEWEST = 8  # questions, for a set to count
# A closer match never counts against an answer, and more or longer text never for one.
BOUNDS = [(0, None)] * 5 + [(None, 0)] * 4 + [(None, None)]


def fit(sets: Mapping[str, Sequence[Pool]], shares: Mapping[str, float]) -> None:
    """Changes the weights in place. A question with nothing relevant is unanswerable."""
    for encoder in weights.CONFIDENCE:
        rows = []
        for name, pools in sets.items():
            read = [p for p in pools if p.encoder == encoder and p.candidates and _is_fair(p)]
            if len(read) >= FEWEST:
                rows += [
                    (_evidence(p), bool(p.asked.relevant), shares[name] / len(read)) for p in read
                ]
        if len({is_answerable for _, is_answerable, _ in rows}) == 2:
            fitted = _regression(*map(np.array, zip(*rows, strict=True)))
            weights.CONFIDENCE[encoder] = fitted.round(1).tolist()


def fit_strong(sets: Mapping[str, Sequence[Pool]]) -> None:
    """Sets the bar for `strong` by the answerable questions, each asked without its answers."""
    for encoder in weights.STRONG:
        bars = [
            np.quantile(chances, 1 - WRONGLY_STRONG)
            for pools in sets.values()
            if len(chances := chances_unanswered(pools, encoder)) >= FEWEST
        ]
        if bars:
            weights.STRONG[encoder] = round(float(np.median(bars)), 4)


def chances_unanswered(pools: Sequence[Pool], encoder: str) -> list[float]:
    def without_answers(pool: Pool) -> Pool:
        pairs = zip(pool.candidates, pool.labels, strict=True)
        return pool._replace(candidates=[c for c, at in pairs if at not in pool.asked.relevant])

    others = (without_answers(p) for p in pools if p.encoder == encoder and p.asked.relevant)
    return [confidence.probability(_evidence(p), encoder) for p in others if p.candidates]


def share_of_none(pools: Sequence[Pool]) -> float:
    def is_none(pool: Pool) -> bool:
        return confidence.probability(_evidence(pool), pool.encoder) < confidence.WEAK[pool.encoder]

    return sum(not pool.candidates or is_none(pool) for pool in pools) / len(pools)


def _is_fair(pool: Pool) -> bool:
    """An answer that no lane found could not have been told from none."""
    return not pool.asked.relevant or any(
        label in pool.asked.relevant and candidate.meaning["vector"]
        for candidate, label in zip(pool.candidates, pool.labels, strict=True)
    )


def _evidence(pool: Pool) -> list[float]:
    usual = [c for c in pool.candidates if c.seq in pool.usual] or pool.candidates
    return confidence.evidence(usual, pool.query, pool.scope_size)


def _regression(evidence: Vector, is_answerable: Vector, importance: Vector) -> Vector:
    for side in (is_answerable, ~is_answerable):  # even odds beforehand
        importance[side] /= 2 * importance[side].sum()

    def loss(values: Vector) -> tuple[float, Vector]:
        odds = evidence @ values
        value = importance @ (np.logaddexp(0, odds) - is_answerable * odds)
        slope = evidence.T @ (importance * (1 / (1 + np.exp(-odds)) - is_answerable))
        return float(value + SHRINKAGE * values @ values), slope + 2 * SHRINKAGE * values

    start = np.zeros(len(BOUNDS))
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=BOUNDS).x)
