"""Finding candidates by keyword and by vector. Filters apply before any list is cut."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from memwell_daemon.index.space import Space
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.index.words import Words
from memwell_daemon.search.query import Term
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.terms import stem

K1, B = 1.2, 0.6  # of BM25
POSTINGS = 20_000  # past so many in scope, commoner terms only add to what the rarer ones found


class Lanes:
    def __init__(self, db: Db, words: Words, wanted: Filter) -> None:
        self.mask = words.columns.scope(db, wanted)
        self.size = int(np.count_nonzero(self.mask))
        self._words = words

    @cached_property
    def every(self) -> list[int]:
        return self.sample(self.size)

    def sample(self, count: int) -> list[int]:
        """Gives up to so many of the revisions in scope, evenly spread."""
        seqs: list[int] = np.flatnonzero(self.mask)[:: self.size // (count + 1) + 1].tolist()
        return seqs

    def holds(self, seq: int) -> bool:
        return seq < len(self.mask) and bool(self.mask[seq])

    def by_keyword(self, terms: Sequence[Term], average_length: float, count: int) -> list[int]:
        """Finds the best revisions by BM25, and of equal ones the newest."""
        scores, allowance = np.zeros(len(self.mask), np.float32), POSTINGS
        lengths, is_open = self._words.columns.lengths, self.mask
        for term in sorted((term for term in terms if term.postings), key=lambda t: t.postings):
            inside = is_open.take(term.holders.seqs, mode="clip")
            seqs, counts = term.holders.seqs[inside], term.holders.counts[inside]
            damping = lengths[seqs] * np.float32(K1 * B / average_length) + K1 * (1 - B)
            scores[seqs] += term.weight * counts / (counts + damping)
            if allowance >= 0 > (allowance := allowance - len(seqs)):
                is_open = scores > 0
        found = np.flatnonzero(scores)
        if len(found) > 8 * count:
            found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
        best: list[int] = found[np.argsort(scores[found], kind="stable")[::-1][:count]].tolist()
        return best

    def by_phrase(self, words: Sequence[str], languages: Sequence[str], count: int) -> list[int]:
        """Finds the newest revisions that hold these words in this order."""
        if not (spellings := {" ".join(stem(word, each) for word in words) for each in languages}):
            return []
        seqs = self._words.postings.of(" OR ".join(f'"{s}"' for s in spellings)).seqs
        newest: list[int] = seqs[self.mask.take(seqs, mode="clip")][::-1][:count].tolist()
        return newest

    def by_vector(self, space: Space, vector: Vector, count: int) -> list[int]:
        return space.index.nearest(vector, self.mask, count) if self.size else []
