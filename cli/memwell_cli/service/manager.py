"""What the two service managers have in common."""

import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, NamedTuple

from memwell.errors import MemwellError
from memwell.paths import Home

TIMEOUT_S = 60

Commands = list[list[str]]


class Activity(NamedTuple):
    is_enabled: bool
    state: str  # running, starting, stopped, failed or unknown
    pid: int | None = None


class Manager(ABC):
    name: ClassVar[str]
    program: ClassVar[str]
    log_hint: ClassVar[str]

    @abstractmethod
    def paths(self) -> list[Path]:
        """Returns the paths of the service's files. The first names the daemon's command."""

    @abstractmethod
    def render(self, home: Home, command: list[str], variables: dict[str, str]) -> list[bytes]:
        """Returns the files, in the order of `paths`."""

    @abstractmethod
    def command_in(self, data: bytes) -> list[str]:
        """Reads the daemon's command back from the first file."""

    @abstractmethod
    def is_reachable(self) -> bool: ...

    @abstractmethod
    def activity(self) -> Activity: ...

    @abstractmethod
    def enable(self) -> None: ...

    @abstractmethod
    def disable(self) -> None:
        """Stops and disables the service. Call it while the files are there."""

    @abstractmethod
    def reload(self) -> None: ...

    @abstractmethod
    def start_commands(self) -> Commands: ...

    @abstractmethod
    def stop_commands(self) -> Commands: ...

    def command(self, *arguments: str) -> list[str]:
        return [shutil.which(self.program) or self.program, *arguments]

    def attempt(self, *arguments: str) -> str | None:
        """Runs the manager's command, and returns its output, or None if it failed."""
        try:
            return self.run(self.command(*arguments))
        except MemwellError:
            return None

    def run(self, command: list[str]) -> str:
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_S,
                check=False,
            )
            if done.returncode == 0:
                return done.stdout.decode(errors="replace")
            complaint = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
        except (OSError, subprocess.TimeoutExpired) as error:
            complaint = str(error)
        message = f"`{' '.join([self.program, *command[1:]])}` failed: {complaint.rstrip('.')}."
        raise MemwellError("service_failed", message, self.log_hint)

    def template(self, name: str) -> bytes:
        """Reads a template.

        The wheel holds the templates in this package; a checkout, at its top.
        """
        packaged = Path(__file__).with_name("templates") / name
        in_checkout = Path(__file__).parents[3] / self.name / name
        return (packaged if packaged.exists() else in_checkout).read_bytes()
