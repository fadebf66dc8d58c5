"""How rare a term is among the memories that are searched."""

import math
from collections.abc import Sequence

from memwell_daemon.store.database import Db, numbers

MAIN_LANGUAGE_SHARE = 0.02
COMMON = 500  # postings, from which counting is slow enough to be worth remembering
MOST_COUNTED_LOCALLY = 20_000
PRIOR_MEMORIES = 20  # a small scope borrows this much evidence from the whole store
MAX_CACHED = 10_000

# For each match, its postings, and the store's size at the time.
PostingsCache = dict[str, tuple[int, int]]


class Statistics:
    def __init__(self, db: Db, narrow: Sequence[int] | None, postings_cache: PostingsCache) -> None:
        """Reads the store's totals. `narrow` lists the revisions in scope, if they are few."""
        rows = list(db.execute("SELECT language, revisions, length FROM corpus WHERE revisions"))
        self.size: int = sum(count for _, count, _ in rows) or 1
        self.average_length: float = sum(length for *_, length in rows) / self.size or 1
        self.languages: list[str] = [language for language, *_ in rows]
        self.main_languages = [row[0] for row in rows if row[1] >= MAIN_LANGUAGE_SHARE * self.size]
        self._db = db
        self._postings_cache = postings_cache
        self._narrow = set(narrow) if narrow and len(narrow) < 0.8 * self.size else None
        self._span = (min(narrow), max(narrow)) if narrow else (0, 0)

    def postings(self, match: str) -> int:
        """Counts the revisions in the store that an FTS5 match finds."""
        count, size = self._postings_cache.get(match, (0, 0))
        if abs(size - self.size) < size / 20:
            return count
        count = int(self._db.execute("SELECT count(*) FROM terms(?)", (match,)).get)
        if count >= COMMON:
            if len(self._postings_cache) >= MAX_CACHED:
                self._postings_cache.clear()
            self._postings_cache[match] = count, self.size
        return count

    def weight(self, match: str, postings: int) -> float:
        """Gives a term's inverse document frequency, in the scope where that is known."""
        count, size = float(postings), self.size
        if self._narrow:
            size = len(self._narrow) + PRIOR_MEMORIES
            count = postings / self.size * size
            if 0 < postings <= MOST_COUNTED_LOCALLY:
                sql = "SELECT json_group_array(rowid) FROM terms(?) WHERE rowid BETWEEN ? AND ?"
                holders = self._narrow.intersection(numbers(self._db, sql, match, *self._span))
                count = len(holders) + postings / self.size * PRIOR_MEMORIES
        # The prior again: among three memories, a word that all of them hold still says something.
        return math.log(1 + (size + PRIOR_MEMORIES - count) / (count + 0.5))
