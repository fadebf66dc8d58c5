"""Stand-ins for systemctl and launchctl, so that no test reaches the machine's own manager.

Run as a program, this file is the stand-in. It starts the real daemon as the installed files say,
with a bare PATH, and notes every call.
"""

import json
import os
import plistlib
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.support import starter


class StandIn:
    def __init__(self, folder):
        self.folder = folder

    @property
    def calls(self):
        log = self.folder / "calls"
        return log.read_text().splitlines() if log.exists() else []

    @property
    def pid(self):
        """Of the daemon that it started, while that runs."""
        try:
            process = psutil.Process(int((self.folder / "pid").read_text()))
            return None if process.status() == psutil.STATUS_ZOMBIE else process.pid
        except (FileNotFoundError, psutil.NoSuchProcess):
            return None

    def refuse(self, verb):
        (self.folder / f"refuse-{verb}").touch()

    def launch(self, command, variables):
        if not self.pid:
            environment = json.loads((self.folder / "environment").read_text()) | variables
            (self.folder / "pid").write_text(str(self._spawn(command, environment)))

    def _spawn(self, command, environment):
        """The starter stands only for this installation's own command, and not for a link."""
        if command[0] == str(Path(sys.executable).with_name("memwelld")):
            address, nowhere = (self.folder / "starter").read_text(), os.open(os.devnull, os.O_RDWR)
            return starter.spawn(address, command[1:], environment, "/", [nowhere, nowhere])[0]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen(command, env=environment, start_new_session=True, **quiet).pid

    def halt(self):
        if pid := self.pid:
            os.kill(pid, signal.SIGTERM)
        while self.pid:
            time.sleep(0.02)


def stand_in(box, program):
    """Puts both programs first on the sandbox's PATH. Only `program`, if any, finds a manager."""
    folder = box.folder / "manager"
    folder.mkdir()
    (folder / "starter").write_text(starter.address())
    root = shlex.quote(str(Path(__file__).parents[2]))
    for name in ("systemctl", "launchctl"):
        command = shlex.join([sys.executable, "-m", __name__, str(folder), name])
        body = f'cd {root} && exec {command} "$@"' if name == program else "exit 1"
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    kept = {name: value for name, value in box.env.items() if name != "MEMWELL_HOME"}
    (folder / "environment").write_text(json.dumps(kept | {"PATH": "/usr/bin:/bin"}))
    box.env["PATH"] = f"{folder}{os.pathsep}{box.env['PATH']}"
    box.env["XDG_RUNTIME_DIR"] = str(folder)
    return StandIn(folder)


def _systemctl(manager, scope, verb, *arguments):
    if scope != "--user" or os.environ.get("XDG_RUNTIME_DIR") != str(manager.folder):
        sys.exit("Failed to connect to bus")
    enabled = manager.folder / "enabled"
    if verb == "start":
        unit = (Path.home() / ".config/systemd/user/memwell.service").read_text()
        words = {
            key: shlex.split(value) for key, value in re.findall(r"(?m)^(\w+)=([^']*?)$", unit)
        }
        manager.launch(words["ExecStart"], dict(w.split("=", 1) for w in words["Environment"]))
    elif verb == "enable":
        enabled.touch()
    elif verb == "disable":
        enabled.unlink(missing_ok=True)
    elif verb == "show":
        print(f"MainPID={manager.pid or 0}\nActiveState={'active' if manager.pid else 'inactive'}")
        print(f"UnitFileState={'enabled' if enabled.exists() else 'disabled'}")
    if verb == "stop" or "--now" in arguments:
        manager.halt()


def _launchctl(manager, verb, target, *arguments):
    loaded = manager.folder / "loaded"
    if verb == "bootstrap":
        if loaded.exists():
            sys.exit("Bootstrap failed: 5: Input/output error")
        loaded.write_bytes(Path(arguments[0]).read_bytes())
    elif verb != "enable" and target.count("/") == 2 and not loaded.exists():
        sys.exit("Could not find service")
    if verb in ("bootstrap", "kickstart"):
        agent = plistlib.loads(loaded.read_bytes())
        manager.launch(agent["ProgramArguments"], agent["EnvironmentVariables"])
    elif verb == "bootout":
        manager.halt()
        loaded.unlink()
    elif verb == "print" and manager.pid:
        print(f"{target} = {{\n\tstate = running\n\tpid = {manager.pid}\n}}")


if __name__ == "__main__":
    folder, name, *given = sys.argv[1:]
    with Path(folder, "calls").open("a") as calls:
        print(*given, file=calls)
    if any(Path(folder, f"refuse-{word}").exists() for word in given[:2]):
        sys.exit("The manager refuses")
    {"systemctl": _systemctl, "launchctl": _launchctl}[name](StandIn(Path(folder)), *given)
