"""A launchd agent. It starts at login and makes its own socket."""

import os
import plistlib
import re
from pathlib import Path

from memwell.paths import Home
from memwell_cli.service.manager import Activity, Commands, Manager

LABEL = "local.memwell"
DOMAIN = f"gui/{os.getuid()}"
TARGET = f"{DOMAIN}/{LABEL}"


class Launchd(Manager):
    name = "launchd"
    program = "launchctl"
    log_hint = "See `memctl logs`, and launchd.log in the home."

    def paths(self) -> list[Path]:
        return [Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"]

    def render(self, home: Home, command: list[str], variables: dict[str, str]) -> list[bytes]:
        agent = plistlib.loads(self.template(f"{LABEL}.plist"))
        agent["ProgramArguments"] = command
        agent["EnvironmentVariables"] = variables
        agent["StandardErrorPath"] = str(home.folder / "launchd.log")
        return [plistlib.dumps(agent, sort_keys=False)]

    def command_in(self, data: bytes) -> list[str]:
        return list(plistlib.loads(data)["ProgramArguments"])

    def is_reachable(self) -> bool:
        return self.attempt("print", DOMAIN) is not None

    def activity(self) -> Activity:
        if (disabled := self.attempt("print-disabled", DOMAIN)) is None:
            return Activity(False, "unknown")
        is_enabled = not re.search(rf'"{LABEL}" => (disabled|true)', disabled)
        shown = self.attempt("print", TARGET) or ""
        if pid := re.search(r"^[ \t]*pid = (\d+)", shown, re.MULTILINE):
            return Activity(is_enabled, "running", int(pid[1]))
        has_failed = re.search(r"last exit code = [1-9]", shown)
        return Activity(is_enabled, "failed" if has_failed else "stopped")

    def enable(self) -> None:
        self.run(self.command("enable", TARGET))

    def disable(self) -> None:
        self.attempt("bootout", TARGET)

    def reload(self) -> None:
        """Does nothing, since every start reads the file again."""

    def start_commands(self) -> Commands:
        load = self.command("bootstrap", DOMAIN, str(self.paths()[0]))  # fails if it is loaded
        return [load, self.command("kickstart", TARGET)]

    def stop_commands(self) -> Commands:
        return [self.command("bootout", TARGET)]  # until the next start or login
