"""Runs the user's own agent, such as `claude -p`, on one prompt, without hooks or tools."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from memwell.hook import EXTRACTING
from memwell_daemon.capture.endpoint import MAX_ANSWER_BYTES, Declined

POLL_S = 0.1

_CODEX_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "multi_agent", "apps", "plugins", "memories"),
    *("view_image", "image_generation", "browser_use", "computer_use"),
)
# For each program that is known: the words that start one turn, and those that restrain it.
_PROGRAMS = {
    "claude": (
        ("-p", "--print"),
        [
            *("--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
            *("--settings", '{"disableAllHooks": true}', "--no-session-persistence"),
        ],
    ),
    "codex": (
        ("exec", "e"),
        [
            *("--ephemeral", "--ignore-user-config", "--skip-git-repo-check"),
            *("--sandbox", "read-only", "-c", "web_search=disabled", "-c", "agents.enabled=false"),
            *(word for name in _CODEX_FEATURES for word in ("-c", f"features.{name}=false")),
        ],
    ),
}


def arguments(command: str) -> list[str]:
    """Splits a command as a shell would, and restrains a program that it knows."""
    program, *given = shlex.split(command)
    if known := _PROGRAMS.get(Path(program).name):
        modes, restraints = known
        given = [*([] if set(modes) & set(given) else modes[:1]), *given, *restraints]
    return [os.path.expanduser(program), *given]


def ask(command: str, prompt: str, timeout_s: float, stopping: threading.Event) -> str:
    """Gives the command the prompt on stdin, in an empty folder, and returns what it prints.

    Raises: Declined.
    """
    with (
        tempfile.TemporaryDirectory(prefix="memwell-") as folder,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
    ):
        given.write(prompt.encode())
        given.seek(0)
        try:
            process = subprocess.Popen(
                arguments(command),
                stdin=given,
                stdout=printed,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                env=os.environ | {EXTRACTING: "1"},
                start_new_session=True,
            )
        except (OSError, ValueError):
            raise Declined(
                "it cannot be started; check its quotes, and give its full path"
            ) from None
        deadline = time.monotonic() + timeout_s
        while process.poll() is None and time.monotonic() < deadline:
            if stopping.wait(POLL_S) or os.fstat(printed.fileno()).st_size > MAX_ANSWER_BYTES:
                break
        code = process.poll()
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
        process.wait()
        if code != 0:
            raise Declined("it did not finish" if code is None else f"it ended with status {code}")
        printed.seek(0)
        return printed.read(MAX_ANSWER_BYTES).decode(errors="replace")
