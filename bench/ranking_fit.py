"""Fits the ranking's weights, by running the daemon's own scoring on kept pools."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from bench.measures import measures
from bench.pools import Pool
from memwell_daemon.search import weights
from memwell_daemon.search.scores import shares as signal_shares
from memwell_daemon.search.scores import sorts

Vector = NDArray[np.float64]
Slot = tuple[Any, Any]  # a table of weights, and a key in it

ROUNDS = 3
SHRINKAGE = 2e-4
HOPELESS = 0.01  # added to each answer's probability, so that no one question can dominate
STEP = 1e-3

SLOTS: list[Slot] = [
    *((row, at) for row in weights.TEXT.values() for at in range(len(row))),
    *((table, name) for table in (weights.CONTEXT, weights.PLAIN) for name in table),
]


def fit(sets: Mapping[str, Sequence[Pool]], shares: Mapping[str, float]) -> None:
    """Changes the weights in place. The score is not linear in them, so this goes in rounds."""
    for _ in range(ROUNDS):
        put(_best(*_linearised(sets, shares)))


def scores(pool: Pool) -> Vector:
    if not pool.candidates:
        return np.zeros(0)
    columns = signal_shares(pool.candidates, pool.usual, pool.encoder, pool.now)
    return np.asarray(sum(columns.values()))


def judged(pools: Sequence[Pool]) -> dict[str, float]:
    rankings = ([pool.labels[at] for at in np.argsort(-scores(pool))] for pool in pools)
    return measures([pool.asked for pool in pools], rankings, pools[0].by_conversation)


def current() -> Vector:
    return np.array([table[key] for table, key in SLOTS])


def put(values: Vector) -> None:
    for (table, key), value in zip(SLOTS, values.tolist(), strict=True):
        table[key] = round(value, 2) or 0.01


def _slopes(pool: Pool, base: Vector) -> Vector:
    """Each candidate's score, by each weight."""
    slopes = np.zeros((len(base), len(SLOTS)))
    columns = signal_shares(pool.candidates, pool.usual, pool.encoder, pool.now)
    used = [weights.TEXT[sort] for sort in sorts(pool.candidates, pool.encoder)]
    used += [weights.CONTEXT] if "context" in columns else []
    for at, (table, key) in enumerate(SLOTS):
        if table is weights.PLAIN:
            slopes[:, at] = columns[key] / table[key]
        elif any(table is other for other in used):
            table[key] += STEP
            slopes[:, at] = (scores(pool) - base) / STEP
            table[key] -= STEP
    return slopes


def _linearised(
    sets: Mapping[str, Sequence[Pool]], shares: Mapping[str, float]
) -> tuple[Vector, Vector, Vector, list[int], Vector]:
    """A contest for each answer that must be found: the right candidates against the wrong."""
    slopes, offsets, rights, sizes, importance = [], [], [], [], []
    for name, pools in sets.items():
        for pool in pools:
            labels = np.array(pool.labels)
            answers = [labels == label for label in pool.asked.relevant if label in pool.labels]
            if not answers:
                continue
            is_right, base = np.any(answers, axis=0), scores(pool)
            slope = _slopes(pool, base)
            for answer in (contests := answers if pool.by_conversation else [is_right]):
                entrants = answer | ~is_right
                slopes.append(slope[entrants])
                offsets.append((base - slope @ current())[entrants])
                rights.append(answer[entrants])
                sizes.append(int(entrants.sum()))
                importance.append(shares[name] / len(pools) / len(contests))
    stacked = np.vstack(slopes), np.concatenate(offsets), np.concatenate(rights)
    return *stacked, sizes, np.array(importance) / sum(importance)


def _best(
    slopes: Vector, offsets: Vector, is_right: Vector, sizes: list[int], importance: Vector
) -> Vector:
    """Minimises the softmax loss."""
    starts, contest = np.cumsum([0, *sizes])[:-1], np.repeat(np.arange(len(sizes)), sizes)

    def loss(values: Vector) -> tuple[float, Vector]:
        score = slopes @ values + offsets
        odds = np.exp(score - np.maximum.reduceat(score, starts)[contest])
        chance = odds / np.add.reduceat(odds, starts)[contest]
        won = np.add.reduceat(chance * is_right, starts)
        pull = (importance / (won + HOPELESS))[contest] * chance * (won[contest] - is_right)
        value = -importance @ np.log(won + HOPELESS) + SHRINKAGE * values @ values
        return float(value), slopes.T @ pull + 2 * SHRINKAGE * values

    bounds = [_bounds(table) for table, _ in SLOTS]
    return np.asarray(minimize(loss, current(), jac=True, method="L-BFGS-B", bounds=bounds).x)


def _bounds(table: Any) -> tuple[float | None, float | None]:
    if table is weights.PLAIN:
        return None, None
    # Every signal keeps some say, for the queries of sorts that no set has.
    return (0.0, 0.9) if table is weights.CONTEXT else (0.1, None)
