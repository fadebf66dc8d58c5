"""Shares the processor between queries and bulk work. Callers run the model on their own thread."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Lane = Literal["query", "bulk"]

QUERIES_PER_BULK_TURN = 8
RESERVE_S = 1.0  # for this long after a query, bulk work leaves a worker free for the next one


class ModelPool:
    """At most `workers` model runs at once. The fixed number of callers bounds the waiting."""

    def __init__(self, workers: int) -> None:
        self.workers = workers or min(os.cpu_count() or 1, 4)
        self._lock = threading.Lock()
        self._waiting: dict[Lane, deque[threading.Event]] = {"query": deque(), "bulk": deque()}
        self._running: dict[Lane, int] = {"query": 0, "bulk": 0}
        self._queries_in_a_row = 0
        self._reserved_until = 0.0

    @contextmanager
    def turn(self, lane: Lane) -> Iterator[None]:
        ticket = threading.Event()
        with self._lock:
            self._waiting[lane].append(ticket)
            if lane == "query":
                self._reserved_until = time.monotonic() + RESERVE_S
            self._admit()
        ticket.wait()
        try:
            yield
        finally:
            with self._lock:
                self._running[lane] -= 1
                self._admit()

    def _admit(self) -> None:
        while sum(self._running.values()) < self.workers and (lane := self._next_lane()):
            self._queries_in_a_row = self._queries_in_a_row + 1 if lane == "query" else 0
            self._running[lane] += 1
            self._waiting[lane].popleft().set()

    def _next_lane(self) -> Lane | None:
        reserved = 1 if time.monotonic() < self._reserved_until else 0
        bulk_may_run = self._waiting["bulk"] and (
            self._running["bulk"] < max(self.workers - reserved, 1)
        )
        if bulk_may_run and self._queries_in_a_row >= QUERIES_PER_BULK_TURN:
            return "bulk"
        if self._waiting["query"]:
            return "query"
        return "bulk" if bulk_may_run else None
