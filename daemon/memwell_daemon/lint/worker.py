"""The worker that lints what was saved, once the saving has paused."""

import logging
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from memwell_daemon.code import folders
from memwell_daemon.core.caller import Place
from memwell_daemon.core.records import Notice, digest
from memwell_daemon.core.settings import Lint
from memwell_daemon.lint import errors, trust
from memwell_daemon.lint.linters import Error, Job, Planner
from memwell_daemon.projects import locations
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store.database import Database, Db

MOST_DELAYS = 10  # a file that is written without pause is linted after this many delays
MAX_OUTPUT_BYTES = 16 << 20

_COLOURS = re.compile(r"\x1b\[[\d;]*m")

log = logging.getLogger(__name__)


class LintWorker(Worker):
    job, patience_s = "Linting", 1
    is_low_priority = True  # which the linters inherit

    def __init__(self, settings: Lint, database: Database, caches: Path) -> None:
        super().__init__()
        self._pause_s = settings.delay_ms / 1000
        self._database = database
        self._caches = caches
        self._runner = Runner(settings.timeout_s)
        self._saved: dict[Path, set[str]] = {}
        self._unwatched: set[Path] = set()  # where errors may have been fixed unseen
        self._warnings: dict[tuple[Path, str, str], str] = {}
        self._lock = threading.Lock()
        self._due_at = self._latest_at = 0.0

    def saved(self, root: Path, paths: set[str], is_first: bool) -> None:
        """Queues saved files. `is_first` says that the watch on this root has just begun."""
        with self._lock:
            now = time.monotonic()
            if not self._saved:
                self._latest_at = now + MOST_DELAYS * self._pause_s
            self._due_at = min(now + self._pause_s, self._latest_at)
            self._saved.setdefault(root, set()).update(paths)
            if is_first:
                self._unwatched.add(root)
        self.notify()

    def warnings(self) -> list[Notice]:
        problems = [Notice("lint", message) for message in list(self._warnings.values())]
        return super().warnings() + problems

    def forget_warnings(self) -> None:
        self._warnings = {}

    def cache_of(self, root: Path) -> Path:
        """Gives the folder for the linters' caches of a worktree."""
        return self._caches / digest(os.fsencode(root)).hex()

    def stop(self) -> None:
        super().stop()
        self._runner.close()

    def work(self) -> float | None:
        """Lints one root, if the saving has paused."""
        with self._lock:
            if not self._saved:
                return None
            if (left_s := self._due_at - time.monotonic()) > 0:
                return left_s
            paths = self._saved.pop(root := next(iter(self._saved)))
        try:
            self._lint(root, paths)
        except Exception:
            self.saved(root, paths, is_first=False)  # behind the other roots
            raise
        return 0

    def _lint(self, root: Path, paths: set[str]) -> None:
        with self._database.reading() as db:
            where = locations.place_at(root) if trust.is_granted_anywhere(db) else None
            if not where or where.root != str(root) or not (trusted := trust.of(db, where)):
                return
            removed = errors.removed_roots(db)
            if root in self._unwatched:
                self._unwatched.discard(root)
                paths |= errors.paths_with_errors(db, root)
        for gone in removed:
            self._database.write(partial(errors.close_root, root=gone))
        # A relative entry would be looked up in whichever folder the linter runs in.
        entries = f"{trusted.search_path or ''}:{os.environ.get('PATH', os.defpath)}".split(":")
        planner = Planner(root, self.cache_of(root), ":".join(filter(os.path.isabs, entries)))
        for job in planner.jobs(paths, trusted.command) if paths else ():
            if not self.stopping.is_set():
                self._run(job, planner, where)

    def _run(self, job: Job, planner: Planner, where: Place) -> None:
        def record(db: Db, found: list[Error]) -> int:
            trusted = trust.of(db, where)  # it may have been revoked meanwhile
            return errors.record(db, trusted.project, planner.root, job, found) if trusted else 0

        key, problem = (planner.root, job.linter, job.unit), None
        try:
            found = self._runner.errors(job, planner)
            if left_out := self._database.write(partial(record, found=found)).result():
                problem = f"has {left_out} more errors than the {errors.MAX_OPEN} that are kept."
        except Failed as failure:
            problem = str(failure)
        if problem:
            self._warnings[key] = f"{job.linter} in {job.folder} {problem}"
            log.warning("%s", self._warnings[key])
        else:
            self._warnings.pop(key, None)


class Failed(Exception):
    """The linter gave no verdict, so what is known of the errors stands."""


class Runner:
    """Runs one linter, within a time limit and with its caches outside the work tree."""

    def __init__(self, timeout_s: int) -> None:
        self._timeout_s = timeout_s
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def errors(self, job: Job, planner: Planner) -> list[Error]:
        """Runs a job, and returns its errors in the project, by path. Raises: Failed."""
        if job.obstacle:
            raise Failed(job.obstacle)
        if not job.command:
            return []
        status, output = self._run(job, planner)
        errors = job.read(_COLOURS.sub("", output))
        if status < 0 or (status and not errors):
            raise Failed(f"ended with status {status} and named no error. Run it yourself to see.")
        return [
            error._replace(path=path)
            for error in errors
            if (path := folders.relative(planner.root, str(job.folder / error.path)))
            and os.path.isfile(planner.root / path)
        ]

    def close(self) -> None:
        """Ends the linter with all that it has started, and any that is just starting."""
        self._is_closed = True
        self._kill()

    def _kill(self) -> None:
        if process := self._process:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)

    def _run(self, job: Job, planner: Planner) -> tuple[int, str]:
        planner.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=planner.cache) as output:
            try:
                process = self._process = subprocess.Popen(
                    job.command,
                    cwd=job.folder,
                    env=_environment(planner),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            except OSError as error:
                raise Failed(f"cannot be started: {error.strerror}. Is it installed?") from None
            try:
                status = process.wait(0 if self._is_closed else self._timeout_s)
            except subprocess.TimeoutExpired:
                raise Failed(f"took over {self._timeout_s} s. Raise lint.timeout_s.") from None
            finally:
                self._kill()
                self._process = None
                process.wait()
            output.seek(0)
            return status, output.read(MAX_OUTPUT_BYTES).decode(errors="replace")


def _environment(planner: Planner) -> dict[str, str]:
    caches = {
        "CARGO_TARGET_DIR": "cargo",
        "CARGO_BUILD_BUILD_DIR": "cargo",
        "MYPY_CACHE_DIR": "mypy",
        "RUFF_CACHE_DIR": "ruff",
        "PYTHONPYCACHEPREFIX": "python",
    }
    return {
        **os.environ,
        **{name: str(planner.cache / folder) for name, folder in caches.items()},
        "PATH": planner.search_path,
        "NO_COLOR": "1",
    }
