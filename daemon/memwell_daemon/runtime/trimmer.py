"""The worker that hands freed memory back to the system, once a burst of work is over."""

import time

from memwell_daemon.runtime.footprint import trim_heaps
from memwell_daemon.runtime.worker import TICK_S, Worker

BUSY_S = 0.2  # of processor time


class Trimmer(Worker):
    job, period_s = "Trimming memory", TICK_S
    _last_round = _last_trim = 0.0

    def work(self) -> None:
        used = time.process_time()
        if used - self._last_round < BUSY_S < used - self._last_trim:
            trim_heaps()
            self._last_trim = used
        self._last_round = used
