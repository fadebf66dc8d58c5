"""A systemd user service, with its socket."""

import os
import re
import shlex
from pathlib import Path

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli.service.manager import Activity, Commands, Manager

UNITS = ("memwell.service", "memwell.socket")
STATES = {"active": "running", "activating": "starting", "failed": "failed"}


class Systemd(Manager):
    name = "systemd"
    program = "systemctl"
    log_hint = "See `journalctl --user -u memwell` and `memctl logs`."

    def paths(self) -> list[Path]:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return [config / "systemd" / "user" / unit for unit in UNITS]

    def render(self, home: Home, command: list[str], variables: dict[str, str]) -> list[bytes]:
        _check(command[0], r"[\0-\x1f\x7f\"'\\]", "Install Memwell in another folder.")
        for text in (*command, *variables.values()):
            _check(text, r"[\0-\x1f\x7f\ud800-\udfff]", "Choose another folder.")
        # Variables are expanded in a command's arguments, but not in its path.
        words = [command[0], *(argument.replace("$", "$$") for argument in command[1:])]
        values = {
            "COMMAND": " ".join(map(_quoted, words)),
            "ENVIRONMENT": " ".join(_quoted(f"{name}={text}") for name, text in variables.items()),
            "SOCKET": str(home.socket).replace("%", "%%"),
        }
        templates = (self.template(unit).decode() for unit in UNITS)
        return [re.sub(r"@([A-Z]+)@", lambda mark: values[mark[1]], t).encode() for t in templates]

    def command_in(self, data: bytes) -> list[str]:
        line = re.findall(r"^ExecStart=(.*)", data.decode(), re.MULTILINE)[-1]
        program, *arguments = shlex.split(line.replace("%%", "%"))
        return [program, *(argument.replace("$$", "$") for argument in arguments)]

    def is_reachable(self) -> bool:
        return self.attempt("show-environment") is not None

    def activity(self) -> Activity:
        shown = self.attempt("show", UNITS[0], "--property=ActiveState,UnitFileState,MainPID") or ""
        found = dict(re.findall(r"^(\w+)=(.*)", shown, re.MULTILINE))
        if "ActiveState" not in found:
            return Activity(False, "unknown")
        state = STATES.get(found["ActiveState"], "stopped")
        is_enabled = found.get("UnitFileState") == "enabled"
        return Activity(is_enabled, state, int(found.get("MainPID", 0)) or None)

    def enable(self) -> None:
        self.run(self.command("enable", *UNITS))

    def disable(self) -> None:
        self.attempt("disable", "--now", *UNITS)

    def reload(self) -> None:
        self.attempt("daemon-reload")

    def start_commands(self) -> Commands:
        # Restarts by hand count towards the limit that is meant for crashes.
        return [self.command("reset-failed", *UNITS), self.command("start", *UNITS)]

    def stop_commands(self) -> Commands:
        return [self.command("stop", *UNITS)]  # or the next connection would start it again

    def command(self, *arguments: str) -> list[str]:
        return super().command("--user", *arguments)


def _quoted(word: str) -> str:
    escaped = word.replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"')
    return word if re.fullmatch(r"[\w/.=+-]+", word) else f'"{escaped}"'


def _check(text: str, forbidden: str, hint: str) -> None:
    if found := re.search(forbidden, text):
        message = f"systemd does not allow {found[0]!r} in {text!r}."
        raise MemwellError("bad_path", message, hint)
