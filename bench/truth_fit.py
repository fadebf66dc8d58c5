"""Fits the model in search/replacing.py on the sets of notes, and writes its weights.

The sets whose names begin with "unseen" are left out, so that `bench.truth` can check it on them.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from bench import inside
from bench.harness import Json
from bench.ranking_fit import Vector
from bench.truth import fitted_sets
from memwell_daemon.models.embedder import Embedder, above, cosines
from memwell_daemon.search import neighbours, replacing
from memwell_daemon.search.replacing import Weights

LEAST_SETS = 14  # that must have a phrase, so that it is no project's own
SHRINKAGE, SPARSITY = 0.5, 3.0  # on the squares of the phrases' weights, and on their sizes
SIGNAL_SHRINKAGE = 0.002
LEAST_WEIGHT = 0.1


class Contest(NamedTuple):
    """A note, against its nearest earlier ones."""

    source: str
    phrases: set[str]
    signals: list[dict[str, float]]
    replaced: int | None  # which of them


def main() -> None:
    embedder, sets = inside.embedder(), fitted_sets()
    by_meaning, by_words = (
        [contest for name, items in sets.items() for contest in contests(name, items, model)]
        for model in (embedder, None)
    )
    signals, phrases = fit(by_meaning, common_phrases(by_meaning))
    weights = Weights(signals, fit(by_words, [], phrases)[0], phrases)
    replacing.WEIGHTS_FILE.write_text(json.dumps(msgspec.to_builtins(weights), indent=1) + "\n")


def contests(source: str, items: Sequence[Json], embedder: Embedder | None) -> Iterator[Contest]:
    """Leaves out a note whose replaced one is not among the nearest, as no weight would help."""
    texts = [item["text"] for item in items]
    notes = [replacing.read(text) for text in texts]
    if embedder:
        openings = [text[slice(*embedder.split(text)[0])] for text in texts]
        vectors = np.array([embedder.embed_passages([text])[0].vector for text in openings])
        near = above(np.array([cosines(one, vectors) for one in vectors]), embedder.vector_floor)
    else:
        near = np.array([[len(one.terms & other.terms) for other in notes] for one in notes])
    for at, item in enumerate(items):
        nearest = np.argsort(-near[at, :at], kind="stable")[: neighbours.CONSIDERED]
        elders = [other for other in nearest if near[at, other] >= neighbours.FARTHEST]
        ids, older = [items[o]["id"] for o in elders], item.get("replaces") or item.get("closes")
        if elders and older in (None, *ids):
            between = near[np.ix_([at, *elders], [at, *elders])] if embedder else None
            signals = replacing.signals(notes[at], [notes[other] for other in elders], between)
            phrases = replacing.phrases(notes[at].text)
            yield Contest(source, phrases, signals, ids.index(older) if older else None)


def common_phrases(found: Sequence[Contest]) -> list[str]:
    uses = {(phrase, contest.source) for contest in found for phrase in contest.phrases}
    counts = Counter(phrase for phrase, _ in uses)
    return sorted(phrase for phrase, count in counts.items() if count >= LEAST_SETS)


def fit(
    found: Sequence[Contest], phrases: Sequence[str], given: dict[str, float] | None = None
) -> tuple[dict[str, float], dict[str, float]]:
    """Minimises the softmax loss. Gives the weights of the signals, and of these phrases."""
    names = list(found[0].signals[0])
    signals = np.array([list(own.values()) for contest in found for own in contest.signals])
    owners = np.repeat(np.arange(len(found)), [len(contest.signals) for contest in found])
    has = np.array([[phrase in contest.phrases for phrase in phrases] for contest in found], bool)
    rows = sparse.hstack([sparse.csr_array(signals), sparse.csr_array(has)[owners]]).tocsr()
    offsets = np.array([sum((given or {}).get(p, 0.0) for p in c.phrases) for c in found])[owners]
    is_right = np.array([at == c.replaced for c in found for at in range(len(c.signals))])
    is_phrase = np.arange(rows.shape[1]) >= len(names)
    shrinkage, sparsity = np.where(is_phrase, SHRINKAGE, SIGNAL_SHRINKAGE), SPARSITY * is_phrase

    def loss(weights: Vector) -> tuple[float, Vector]:
        score = np.minimum(rows @ weights + offsets, 50)
        totals, sizes = 1 + np.bincount(owners, np.exp(score)), np.hypot(weights, 0.01)
        value = np.log(totals).sum() - score[is_right].sum()
        slope = rows.T @ (np.exp(score) / totals[owners] - is_right)
        value += shrinkage @ weights**2 + sparsity @ sizes
        return float(value), slope + 2 * shrinkage * weights + sparsity * weights / sizes

    best = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x.round(2).tolist()
    worded = zip(phrases, best[len(names) :], strict=True)
    kept = {phrase: weight for phrase, weight in worded if abs(weight) >= LEAST_WEIGHT}
    return dict(zip(names, best, strict=False)), kept


if __name__ == "__main__":
    main()
