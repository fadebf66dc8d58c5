"""Counts how often memories are of use. The counts are written in batches, off the read path."""

import threading
from collections import Counter
from collections.abc import Iterable

from memwell_daemon import ledger
from memwell_daemon.ledger import events
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text.times import DAY_MS, now_ms

TOLD_EVERY_MS = 7 * DAY_MS
SMALL_COUNT = 16
READER = "reader"  # the author of a use, which counts as an act of a person or an agent


class Uses(Worker):
    job, delay_s = "Counting uses", TICK_S

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def count(self, memories: Iterable[str]) -> None:
        with self._lock:
            self._counts.update(memories)
        self.notify()

    def work(self) -> None:
        self.flush()

    def close(self) -> None:
        super().close()
        self.flush()

    def flush(self) -> None:
        """Queues the write of what has been counted."""
        with self._lock:
            counts, self._counts = self._counts, Counter()

        def write(db: Db) -> None:
            for memory, count in counts.items():
                _add(db, memory, count)

        if counts:
            self._database.write_if_room(write)


def _add(db: Db, memory: str, uses: int) -> None:
    """Other stores hear of a use weekly, and whenever a small count has doubled."""
    add = """INSERT INTO uses SELECT ?1, ?2, ?3
        WHERE EXISTS (SELECT 1 FROM revisions WHERE memory = ?1)
        ON CONFLICT DO UPDATE SET count = count + ?2, used_at = ?3 RETURNING count"""
    if (count := db.execute(add, (memory, uses, now := now_ms())).get) is None:
        return
    query = """SELECT max(recorded_at), max(data ->> 'count') FROM changes
        WHERE subject = ? AND action = 'use'"""
    told_at, told = db.execute(query, (memory,)).get
    if not told or abs(now - told_at) > TOLD_EVERY_MS or 2 * told <= min(count, SMALL_COUNT):
        ledger.record(db, memory, events.Used(count), READER)
