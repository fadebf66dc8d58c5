"""Upkeep that runs by itself: once a day at most, when no client has called for a while."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from itertools import takewhile

import msgspec

from memwell.paths import Home
from memwell_daemon.core.records import new_id
from memwell_daemon.core.settings import Patrol
from memwell_daemon.patrol import changes, compaction, survey
from memwell_daemon.patrol.arguments import rules_of
from memwell_daemon.projects import projects
from memwell_daemon.runtime.footprint import release_memory
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store.database import Database

AUTHOR = "idle"
EVERY_S = 24 * 3600

log = logging.getLogger(__name__)


class IdlePatrol(Worker):
    """A stop loses nothing: each slice is whole, and the next run plans the rest again."""

    job, period_s, retry_s, patience_s = "The daily patrol", TICK_S, 3600, 1
    is_low_priority = True

    def __init__(
        self,
        home: Home,
        database: Database,
        settings: Patrol,
        is_importing: Callable[[], bool],
        patrolling: Callable[[list[int]], AbstractContextManager[list[int]]],
    ) -> None:
        super().__init__()
        self._home = home
        self._database = database
        self._settings = settings
        self._is_importing = is_importing
        self._patrolling = patrolling  # gives the projects whose turn is this machine's
        self._mark = home.patrol / "last-run"
        self._called_at = time.monotonic()
        self._ran_at = self._mark.stat().st_mtime if self._mark.exists() else 0.0

    def note_call(self) -> None:
        """Starts the idle time afresh."""
        self._called_at = time.monotonic()

    def work(self) -> None:
        if self._is_importing():
            self.note_call()
        is_idle = time.monotonic() - self._called_at >= self._settings.idle_s
        if not (self._settings.enabled and is_idle and abs(time.time() - self._ran_at) >= EVERY_S):
            return
        found = self._database.read(lambda db: projects.select(db, "NOT archived")).result()
        with self._patrolling([project.seq for project in found]) as seqs:
            done = self._patrol(seqs)
        sizes = compaction.compact(self._database, self._home.database, self.stopping.is_set)
        if not self.stopping.is_set():
            self._ran_at = time.time()
            self._mark.parent.mkdir(exist_ok=True)
            self._mark.touch()
            log.info("upkeep took %d actions; the file is %d KB", done, sizes.bytes_after >> 10)
            release_memory()

    def _patrol(self, seqs: list[int]) -> int:
        request = survey.Request(
            wanted="actions",
            database=str(self._home.database),
            name="*",
            projects=seqs,
            rules=msgspec.structs.replace(rules_of(self._settings), is_unattended=True),
        )
        parts = takewhile(lambda _: not self.stopping.is_set(), survey.parts(request))
        actions = survey.joined(parts).actions
        apply = partial(changes.apply_some, actions=actions, run=new_id(), author=AUTHOR)
        at = done = 0
        while at < len(actions) and not self.stopping.is_set():
            at, tally = self._database.write(partial(apply, start=at)).result()
            done += tally.done
        return done
