"""Upkeep that runs by itself: once a day at most, when no client has called for a while."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

import msgspec

from memwell.paths import Home
from memwell_daemon.core.records import new_id
from memwell_daemon.core.settings import Patrol
from memwell_daemon.patrol import applying, compaction, survey
from memwell_daemon.patrol.arguments import rules_of
from memwell_daemon.projects import projects
from memwell_daemon.runtime.footprint import lower_thread_priority, release_memory
from memwell_daemon.store.database import Database

AUTHOR = "idle"
EVERY_S = 24 * 3600

log = logging.getLogger(__name__)


class IdleUpkeep:
    def __init__(
        self, home: Home, database: Database, settings: Patrol, on_write: Callable[[], None]
    ) -> None:
        self._home = home
        self._database = database
        self._settings = settings
        self._on_write = on_write
        self._mark = home.patrol / "last-run"
        self._called_at = time.monotonic()
        self._ran_at = self._mark.stat().st_mtime if self._mark.exists() else 0.0
        self._closed = False

    def note_call(self) -> None:
        self._called_at = time.monotonic()

    def tidy(self, is_busy: bool) -> None:
        if is_busy:
            self.note_call()
        is_idle = time.monotonic() - self._called_at >= self._settings.idle_s
        if self._settings.enabled and is_idle and abs(time.time() - self._ran_at) >= EVERY_S:
            self._ran_at = time.time()
            threading.Thread(target=self._run, name="upkeep", daemon=True).start()

    def close(self) -> None:
        """It is not waited for: each slice is whole, and the next run plans the rest again."""
        self._closed = True

    def _run(self) -> None:
        lower_thread_priority()
        try:
            done = self._patrol()
            sizes = compaction.compact(self._database, self._home.database, lambda: self._closed)
            if not self._closed:
                self._mark.parent.mkdir(exist_ok=True)
                self._mark.touch()
                log.info("upkeep took %d actions; the file is %d KB", done, sizes.bytes_after >> 10)
        except Exception as error:
            if not self._closed:
                log.error("upkeep failed", exc_info=error)
        release_memory()

    def _patrol(self) -> int:
        found = self._database.read(lambda db: projects.select(db, "NOT archived")).result()
        request = survey.Request(
            wanted="actions",
            database=str(self._home.database),
            name="*",
            projects=[project.seq for project in found],
            rules=msgspec.structs.replace(rules_of(self._settings), is_unattended=True),
        )
        actions = survey.joined(survey.parts(request)).actions
        apply = partial(applying.apply_some, actions=actions, run=new_id(), author=AUTHOR)
        at = done = 0
        while at < len(actions) and not self._closed:
            at, tally = self._database.write(partial(apply, start=at)).result()
            done += tally.done
        self._on_write()
        return done
