"""Asking git about a repository that may be hostile.

A repository's configuration can name programs: a file monitor, filters, hooks, a transport for
fetching missing objects. None of them runs here, and git writes nothing, not even its index.
"""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from memwell.errors import MemwellError

TIMEOUT_S = 20
READ_BYTES = 64 << 10

_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "log.showSignature": "false",
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


def uncommitted(root: Path) -> list[str]:
    """Lists changed, staged and new files. Empty if git cannot tell."""
    if not (root / ".git").exists():
        return []
    with suppress(OSError, subprocess.TimeoutExpired):
        # To tell whether a file has changed, git would pass it through its filter.
        filters = _ask(root, {}, "config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        options = ["--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=all"]
        return [entry[3:] for entry in _ask(root, dict.fromkeys(filters, ""), "status", *options)]
    return []


def entries(root: Path, *arguments: str) -> list[str]:
    """Gives the NUL-separated output of a command that reads only git's objects, if it has any."""
    return _ask(root, {}, *arguments)


def lines(root: Path, *arguments: str) -> list[str]:
    """Gives such a command's lines, without the empty ones."""
    return [line for entry in entries(root, *arguments) for line in entry.split("\n") if line]


def fields(root: Path, *arguments: str) -> Iterator[bytes]:
    """Streams the NUL-separated output of a command that reads only git's objects."""
    try:
        process = _start(root, {}, arguments, subprocess.PIPE)
    except OSError as error:
        message = f"git cannot be run: {error.strerror}."
        raise MemwellError("invalid_argument", message, "Install git.") from None
    with process:
        assert process.stdout and process.stderr
        rest = b""
        while data := process.stdout.read(READ_BYTES):
            *whole, rest = (rest + data).split(b"\0")
            yield from whole
        complaint = process.stderr.read().decode(errors="replace").strip().partition("\n")[0]
    if process.returncode:
        hint = "Give a folder of a git repository that has commits."
        raise MemwellError("invalid_argument", f"git says: {complaint}.", hint, "path")
    yield rest


def _ask(root: Path, settings: Mapping[str, str], *arguments: str) -> list[str]:
    with _start(root, settings, arguments, subprocess.DEVNULL) as process:
        try:
            output, _ = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    return [os.fsdecode(field) for field in output.split(b"\0") if field]


def _start(
    root: Path, settings: Mapping[str, str], arguments: tuple[str, ...], stderr: int
) -> subprocess.Popen[bytes]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    overrides = [f"{_quoted(key)}={_quoted(value)}" for key, value in _SETTINGS.items()]
    overrides += [f"{_quoted(key)}={_quoted(value)}" for key, value in settings.items()]
    return subprocess.Popen(
        ["git", "--no-pager", "-C", root, "--work-tree", root, *arguments],
        # What `-c` sets, but here a key may hold `=`, as a filter's name can.
        env=environment | _ENVIRONMENT | {"GIT_CONFIG_PARAMETERS": " ".join(overrides)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
    )


def _quoted(text: str) -> str:
    return "'" + text.replace("'", r"'\''") + "'"
