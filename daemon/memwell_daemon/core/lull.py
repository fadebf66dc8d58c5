"""Background work waits for a lull in the writes, which would otherwise share the GIL with it."""

import threading
import time

QUIET_S = 0.02
LONGEST_WAIT_S = 0.6
SPELL_S = 0.15  # of work that is let through, after that wait or for a reader


class Lull:
    def __init__(self) -> None:
        self._last_write = 0.0
        self._open_until = 0.0
        self._opened = threading.Condition()

    def disturb(self) -> None:
        self._last_write = time.monotonic()

    def open(self) -> None:
        with self._opened:
            self._open_until = time.monotonic() + SPELL_S
            self._opened.notify_all()

    def wait(self) -> None:
        started = time.monotonic()
        with self._opened:
            while self._open_until < (now := time.monotonic()) < self._last_write + QUIET_S:
                if now > started + LONGEST_WAIT_S:
                    self.open()
                    break
                self._opened.wait(QUIET_S)
