"""The life cycle that every background job shares."""

import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Self

from memwell_daemon.core.records import Notice

TICK_S = 2.0  # the period of whatever has to be looked at, because it cannot notify
LONGEST_RETRY_S = 30.0

log = logging.getLogger(__name__)


class Worker:
    """Runs `work` in the background: once at the start, and then whenever it is notified or due.

    Notifications that come during a round lead to one more round. A round that fails is logged,
    shown by `status`, and tried again after a pause that doubles.
    """

    job: str  # completes "... failed"
    period_s: float | None = None  # the longest time between rounds
    delay_s = 0.0  # before each round, so that one round answers many notifications
    retry_s = 1.0  # after the first failure
    patience_s: float | None = None  # how long `close` waits for a round; None: until it ends
    is_low_priority = False  # not for work that holds the GIL, which it would keep from calls

    def __init__(self, threads: int = 1) -> None:
        self.stopping = threading.Event()  # a long round looks at it, and waits on it
        self.failure: Notice | None = None  # of the latest round
        self._failed_with: type[Exception] = Exception
        self._notified = threading.Condition()
        self._notifications, self._answered = 1, 0
        self._threads = [
            threading.Thread(target=self._work_until_stopped, name=type(self).__name__, daemon=True)
            for _ in range(threads)
        ]

    def work(self) -> float | None:
        """Does one round. May return the seconds after which another is due."""
        raise NotImplementedError

    @property
    def is_busy(self) -> bool:
        """Tells whether a notification has yet to be answered by a whole round."""
        return self._answered < self._notifications

    def notify(self) -> None:
        """Asks for a round. It never waits for one, and any thread may call it."""
        with self._notified:
            self._notifications += 1
            self._notified.notify_all()

    def warnings(self) -> list[Notice]:
        """Returns what `status` should say about this job."""
        return [failure] if (failure := self.failure) else []

    def forget_failure(self, cause: type[Exception]) -> None:
        """Stops warning of a failure of this sort, whose cause has been mended."""
        if issubclass(self._failed_with, cause):
            self.failure = None

    def explain(self, error: Exception) -> Notice:
        """Words a failure for `status`. An error's own message might quote a memory."""
        message = f"{self.job} failed ({type(error).__name__}), and will be tried again."
        return Notice("worker_failed", f"{message} `memctl logs` shows where.")

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Tells the worker to end, without waiting for it."""
        self.stopping.set()
        self.notify()

    def close(self) -> None:
        """Stops the worker, and waits for the round in hand."""
        self.stop()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(self.patience_s)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _work_until_stopped(self) -> None:
        if self.is_low_priority:
            _lower_thread_priority()
        pause_s = self.retry_s
        while not self.stopping.wait(self.delay_s):
            seen = self._notifications
            try:
                due_s = self.work()
            except Exception as error:
                if not self.stopping.is_set():
                    self._failed_with, self.failure = type(error), self.explain(error)
                    log.error("%s failed", self.job, exc_info=error)
                self.stopping.wait(pause_s)  # deaf to notifications, which would flood the log
                pause_s = min(pause_s * 2, max(LONGEST_RETRY_S, self.retry_s))
            else:
                self.failure, pause_s = None, self.retry_s
                self._rest(seen, self.period_s if due_s is None else due_s)

    def _rest(self, seen: int, seconds: float | None) -> None:
        with self._notified:
            self._answered = max(self._answered, seen)
            if seen == self._notifications and not self.stopping.is_set():
                self._notified.wait(seconds)


def _lower_thread_priority() -> None:
    if sys.platform == "linux":  # elsewhere, priority belongs to the whole process
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
