"""A scratch HOME and MEMWELL_HOME, and the daemon, commands and shims that live in them.

These run in the tests' own process. In a test that is marked `daemon_process` the daemon is a real
one, and `run` and `shim(as_process=True)` always start a process.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from unittest import mock

import apsw

from memwell import Client, MemwellError, connection, wire
from memwell.connection import is_locked
from memwell.paths import Home
from memwell_daemon.runtime import child
from tests.support import in_process, starter
from tests.support.shim import Shim, ShimInProcess

REPOSITORY = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
MODELS = os.environ.get("MEMWELL_MODEL_DIR") or str((REPOSITORY / ".cache" / "models").resolve())
PATIENCE_S = 120

# What a model download may need. Nothing else of the real environment gets through.
_PASSED_ON = ("HF_HUB_", "HF_ENDPOINT", "SSL_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY")
_NETWORK = {
    name: value for name, value in os.environ.items() if name.upper().startswith(_PASSED_ON)
}

_run_a_helper_process = child.run
_open = []  # the sandboxes that have not been closed
_serves_in_process = False  # for scripts, which have no `running`


@contextmanager
def running(*, in_this_process):
    """Chooses where daemons and their helpers start from now on."""
    run = in_process.run_helper if in_this_process else _run_a_helper_process
    with (
        mock.patch(f"{__name__}._serves_in_process", in_this_process),
        mock.patch.multiple(child, run=run, emit=in_process.emit),
        mock.patch.object(connection, "run_memwelld", _memwelld_for_a_client),
    ):
        yield


def _memwelld_for_a_client(home, arguments, timeout=None):
    """Stands for `connection.run_memwelld`, for the commands and shims in this process."""
    sandbox = next((each for each in _open if each.home.folder == home.folder), None)
    if sandbox and arguments == ["--detach"]:
        return sandbox._detach(dict(os.environ) if _is_main_thread() else sandbox.env)
    return starter.memwelld(["--home", home.folder, *arguments], dict(os.environ), os.getcwd())


def eventually(condition, seconds=PATIENCE_S):
    """The first true value of `condition()`."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "the condition never held"
        time.sleep(min(0.005 + waited / 10, 0.5))  # asking takes the processor from what is awaited
    return value


