"""Runs one linter, within a time limit and with its caches outside the work tree."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress

from memwell_daemon.code import folders
from memwell_daemon.lint.linters import Error, Job, Planner

MAX_OUTPUT_BYTES = 16 << 20

_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class Failed(Exception):
    """The linter gave no verdict, so what is known of the errors stands."""


class Runner:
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
