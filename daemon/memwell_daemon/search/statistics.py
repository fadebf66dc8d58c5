"""How rare a term is among the memories that are searched."""

import math

import numpy as np

from memwell_daemon.index.columns import Mask
from memwell_daemon.index.postings import Holders
from memwell_daemon.index.words import Words
from memwell_daemon.store.database import Db

MAIN_LANGUAGE_SHARE = 0.02
PRIOR_MEMORIES = 20  # a small scope borrows this much evidence from the whole store
MOST_OF_IT = 0.8  # of the store: the terms of so large a scope are as rare as the store's


class Statistics:
    def __init__(self, db: Db, words: Words, scope: Mask | None = None) -> None:
        rows = list(db.execute("SELECT language, revisions, length FROM corpus WHERE revisions"))
        self.size: int = sum(count for _, count, _ in rows) or 1
        self.average_length: float = sum(length for *_, length in rows) / self.size or 1
        self.languages: list[str] = [language for language, *_ in rows]
        self.main_languages = [row[0] for row in rows if row[1] >= MAIN_LANGUAGE_SHARE * self.size]
        self.holders = words.postings.of
        self._in_scope = 0 if scope is None else int(np.count_nonzero(scope))
        self._scope = scope if 0 < self._in_scope < MOST_OF_IT * self.size else None

    def weight(self, holders: Holders) -> float:
        """Gives a term's inverse document frequency, in the scope if there is one."""
        count, size = float(min(len(holders.seqs), self.size)), self.size
        if self._scope is not None:
            inside = int(np.count_nonzero(self._scope.take(holders.seqs, mode="clip")))
            count, size = inside + count / size * PRIOR_MEMORIES, self._in_scope + PRIOR_MEMORIES
        # The prior again: among three memories, a word that all of them hold still says something.
        return math.log(1 + (size + PRIOR_MEMORIES - count) / (count + 0.5))
