"""Which revisions hold a term, and how often. Each term is read from FTS5 once, and then kept."""

import re
from collections import Counter, deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memwell_daemon.index.warm import Warm
from memwell_daemon.store.database import Db, numbers

HEAD_WEIGHT = 3  # of a term in a title, a key or a tag
MOST_KEPT = 1_500_000  # postings; a term counts for some too
PER_TERM = 50
MOST_FOLLOWED = 200  # revisions in one step; after more, reading the terms again costs less

_TOKEN = re.compile(r"[a-z0-9+#\x80-\U0010ffff]+")  # as the table's tokenizer cuts them
_PLAIN = re.compile(rf'"{_TOKEN.pattern}"(?: OR "{_TOKEN.pattern}")*')
_INSTANCES = f"""SELECT json_group_array(doc * 4 + iif(col = 'head', {HEAD_WEIGHT}, 1))
    FROM temp.instances WHERE term = ? AND doc <= ?"""


class Holders(NamedTuple):
    seqs: NDArray[np.int32]  # ascending
    counts: NDArray[np.float32]


NO_HOLDERS = Holders(np.zeros(0, np.int32), np.zeros(0, np.float32))


class Postings(Warm):
    table = "revisions"

    def __init__(self, db: Db, touched: deque[int]) -> None:
        super().__init__(db, touched)
        db.execute("CREATE VIRTUAL TABLE temp.instances USING fts5vocab(main, terms, instance)")
        self._kept: dict[str, Holders] = {}
        self._added: dict[str, list[tuple[int, int]]] = {}  # to a kept term, since it was used
        self._size = self._last = 0

    def of(self, match: str) -> Holders:
        """Finds the holders of an FTS5 match. Those of a phrase or a prefix are not kept."""
        with self._current():
            if not _PLAIN.fullmatch(match):
                seqs = numbers(self._db, "SELECT json_group_array(rowid) FROM terms(?)", match)
                return Holders(np.array(seqs, np.int32), np.ones(len(seqs), np.float32))
            found = [self._of_term(term) for term in _TOKEN.findall(match.replace(" OR ", " "))]
        if len(found := [each for each in found if len(each.seqs)]) < 2:
            return found[0] if found else NO_HOLDERS
        return _summed(*_joined(found))

    def _of_term(self, term: str) -> Holders:
        if (held := self._kept.get(term)) is None:
            if self._size > MOST_KEPT:
                self._forget()
            instances = np.array(numbers(self._db, _INSTANCES, term, self._last), np.int64)
            held = _summed(instances >> 2, instances & 3) if len(instances) else NO_HOLDERS
            self._size += len(held.seqs) + PER_TERM
        elif added := self._added.pop(term, None):
            seqs, counts = np.array(added).T
            more = Holders(seqs.astype(np.int32), counts.astype(np.float32))
            held = _joined([held, more])
        self._kept[term] = held
        return held

    def _load(self) -> None:
        self._touched.clear()
        self._forget()
        self._is_loaded = True

    def _take_in(self, where: str, parameter: str | int, touched: list[int]) -> None:
        """A revision's terms never change. After a removal, all are read again."""
        new = [seq for seq in touched if seq > self._last]
        if len(new) > MOST_FOLLOWED or len(new) < len(touched) or not self._kept:
            self._forget()
            return
        query = "SELECT terms.rowid, head, body FROM json_each(?) JOIN terms ON terms.rowid = value"
        for seq, head, body in sorted(self._db.execute(query, (parameter,))):
            counts = Counter(_TOKEN.findall(body) + _TOKEN.findall(head) * HEAD_WEIGHT)
            for term in counts.keys() & self._kept.keys():
                self._added.setdefault(term, []).append((seq, counts[term]))
                self._size += 1
            self._last = seq

    def _forget(self) -> None:
        self._kept, self._added, self._size = {}, {}, 0
        self._last = self._db.execute("SELECT coalesce(max(seq), 0) FROM revisions").get


def _joined(parts: list[Holders]) -> Holders:
    seqs, counts = zip(*parts, strict=True)
    return Holders(np.concatenate(seqs), np.concatenate(counts))


def _summed(seqs: NDArray[np.integer], counts: NDArray[np.number]) -> Holders:
    distinct, places = np.unique(seqs, return_inverse=True)
    return Holders(distinct.astype(np.int32), np.bincount(places, counts).astype(np.float32))
