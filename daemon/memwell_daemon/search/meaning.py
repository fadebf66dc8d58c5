"""Signals from the encoder: the nearest passage, and late interaction between tokens."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memwell_daemon.core.records import EXCHANGE
from memwell_daemon.index.space import Space
from memwell_daemon.models.embedder import Embedding, above, agreement, known_share
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.query import Query, query_forms
from memwell_daemon.store.database import Db, each
from memwell_daemon.text.terms import WORD

PASSAGES_READ = 4  # of one memory, by nearness
MAX_QUERY_TOKENS = 48
STOP_WORD_WEIGHT = 0.3


class Meaning:
    def __init__(self, space: Space, query: Query, embedding: Embedding) -> None:
        self.space = space
        self.vector = embedding.vector
        self.token_ends = embedding.offsets
        self._known = float(known_share(self.vector))
        weights = _token_weights(query.text, embedding.offsets, query)
        weightiest = np.argsort(-weights, kind="stable")[:MAX_QUERY_TOKENS]
        self._signs = embedding.signs[weightiest]
        self._weights = weights[weightiest] / weights[weightiest].sum()

    def measure(self, db: Db, candidates: Sequence[Candidate]) -> None:
        """Gives each candidate its signals from the encoder, unless it has yet to be embedded.

        As far as the model could not read the query or the passage, their words stand in for it.
        """
        embedder, by_seq = self.space.embedder, {c.seq: c for c in candidates}
        found = self.space.index.passages(self.vector, list(by_seq))
        if not len(found.keys):
            return
        keys, revisions, starts, stops = (column.tolist() for column in found[:4])
        nearness = above(found.cosines, embedder.vector_floor)
        trust = self._known * np.sqrt(found.known)
        chosen: dict[int, list[int]] = {}
        for row in np.argsort(-nearness * trust).tolist():
            if len(kept := chosen.setdefault(revisions[row], [])) < PASSAGES_READ:
                kept.append(row)
        for revision, stop, near in zip(revisions, stops, nearness.tolist(), strict=True):
            if by_seq[revision].kind == EXCHANGE:
                by_seq[revision].passages.append((stop, near))
        order = [row for kept in chosen.values() for row in kept]
        matches = above(self._best_matches(db, [keys[row] for row in order]), embedder.token_floor)
        late = (self._weights @ matches).tolist()
        firsts = np.cumsum([0, *map(len, chosen.values())])[:-1]
        by_token = np.maximum.reduceat(matches, firsts, axis=1).T * self._weights
        spread = by_token.sum(axis=1).tolist()
        for index, (first, (revision, kept)) in enumerate(zip(firsts, chosen.items(), strict=True)):
            own = late[first : first + len(kept)]
            best = kept[own.index(max(own))]
            candidate, share = by_seq[revision], float(trust[kept[0]])
            candidate.passage = (starts[best], stops[best]) if share else None
            candidate.matches = by_token[index] * share
            read = {"vector": float(nearness[kept[0]]), "late": max(own), "spread": spread[index]}
            guessed = candidate.meaning
            candidate.signals |= {
                name: share * value + (1 - share) * guessed[name] for name, value in read.items()
            }

    def _best_matches(self, db: Db, keys: Sequence[int]) -> NDArray[np.float32]:
        """For each query token (a row) and each passage (a column)."""
        # The index may be ahead of this view by a passage or two.
        sql = """SELECT coalesce(signs, zeroblob(?))
            FROM json_each(?) LEFT JOIN token_signs ON passage = value"""
        width = self._signs.shape[1]
        blobs: list[bytes] = [signs for (signs,) in db.execute(sql, (width, each(keys)))]
        tokens = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width)
        firsts = np.cumsum([0, *map(len, blobs)])[:-1] // width
        return np.maximum.reduceat(agreement(self._signs, tokens), firsts, axis=1)


def _token_weights(text: str, ends: Sequence[int], query: Query) -> NDArray[np.float32]:
    """A token weighs what its word does. The pieces of one word share in that."""
    by_word = {term.word: term.weight for term in query.terms}
    found = list(WORD.finditer(text))
    word_ends = [word.end() for word in found]
    owners = [bisect_left(word_ends, end) for end in ends]
    pieces = Counter(owners)
    weights = []
    for end, owner in zip(ends, owners, strict=True):
        if owner == len(found) or end <= found[owner].start():  # punctuation
            weights.append(0.01)
            continue
        parts = [by_word.get(form, STOP_WORD_WEIGHT) for form in query_forms(found[owner][0])]
        weights.append(max(parts, default=STOP_WORD_WEIGHT) * (len(parts) / pieces[owner]) ** 0.5)
    return np.array(weights, np.float32) + np.float32(1e-6)
