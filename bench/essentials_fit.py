"""Fits the weights of the essentials' signs and of `MEANING` on truth_sets/, and prints them.

It is a logistic regression on each note's likeliest topic. Every note counts twice, with its
vector and without, so that the same weights serve a store that has no model. A note's place and
length are left out: these sets state their essentials early and at length, as few projects do.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from bench import inside
from bench.ranking_fit import Vector
from bench.truth import fitted_sets
from memwell_daemon.index.essentials import leaning
from memwell_daemon.models.embedder import Embedder
from memwell_daemon.text.essentials import SIGNS, TOPICS, signs_in

SHRINKAGE = 1.0
SCALE = 10  # makes a leaning about as large as a sign, so that both shrink alike


def main() -> None:
    model = inside.embedder()
    notes = [note for items in fitted_sets().values() for note in items]
    evidence = np.array([_evidence(model, note["text"]) for note in notes])
    *signs, meaning, bias = fit(evidence, np.array([bool(n.get("essential")) for n in notes]))
    for name, weight in zip(SIGNS, signs, strict=True):
        print(f"{weight:4.1f} {name}")
    print(f"MEANING = {meaning * SCALE:.1f}; a score of {-bias:.1f} is even odds")


def fit(evidence: Vector, is_essential: Vector) -> Vector:
    """Takes a row for each note and topic: the signs, the leaning, and a 1 for the bias."""
    by_words = evidence.copy()
    by_words[..., -2] = 0
    rows, labels = np.vstack([evidence, by_words]), np.tile(is_essential, 2)

    def loss(weights: Vector) -> tuple[float, Vector]:
        odds = logsumexp(scores := rows @ weights, axis=1)
        errors = (expit(odds) - labels)[:, None] * softmax(scores, axis=1)
        pull = SHRINKAGE * np.append(weights[:-1], 0)
        value = np.sum(np.logaddexp(0, odds) - labels * odds) + pull @ weights / 2
        return float(value), np.tensordot(errors, rows) + pull

    return np.asarray(minimize(loss, np.zeros(rows.shape[2]), jac=True, method="L-BFGS-B").x)


def _evidence(model: Embedder, text: str) -> list[list[float]]:
    found, vector = signs_in(text), model.embed_passages([text])[0].vector
    leans = leaning(model, model.vector_floor, vector)
    return [
        [*(name in found and t in sign.topics for name, sign in SIGNS.items()), SCALE * leans[t], 1]
        for t in TOPICS
    ]


if __name__ == "__main__":
    main()
