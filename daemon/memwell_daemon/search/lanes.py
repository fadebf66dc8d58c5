"""Finding candidates by keyword and by vector. Filters apply before any list is cut."""

from collections.abc import Sequence

from memwell_daemon.index.space import Space
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.search.query import Query
from memwell_daemon.store import filters
from memwell_daemon.store.database import EACH, Db, each, numbers
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.terms import stem

NARROW = 3000  # revisions, up to which a scope is listed and scanned exactly
POSTINGS = 3000  # ranked by BM25 for one query
OVER_FETCH = (4, 16, 64)
HEAD_WEIGHT = 3


class Lanes:
    def __init__(self, db: Db, wanted: Filter) -> None:
        self._db = db
        self._wanted = wanted
        where, parameters = wanted.sql()
        sql = f"""SELECT json_group_array(seq)
            FROM (SELECT r.seq FROM revisions r WHERE {where} LIMIT ?)"""
        seqs = numbers(db, sql, *parameters, NARROW + 1)
        self.some = seqs  # all that are in scope, if it is narrow
        self.narrow = seqs if len(seqs) <= NARROW else None

    def by_keyword(self, query: Query, store_size: int, count: int) -> list[int]:
        """Finds candidates by the rarest terms. All the terms score them later."""
        present = sorted((t for t in query.terms if t.postings), key=lambda t: t.postings)
        if not present or self.narrow == []:
            return []
        # Only postings in scope are ranked, and the others are quick to pass over.
        allowance = POSTINGS * (min(store_size / len(self.narrow), 10) if self.narrow else 1)
        chosen = []
        for term in present:
            if (allowance := allowance - term.postings) < 0:
                break
            chosen.append(term)
        found = self.by_bm25(" OR ".join(term.match for term in chosen), count) if chosen else []
        if len(chosen) < len(present):
            # Common terms still single memories out when they come together.
            together = " AND ".join(f"({term.match})" for term in present[:4])
            found += self._newest(together, count // 2 if found else count)
            if len(found) < count // 2:
                found += self._newest(present[len(chosen)].match, count)
        return found

    def by_phrase(self, words: Sequence[str], languages: Sequence[str], count: int) -> list[int]:
        """Finds the newest revisions that hold these words in this order."""
        spellings = {" ".join(stem(word, language) for word in words) for language in languages}
        return self._newest(" OR ".join(f'"{s}"' for s in spellings), count) if spellings else []

    def by_vector(self, space: Space, vector: Vector, count: int) -> list[int]:
        """Finds the nearest revisions, through the index where that is quicker than a scan."""
        is_much_of_it = self.narrow is None or len(space.index) <= OVER_FETCH[0] * len(self.narrow)
        if is_much_of_it and space.index.is_complete:
            for factor in OVER_FETCH:
                keys = space.index.nearest(vector, count * factor)
                sql = """SELECT json_group_array(revision)
                    FROM json_each(?) CROSS JOIN passages ON seq = value"""
                nearest = list(dict.fromkeys(numbers(self._db, sql, each(keys))))
                found = filters.passing(self._db, self._wanted, nearest)
                if len(found) >= count or len(keys) >= len(space.index):
                    return found[:count]
        return self.scan(space, vector, count)

    def scan(self, space: Space, vector: Vector, count: int) -> list[int]:
        """Finds the nearest revisions exactly, by reading every vector in scope."""
        if self.narrow is None:
            where, parameters = self._wanted.sql()
            source = f"(SELECT r.seq AS value FROM revisions r WHERE {where})"
        else:
            source, parameters = "json_each(?)", [each(self.narrow)]
        sql = f"""SELECT json_group_array(revision) FROM (
            SELECT revision FROM {source} CROSS JOIN passages ON revision = value AND generation = ?
            ORDER BY vec_distance_cosine(vec_int8(vector), vec_int8(?)) NULLS LAST LIMIT ?)"""
        # A long memory has many passages, and must not crowd out the others.
        for factor in OVER_FETCH:
            rows = numbers(
                self._db, sql, *parameters, space.generation, vector.tobytes(), count * factor
            )
            if len(found := list(dict.fromkeys(rows))) >= count // 2 or len(rows) < count * factor:
                break
        return found[:count]

    def by_bm25(self, match: str, count: int) -> list[int]:
        """Finds the best revisions for an FTS5 match."""
        order = f"bm25(terms, {HEAD_WEIGHT}, 1)"
        if self.narrow is None:
            sql = f"""SELECT json_group_array(rowid)
                FROM (SELECT rowid FROM terms(?) ORDER BY {order} LIMIT ?)"""
            best = numbers(self._db, sql, match, count * 4)
            found = filters.passing(self._db, self._wanted, best)
            if len(found) >= count or len(best) < count * 4:
                return found[:count]
        return self._in_scope(match, order, count)

    def _newest(self, match: str, count: int) -> list[int]:
        return self._in_scope(match, "terms.rowid DESC", count)

    def _in_scope(self, match: str, order: str, count: int) -> list[int]:
        if self.narrow is None:
            where, parameters = self._wanted.sql(scanning=False)
            condition = f"CROSS JOIN revisions r ON r.seq = terms.rowid WHERE {where}"
        else:
            # The + keeps FTS5 from running the whole match again for each row in the list.
            condition = f"WHERE rowid BETWEEN ? AND ? AND +rowid IN {EACH}"
            parameters = [
                min(self.narrow, default=0),
                max(self.narrow, default=0),
                each(self.narrow),
            ]
        sql = f"""SELECT json_group_array(seq) FROM (
            SELECT terms.rowid AS seq FROM terms(?) {condition} ORDER BY {order} LIMIT ?)"""
        return numbers(self._db, sql, match, *parameters, count)
