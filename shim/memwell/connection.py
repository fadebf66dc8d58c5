"""Reaching the daemon: connect to it, start it, stop it, or replace an older one."""

import fcntl
import json
import os
import re
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memwell import manager, wire
from memwell.errors import MemwellError, unwritable
from memwell.paths import Home
from memwell.quick import lock
from memwell.version import __version__

if TYPE_CHECKING:
    from subprocess import CompletedProcess

START_TIMEOUT_S = 60.0
MANAGER_PATIENCE_S = 15.0  # launchd leaves 10 s between two starts
POLL_S = 0.02


class Connection:
    """An open socket to the daemon, past the hellos."""

    def __init__(self, home: Home, hello: wire.Message, deadline: float) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self._lines = self.socket.makefile("rb")
        try:
            self.socket.settimeout(_seconds_until(deadline))
            self.socket.connect(os.fsencode(home.socket))
            self.send(wire.encode({wire.HELLO: hello}))
            answer = json.loads(self.receive())[wire.HELLO]
            if "error" in answer:
                raise MemwellError(**answer["error"])
        except BaseException:
            self.close()
            raise
        self.socket.settimeout(None)
        self.version: str = answer["version"]
        self.pid: int = answer["pid"]

    @property
    def is_outdated(self) -> bool:
        return _release(self.version) < _release(__version__)

    def send(self, line: bytes) -> None:
        self.socket.sendall(line)

    def receive(self) -> bytes:
        line = self._lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError
        return line

    def close(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes a thread that waits in `receive`
        self._lines.close()
        self.socket.close()


def connect(home: Home, hello: wire.Message, timeout: float = START_TIMEOUT_S) -> Connection:
    """Connects, starting the daemon if there is none and replacing it if it is older."""
    deadline = time.monotonic() + timeout
    if connection := _connect_unless_outdated(home, hello, deadline):
        return connection
    home.create()
    # Held until the new daemon answers, so that no older client starts its own in between.
    with start_lock(home, deadline):
        if connection := _connect_unless_outdated(home, hello, deadline):
            return connection
        stop_daemon(home, _seconds_until(deadline), only_if_outdated=True)
        connection = _start_and_dial(home, hello, deadline)
        if connection.is_outdated:
            home.start_lock.write_text(_failed_upgrade(connection))
            print(
                f"memwell: the daemon is still version {connection.version} after a restart, and "
                f"this client is {__version__}. Run the installer again.",
                file=sys.stderr,
            )
        return connection


def connect_if_running(
    home: Home, hello: wire.Message, timeout: float = START_TIMEOUT_S
) -> Connection | None:
    if manager.is_managed(home) and not is_locked(home):
        return None  # connecting to systemd's socket would start it
    return _dial(home, hello, time.monotonic() + timeout)


def stop_daemon(
    home: Home, timeout: float = START_TIMEOUT_S, *, only_if_outdated: bool = False
) -> bool:
    """Has the daemon drain and exit, and waits until it has. False if there was none."""
    deadline = time.monotonic() + timeout
    while not (connection := connect_if_running(home, {}, _seconds_until(deadline))):
        if not is_locked(home):
            if not only_if_outdated:
                _ask_manager(home, "stop", deadline)  # which may be about to start one
            return False
        _pause(home, deadline)
    connection.close()
    if only_if_outdated and not connection.is_outdated:
        return False
    if not _ask_manager(home, "stop", deadline) or _holds_lock(home, connection.pid):
        with suppress(ProcessLookupError):
            os.kill(connection.pid, signal.SIGTERM)
    while _holds_lock(home, connection.pid):
        _pause(home, deadline)
    return True


def run_memwelld(
    home: Home, arguments: list[str], timeout: float | None = None
) -> "CompletedProcess[bytes]":
    """Runs this installation's `memwelld` on the home, until it closes its output."""
    import subprocess

    return subprocess.run(
        [*memwelld_command(home), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session="--detach" in arguments,  # an offline command should hear a Ctrl-C
        timeout=timeout,
        check=False,
    )


def memwelld_command(home: Home) -> list[str]:
    script = Path(sys.executable).with_name("memwelld")
    program = [str(script)] if script.exists() else ["-P", "-m", "memwell_daemon"]
    return [sys.executable, *program, "--home", str(home.folder)]


def is_locked(home: Home) -> bool:
    """Tells whether a daemon holds this home. One that is slow or paused still does."""
    return lock.is_held(str(home.lock))


def not_answering(home: Home) -> MemwellError:
    return MemwellError(
        "unavailable",
        f"The daemon (process {_lock_holder(home) or 'unknown'}) did not answer in time.",
        "Try again; `memctl logs` shows what it is doing.",
    )


def _dial(home: Home, hello: wire.Message, deadline: float) -> Connection | None:
    if home.socket.parent != home.folder:
        home.create()  # checks that the socket's folder, which is under /tmp, is this user's
    try:
        return Connection(home, hello, deadline)
    except TimeoutError:
        raise not_answering(home) from None
    except OSError:
        return None


def _connect_unless_outdated(home: Home, hello: wire.Message, deadline: float) -> Connection | None:
    connection = _dial(home, hello, deadline)
    if not connection or not connection.is_outdated:
        return connection
    if _read(home.start_lock) == _failed_upgrade(connection):
        return connection
    connection.close()
    return None


def _failed_upgrade(connection: Connection) -> str:
    """Noted when a restart brought an old daemon back, so that nobody restarts it for ever."""
    return f"{__version__} started {connection.version} as {connection.pid}"


def _start_and_dial(home: Home, hello: wire.Message, deadline: float) -> Connection:
    """A service manager gets one try. A start without it then works, or says what is wrong."""
    is_managers_turn = manager.is_managed(home)
    while not (connection := connect_if_running(home, hello, _seconds_until(deadline))):
        if is_locked(home):
            _pause(home, deadline)
        elif is_managers_turn:
            is_managers_turn = False
            _start_service(home, deadline)
        else:
            _ask_manager(home, "stop", deadline)  # or its retries would compete for the socket
            _start_daemon(home, deadline)
    return connection


def _start_service(home: Home, deadline: float) -> None:
    if _ask_manager(home, "start", deadline):
        patience = time.monotonic() + MANAGER_PATIENCE_S
        while not is_locked(home) and time.monotonic() < patience:
            _pause(home, deadline)


def _ask_manager(home: Home, action: str, deadline: float) -> bool:
    try:
        return manager.ask(home, action, deadline)
    except TimeoutError:
        raise not_answering(home) from None


def _start_daemon(home: Home, deadline: float) -> None:
    """Returns once the daemon closes its stderr, which it does when it is ready or gone."""
    import subprocess

    try:
        started = run_memwelld(home, ["--detach"], _seconds_until(deadline))
    except subprocess.TimeoutExpired:
        raise not_answering(home) from None
    except OSError as error:
        raise _cannot_start(str(error)) from error
    complaint = started.stderr.decode(errors="replace").strip()
    if complaint and not is_locked(home):
        raise _cannot_start(complaint.splitlines()[-1])


def _cannot_start(complaint: str) -> MemwellError:
    try:
        return MemwellError(**json.loads(complaint)["error"])
    except (ValueError, LookupError, TypeError):
        message = f"The daemon could not start: {complaint}"
        return MemwellError("unavailable", message, "Run `memwelld` to see the whole error.")


@contextmanager
def start_lock(home: Home, deadline: float) -> Iterator[None]:
    """Holds the lock that keeps other clients from starting a daemon meanwhile."""
    try:
        descriptor = os.open(home.start_lock, os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise unwritable(home.start_lock, error) from error
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                _pause(home, deadline)
        yield
    finally:
        os.close(descriptor)


def _pause(home: Home, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise not_answering(home)
    time.sleep(POLL_S)


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def _holds_lock(home: Home, pid: int) -> bool:
    return is_locked(home) and _lock_holder(home) == str(pid)


def _lock_holder(home: Home) -> str:
    return _read(home.lock)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