class Sandbox:
    """Models are off unless `settings`, such as models_embedding="default", turn them on."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.user_home = folder / "user"
        self.user_home.mkdir()
        self.env = {
            **_NETWORK,
            "PATH": f"{BIN}{os.pathsep}{os.defpath}",
            "HOME": str(self.user_home),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "MEMWELL_HOME": str(folder / "memwell"),
            "MEMWELL_MODEL_DIR": MODELS,
        }
        self.set(**{"models_embedding": "off", "models_reranker": "off", **settings})
        self._opened, self._daemon = [], None
        _open.append(self)

    @property
    def home(self):
        return Home(self.env["MEMWELL_HOME"])

    @property
    def pid(self):
        pid = int(self.home.lock.read_text())
        assert pid != os.getpid(), "Mark this test `daemon_process`."
        return pid

    def set(self, **settings):
        """For the next daemon. None unsets one."""
        for name, value in settings.items():
            self.env.pop(f"MEMWELL_{name.upper()}", None)
            if value is not None:
                self.env[f"MEMWELL_{name.upper()}"] = str(value)

    def run(self, program, *arguments, cwd=None, env=None, input=""):
        """Always a process."""
        with self._taking_sigterm():
            return subprocess.run(
                [BIN / program if (BIN / program).exists() else program, *map(str, arguments)],
                cwd=cwd or self.user_home,
                env=self.env | (env or {}),
                input=input,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE_S * 2,
            )

    def memctl(self, *arguments, cwd=None, env=None, input="", is_typed=False):
        """With `is_typed`, the command takes its input for a terminal's."""
        if not _is_main_thread() or _is_for_python(self.env | (env or {})):
            return self.run("memctl", *arguments, cwd=cwd, env=env, input=input)
        self._enter()
        where = cwd or self.user_home, self.env | (env or {})
        with self._taking_sigterm():
            return in_process.memctl(
                BIN / "memctl", [*map(str, arguments)], *where, input, is_typed
            )

    def git(self, folder, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = self.run("git", "-C", folder, *identity, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def repository(self, name, remote=None):
        folder = self.folder / name
        folder.mkdir(parents=True)
        self.git(folder, "init", "-q", "-b", "main")
        self.git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {name}")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        return folder

    def start(self):
        self._enter()
        if not is_locked(self.home):
            started = self._detach(self.env)
            assert not started.stderr, started.stderr

    def stop(self, how=signal.SIGTERM):
        if self._is_served_here():
            assert how == signal.SIGTERM, "Mark this test `daemon_process`."
            self._daemon.ask_to_stop()
            self._daemon.thread.join(PATIENCE_S)
            assert not self._is_served_here(), "the daemon did not stop"
        elif is_locked(self.home):
            pid = self.pid
            with suppress(ProcessLookupError):
                os.kill(pid, how)
            eventually(lambda: not is_locked(self.home) or self.home.lock.read_text() != str(pid))

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def move_to_a_process(self):
        if self._is_served_here():
            self.restart()

    def client(self, project="demo", name="python"):
        """It never starts a daemon itself, which would get this process's environment."""
        self.start()
        client = Client(project, home=self.home.folder, name=name, start=False, timeout=PATIENCE_S)
        self._opened.append(client)
        return client

    def shim(self, *arguments, cwd=None, env=None, as_process=False, **options):
        """It is a process if asked, or if it has variables of its own or a remote daemon."""
        command = [BIN / "memwell-shim", *map(str, arguments)]
        is_remote = self.env.get("MEMWELL_URL") or "--url" in command
        self._enter()
        kind = Shim if as_process or env or is_remote else ShimInProcess
        shim = kind(command, cwd or self.user_home, self.env | (env or {}), **options)
        self._opened.append(shim)
        return shim

    def import_rows(self, rows, project="demo"):
        path = self.folder / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        with self.client(project) as client:
            return client.call("import", {"path": str(path)})

    def wait(self):
        """Until the models have loaded and everything is embedded."""

        def is_settled(status):
            models = status["models"]
            assert models["embedding"] != "unavailable", status["warnings"]
            is_loading = "loading" in (models["embedding"], models["reranker"])
            return not is_loading and models["index"] == "ready" and not status["pending"]

        with self.client() as client:
            eventually(lambda: is_settled(client.status()), PATIENCE_S * 2)

    def query(self, sql, *parameters):
        with closing(apsw.Connection(str(self.home.database))) as db:
            db.set_busy_timeout(10_000)
            return db.execute(sql, parameters).fetchall()

    def files_holding(self, text):
        needle = text if isinstance(text, bytes) else text.encode()
        files = [path for path in self.home.folder.rglob("*") if path.is_file()]
        return [path.name for path in files if needle in path.read_bytes()]

    def close(self):
        for opened in self._opened:
            opened.close()
        self.stop(signal.SIGTERM if self._is_served_here() else signal.SIGKILL)
        if self in _open:
            _open.remove(self)

    def _enter(self):
        """A process has one environment: that of the sandbox that was used last."""
        if _is_main_thread():
            in_process.adopt(self.env)

    def _detach(self, env):
        if _is_for_python(env):
            command = [BIN / "memwelld", "--detach"]
            return subprocess.run(command, env=env, input=b"", capture_output=True)
        if not _serves_in_process:
            return starter.daemon(env, self.user_home)
        try:
            self._daemon = in_process.Daemon(self.home, dict(env))
        except MemwellError as error:
            return subprocess.CompletedProcess([], 1, b"", wire.error_text(error).encode())
        return subprocess.CompletedProcess([], 0, b"", b"")

    def _is_served_here(self):
        return bool(self._daemon and self._daemon.thread.is_alive())

    def _taking_sigterm(self):
        if not (_serves_in_process and _is_main_thread()):
            return nullcontext()
        return in_process.on_sigterm(lambda: self._daemon.ask_to_stop())


def _is_for_python(env):
    """Whether it has a variable that Python reads only as it starts."""
    names = env.keys() - {"PYTHONDONTWRITEBYTECODE"}  # which the starter heeds
    return any(name.startswith(("PYTHON", "LC_", "TMPDIR")) for name in names)


def _is_main_thread():
    """Only one thread can have the process's stdout, folder and environment."""
    return threading.current_thread() is threading.main_thread()
