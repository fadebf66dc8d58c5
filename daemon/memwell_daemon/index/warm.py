"""What search keeps in memory. It follows the commits of one table, and is rebuilt from that."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from memwell_daemon.store.database import EACH, Db, each

LOADED_AT_ONCE = 10_000


class Warm:
    """Each use first takes in the rows that commits have touched, so it sees every answered write.

    It reads on a connection of its own, since its user's view may be older than those commits.
    """

    table: str

    def __init__(self, db: Db, touched: deque[int]) -> None:
        """`touched` gets the rowids of the table that each commit has changed."""
        self._db = db
        self._touched = touched
        self._lock = threading.RLock()
        self._is_loaded = False

    def catch_up(self) -> None:
        with self._current():
            pass

    def _take_in(self, where: str, parameter: str | int, touched: list[int]) -> None:
        """Reads the rows that meet a condition, in place of those that were touched."""
        raise NotImplementedError

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._lock:
            if not self._is_loaded:
                self._load()
            while count := min(len(self._touched), LOADED_AT_ONCE):
                seqs = sorted({self._touched.popleft() for _ in range(count)})
                try:
                    self._take_in(f"seq IN {EACH}", each(seqs), seqs)
                except Exception:
                    self._touched.extendleft(reversed(seqs))
                    raise
            yield

    def _load(self) -> None:
        self._touched.clear()
        first, last = self._db.execute(
            f"SELECT (SELECT min(seq) FROM {self.table}), (SELECT max(seq) FROM {self.table})"
        ).get
        for start in range(first or 0, (last or -1) + 1, LOADED_AT_ONCE):
            self._take_in(f"seq BETWEEN ?1 AND ?1 + {LOADED_AT_ONCE - 1}", start, [])
        self._is_loaded = True

    def _columns(self, columns: list[str], where: str, parameter: str | int) -> list[list[Any]]:
        """Reads rows column by column, as one value, which gives up the GIL only once."""
        arrays = ", ".join(f"json_group_array({column})" for column in columns)
        query = f"SELECT json_array({arrays}) FROM {self.table} WHERE {where}"
        found: list[list[Any]] = msgspec.json.decode(self._db.execute(query, (parameter,)).get)
        return found


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Gives the array with at least that length. Rows that are never written take no memory."""
    if length <= len(array):
        return array
    larger = np.zeros((length + length // 4 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
