"""Installing and removing the service, and saying how it stands. A user has one, for one home."""

import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers.expat import ExpatError

from memwell.connection import START_TIMEOUT_S, connect, is_locked, stop_daemon
from memwell.errors import MemwellError
from memwell.manager import is_managed
from memwell.paths import Home
from memwell_cli import files, installation, memory
from memwell_cli.service.launchd import Launchd
from memwell_cli.service.manager import Manager
from memwell_cli.service.systemd import Systemd

MANAGERS = (Launchd(), Systemd()) if sys.platform == "darwin" else (Systemd(), Launchd())
BUS_VARIABLES = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")


@dataclass
class Status:
    installed: bool = False
    manager: str | None = None
    files: list[str] = field(default_factory=list)
    command: str | None = None
    home: str | None = None
    enabled: bool = False
    state: str = "absent"  # or running, starting, stopped, failed, unknown
    pid: int | None = None
    problems: list[str] = field(default_factory=list)  # `install` mends each


def available() -> Manager | None:
    """Finds the service manager that can be reached on this machine."""
    return next((m for m in MANAGERS if shutil.which(m.program) and m.is_reachable()), None)


def rendered(manager: Manager, home: Home) -> dict[Path, bytes]:
    """Gives the content of each of the service's files."""
    command = [installation.command("memwelld"), "--home", str(home.folder)]
    texts = manager.render(home, command, installation.environment())
    return dict(zip(manager.paths(), texts, strict=True))


def install(manager: Manager, home: Home) -> bool:
    """Installs the service and leaves the daemon running under it.

    Returns False if that was already so.
    """
    current, wanted = status(home), rendered(manager, home)
    if current.home not in (None, str(home.folder)):
        message = f"The service belongs to another home, {current.home}."
        raise MemwellError("conflict", message, "Run `memctl service uninstall` first.")
    wanted[home.service] = _record(manager, home)
    is_written = all(files.read(path) == data for path, data in wanted.items())
    if is_written and current.state == "running" and not current.problems:
        return False
    memory.offline("config")  # a bad setting must not cost the daemon that works
    home.create()
    try:
        for path, data in wanted.items():
            files.replace(path, data)
        manager.reload()
        manager.enable()
        stop_daemon(home)  # its clients now bring it back through the manager
        _start(manager, home)
    except (MemwellError, OSError):
        if not current.installed:
            _remove(manager, home)
        raise
    return True


def uninstall(home: Home) -> list[Path]:
    """Removes the user's service, whichever home it serves, and returns the files that went."""
    removed = []
    for manager in _installed():
        served = installation.home_in(_command(manager))
        removed += _remove(manager, Home(served) if served else home)
    home.service.unlink(missing_ok=True)
    return removed


def status(home: Home) -> Status:
    """Reports the service's state. Asks no manager unless the service's files are there."""
    if not (manager := next(iter(_installed()), None)):
        stray = ["its files are gone"] if is_managed(home) else []
        return Status(problems=stray)
    command = _command(manager)
    found = Status(True, manager.name, [str(path) for path in manager.paths()])
    found.command, found.home = next(iter(command), None), installation.home_in(command)
    found.enabled, found.state, found.pid = manager.activity()
    is_ours = found.home == str(home.folder)
    checks = {
        "one of its files is missing or damaged": not command
        or not all(path.exists() for path in manager.paths()),
        f"it runs {found.command}, which is not there": command and not shutil.which(command[0]),
        f"{manager.name} cannot be reached": found.state == "unknown",
        "it does not start at login": found.state != "unknown" and not found.enabled,
        "it has failed": found.state == "failed",
        "clients do not know of it": is_ours and not is_managed(home),
        "the daemon runs outside it": is_ours and found.state == "stopped" and is_locked(home),
    }
    found.problems = [problem for problem, is_so in checks.items() if is_so]
    return found


def _start(manager: Manager, home: Home) -> None:
    *preparations, start = manager.start_commands()
    for command in preparations:
        with suppress(MemwellError):
            manager.run(command)
    manager.run(start)
    connect(home, {}, START_TIMEOUT_S).close()


def _remove(manager: Manager, home: Home) -> list[Path]:
    home.service.unlink(missing_ok=True)  # first, or a client would start the service again
    manager.disable()
    present = [path for path in manager.paths() if os.path.lexists(path)]
    for path in present:
        path.unlink()
    manager.reload()
    return present


def _record(manager: Manager, home: Home) -> bytes:
    """What memwell.manager reads."""
    record = {
        "home": str(home.folder),
        "start": manager.start_commands(),
        "stop": manager.stop_commands(),
        "environment": {name: os.environ[name] for name in BUS_VARIABLES if name in os.environ},
    }
    return json.dumps(record, indent=2).encode()


def _installed() -> list[Manager]:
    return [manager for manager in MANAGERS if any(map(os.path.lexists, manager.paths()))]


def _command(manager: Manager) -> list[str]:
    try:
        return manager.command_in(manager.paths()[0].read_bytes())
    except (OSError, ValueError, LookupError, ExpatError):
        return []
