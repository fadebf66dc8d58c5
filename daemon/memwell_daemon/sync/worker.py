"""Runs rounds with the hub in the background, and what `memctl sync` asks for in between."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon.core.records import Notice
from memwell_daemon.index.indexer import Indexer
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store import spaces
from memwell_daemon.store.database import Database
from memwell_daemon.text.times import now_ms

if TYPE_CHECKING:
    from memwell_daemon.sync.replica import Replica, Round

POLL_S = 1.5
LONGEST_PAUSE_S = 60.0
NEWS_S = 0.4  # how long the start of a session waits
PATROL_S = 900
MOST_ROUNDS = 5  # for a call that waits until all is in step

log = logging.getLogger(__name__)


class Sync(Worker):
    """Without a hub it does nothing, and the driver is not even imported."""

    job, delay_s, patience_s = "Sync", 0.25, 2.0

    def __init__(self, home: Home, database: Database, indexer: Indexer) -> None:
        super().__init__()
        self.home = home
        self.succeeded_at: int | None = None
        self.problem: MemwellError | None = None  # of the latest round
        self.replica: Replica | None = None
        self._database = database
        self._indexer = indexer
        self._turn = threading.RLock()
        self._finished = threading.Condition()
        self._pause_s, self._next_try = POLL_S, 0.0
        with database.reading() as db:
            self.is_on = spaces.role(db) is not None

    def after_commit(self) -> None:
        if self.is_on:
            self.notify()

    def work(self) -> float | None:
        if not self.is_on:
            return None
        if time.monotonic() < self._next_try:
            with suppress(MemwellError), self.connected() as replica:
                replica.scan()
            return max(self._next_try - time.monotonic(), 0)
        try:
            return POLL_S - self.delay_s if self.run_round().is_whole else 0
        except MemwellError:
            return self._pause_s

    def stop(self) -> None:
        super().stop()
        if replica := self.replica:
            replica.hub.interrupt()

    def close(self) -> None:
        super().close()
        if self.replica and self._turn.acquire(blocking=False):
            self.replica.hub.close()
            self._turn.release()

    def warnings(self) -> list[Notice]:
        failed = [Notice("sync_failed", f"Sync is waiting. {self.problem}")] if self.problem else []
        return [*super().warnings(), *failed]

    @contextmanager
    def connected(self) -> Iterator["Replica"]:
        """Gives the replica to one thread at a time. Raises: MemwellError, if there is no hub."""
        with self._turn:
            if not self.replica:
                require_driver()
                from memwell_daemon.sync import address

                if not (self.is_on and (found := address.load(self.home))):
                    hint = "Run `memctl sync connect URL`."
                    raise MemwellError("not_connected", "This machine has no hub.", hint)
                self.use(found)
            assert self.replica
            yield self.replica

    def use(self, address: dict[str, str] | None) -> None:
        """Goes on with the hub at this address, or with none."""
        with self._turn:
            if self.replica:
                self.replica.hub.close()
            self.replica, self.problem, self.is_on = None, None, address is not None
            self._pause_s, self._next_try = POLL_S, 0.0
            if address:
                from memwell_daemon.sync.hub import Hub
                from memwell_daemon.sync.replica import Replica

                parts = self._scrub, self._indexer.held, self.stopping.is_set
                self.replica = Replica(self._database, Hub(address), *parts)
        self.notify()

    def run_round(self) -> "Round":
        """Does one round now. After a failure, the next one waits twice as long as the last."""
        try:
            with self.connected() as replica:
                done = replica.run()
        except MemwellError as error:
            if not self.problem and not self.stopping.is_set():
                log.warning("sync is waiting: %s", error.code)
            self._pause_s = min(self._pause_s * 2, LONGEST_PAUSE_S) if self.problem else POLL_S
            self.problem, self._next_try = error, time.monotonic() + self._pause_s
            raise
        else:
            self.problem, self.succeeded_at, self._next_try = None, now_ms(), 0.0
            return done
        finally:
            with self._finished:
                self._finished.notify_all()

    def run_until_in_step(self) -> tuple[int, int]:
        """Returns how many records were pulled and pushed."""
        pulled = pushed = 0
        with self._turn:
            if self.replica and not self.problem:  # its connection may have died unnoticed
                with suppress(MemwellError):
                    self.replica.hub.identify()
            for _ in range(MOST_ROUNDS):
                done = self.run_round()
                pulled, pushed = pulled + done.pulled, pushed + done.pushed
                if done.is_whole:
                    break
        return pulled, pushed

    def await_news(self) -> None:
        """Waits a moment for a round, unless one has just ended or the hub is away."""
        is_fresh = self.succeeded_at and abs(now_ms() - self.succeeded_at) < 500
        if self.is_on and not (is_fresh or self.problem):
            with self._finished:
                self.notify()
                self._finished.wait(self.delay_s + NEWS_S)

    @contextmanager
    def patrolling(self, projects: list[int]) -> Iterator[list[int]]:
        """Gives those of the projects that this replica may patrol now, once it has their news."""
        with self._database.reading() as db:
            shared = {seq: space.id for seq in projects if (space := spaces.carrying(db, seq))}
            store = db.execute("SELECT id FROM store").get
        held = []
        for id in dict.fromkeys(shared.values()):
            with suppress(MemwellError), self.connected() as replica:
                held += [id] if replica.hub.take_patrol(id, store, PATROL_S) else []
        try:
            if held:
                self.run_until_in_step()
        except MemwellError:
            held = []
        try:
            yield [seq for seq in projects if seq not in shared or shared[seq] in held]
        finally:
            for id in held:  # the next replica must see what this one did
                with suppress(MemwellError), self.connected() as replica:
                    self.run_until_in_step()
                    replica.hub.take_patrol(id, store, 0)

    def _scrub(self) -> None:
        self._database.truncate_wal().result()


def require_driver() -> None:
    try:
        import psycopg  # noqa: F401
    except ImportError:
        hint = "Run the installer again, or `pip install 'memwell[postgres]'`."
        raise MemwellError(
            "missing_driver", "Sync needs psycopg, which is missing.", hint
        ) from None
