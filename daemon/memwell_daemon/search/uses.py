"""Counts how often memories are of use. The counts are written in batches, off the read path."""

import threading
from collections import Counter
from collections.abc import Iterable

from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text.times import now_ms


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
            db.executemany(
                """INSERT INTO uses SELECT ?1, ?2, ?3
                WHERE EXISTS (SELECT 1 FROM revisions WHERE memory = ?1)
                ON CONFLICT DO UPDATE SET count = count + ?2, used_at = ?3""",
                [(memory, count, now_ms()) for memory, count in counts.items()],
            )

        if counts:
            self._database.write_if_room(write)
