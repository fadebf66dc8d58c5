"""The calls in progress. Background work waits for them, as they would share the GIL with it."""

import threading
import time
from concurrent.futures import Future
from typing import Any

QUIET_S = 0.02
LONGEST_WAIT_S = 0.6


class Foreground:
    def __init__(self, turn_s: float) -> None:
        """`turn_s` is how long background work may run once it has been let through."""
        self._turn_s = turn_s
        self._calls: set[Future[Any]] = set()
        self._quiet_from = 0.0
        self._open_until = 0.0
        self._opened = threading.Condition()

    def add(self, call: Future[Any]) -> None:
        """Holds background work back until this call is done."""
        self._calls.add(call)
        call.add_done_callback(self._end)

    def let_through(self) -> None:
        """Gives background work a turn now, for a call that needs its result."""
        with self._opened:
            self._open_until = time.monotonic() + self._turn_s
            self._opened.notify_all()

    def wait(self) -> None:
        """Waits for a pause in the calls, but no longer than LONGEST_WAIT_S."""
        started = time.monotonic()
        with self._opened:
            while self._is_shut(now := time.monotonic()):
                if now > started + LONGEST_WAIT_S:
                    self.let_through()
                    break
                self._opened.wait(QUIET_S)

    def _is_shut(self, now: float) -> bool:
        return now > self._open_until and (bool(self._calls) or now < self._quiet_from)

    def _end(self, call: Future[Any]) -> None:
        self._quiet_from = time.monotonic() + QUIET_S
        self._calls.discard(call)
