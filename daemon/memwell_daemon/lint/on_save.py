"""The thread that lints what was saved, once the saving has paused."""

import logging
import os
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from memwell_daemon.core.caller import Place
from memwell_daemon.core.records import Notice, digest
from memwell_daemon.core.settings import Lint
from memwell_daemon.lint import recording, trust
from memwell_daemon.lint.linters import Error, Job, Planner
from memwell_daemon.lint.running import Failed, Runner
from memwell_daemon.projects import locations
from memwell_daemon.runtime.footprint import lower_thread_priority
from memwell_daemon.store.database import Database, Db

MOST_DELAYS = 10  # a file that is written without pause is linted after this many delays

log = logging.getLogger(__name__)


class Linting:
    def __init__(
        self, settings: Lint, database: Database, caches: Path, on_written: Callable[[], None]
    ) -> None:
        self._delay_s = settings.delay_ms / 1000
        self._database = database
        self._caches = caches
        self._on_written = on_written
        self._runner = Runner(settings.timeout_s)
        self._saved: dict[Path, set[str]] = {}
        self._unwatched: set[Path] = set()  # where errors may have been fixed unseen
        self._warnings: dict[tuple[Path, str, str], str] = {}
        self._changed = threading.Condition()
        self._is_closing = False
        self._thread = threading.Thread(target=self._work, name="linter", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def saved(self, root: Path, paths: set[str], is_first: bool) -> None:
        with self._changed:
            self._saved.setdefault(root, set()).update(paths)
            if is_first:
                self._unwatched.add(root)
            self._changed.notify()

    def warnings(self) -> list[Notice]:
        return [Notice("lint", message) for message in list(self._warnings.values())]

    def forget_warnings(self) -> None:
        self._warnings = {}

    def cache_of(self, root: Path) -> Path:
        return self._caches / digest(os.fsencode(root)).hex()

    def close(self) -> None:
        with self._changed:
            self._is_closing = True
            self._changed.notify()
        self._runner.stop()

    def _work(self) -> None:
        lower_thread_priority()  # which the linters inherit
        while batch := self._next_batch():
            for root, paths in batch.items():
                try:
                    self._lint(root, paths)
                except Exception as error:
                    log.error("linting failed", exc_info=error)

    def _next_batch(self) -> dict[Path, set[str]]:
        with self._changed:
            self._changed.wait_for(lambda: self._saved or self._is_closing)
            deadline = time.monotonic() + MOST_DELAYS * self._delay_s
            while not self._is_closing and time.monotonic() < deadline:
                if not self._changed.wait(self._delay_s):
                    break
            batch, self._saved = self._saved, {}
            return {} if self._is_closing else batch

    def _lint(self, root: Path, paths: set[str]) -> None:
        with self._database.reading() as db:
            where = locations.place_at(root) if trust.is_granted_anywhere(db) else None
            if not where or where.root != str(root) or not (trusted := trust.of(db, where)):
                return
            removed = recording.removed_roots(db)
            if root in self._unwatched:
                self._unwatched.discard(root)
                paths |= recording.paths_with_errors(db, root)
        for gone in removed:
            self._database.write(partial(recording.close_root, root=gone))
        # A relative entry would be looked up in whichever folder the linter runs in.
        entries = f"{trusted.search_path or ''}:{os.environ.get('PATH', os.defpath)}".split(":")
        planner = Planner(root, self.cache_of(root), ":".join(filter(os.path.isabs, entries)))
        for job in planner.jobs(paths, trusted.command) if paths else ():
            if not self._is_closing:
                self._run(job, planner, where)

    def _run(self, job: Job, planner: Planner, where: Place) -> None:
        def record(db: Db, errors: list[Error]) -> int:
            trusted = trust.of(db, where)  # it may have been revoked meanwhile
            return (
                recording.record(db, trusted.project, planner.root, job, errors) if trusted else 0
            )

        key, problem = (planner.root, job.linter, job.unit), None
        try:
            errors = self._runner.errors(job, planner)
            if left_out := self._database.write(partial(record, errors=errors)).result():
                problem = f"has {left_out} more errors than the {recording.MAX_OPEN} that are kept."
            self._on_written()
        except Failed as failure:
            problem = str(failure)
        if problem:
            self._warnings[key] = f"{job.linter} in {job.folder} {problem}"
            log.warning("%s", self._warnings[key])
        else:
            self._warnings.pop(key, None)
