"""Background work waits for a lull in the calls, which would otherwise share the GIL with it."""

import threading
import time
from concurrent.futures import Future
from typing import Any

QUIET_S = 0.02
LONGEST_WAIT_S = 0.6


class Lull:
    def __init__(self, spell_s: float) -> None:
        """After the longest wait, or for a reader, work is let through for `spell_s`."""
        self._spell_s = spell_s
        self._calls: set[Future[Any]] = set()
        self._quiet_from = 0.0
        self._open_until = 0.0
        self._opened = threading.Condition()

    def disturb(self, call: Future[Any]) -> None:
        self._calls.add(call)
        call.add_done_callback(self._end)

    def open(self) -> None:
        with self._opened:
            self._open_until = time.monotonic() + self._spell_s
            self._opened.notify_all()

    def wait(self) -> None:
        started = time.monotonic()
        with self._opened:
            while self._is_shut(now := time.monotonic()):
                if now > started + LONGEST_WAIT_S:
                    self.open()
                    break
                self._opened.wait(QUIET_S)

    def _is_shut(self, now: float) -> bool:
        return now > self._open_until and (bool(self._calls) or now < self._quiet_from)

    def _end(self, call: Future[Any]) -> None:
        self._quiet_from = time.monotonic() + QUIET_S
        self._calls.discard(call)
