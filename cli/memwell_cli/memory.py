"""Reaching the memory: through the daemon, or through an offline command of `memwelld`."""

import json
from typing import Any

from memwell import Client, connection
from memwell.client import Result
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import AUTHOR, output


class _Typing(Client):
    """Passes on what the user has typed, in which "null" is a word like any other."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._stamper.is_typed = True


def client(
    *,
    project: str | None = None,
    start: bool = True,
    timeout: float | None = None,
    is_typed: bool = True,
) -> Client:
    return (_Typing if is_typed else Client)(project, name=AUTHOR, start=start, timeout=timeout)


def call(tool: str, /, **arguments: Any) -> Result:
    """Runs an operation, starting the daemon if need be. Arguments that are None are left out."""
    with client() as connected:
        return connected.call(tool, given(arguments))


def call_with_progress(label: str, tool: str, /, **arguments: Any) -> Result:
    """Calls an operation, and shows its progress in a bar."""
    with client() as connected, output.progress(label) as advance:
        return connected.call(tool, given(arguments), on_progress=advance)


def offline(*arguments: str) -> Any:
    """Runs `memwelld ARGUMENTS`, and returns the JSON that it prints."""
    done = connection.run_memwelld(Home(), list(arguments))
    if done.returncode == 0:
        return json.loads(done.stdout)
    complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    try:
        error = MemwellError(**json.loads(complaint)["error"])
    except (ValueError, LookupError, TypeError):
        message = f"memwelld failed: {complaint or f'exit status {done.returncode}'}."
        error = MemwellError("internal", message, f"Run `memwelld {arguments[0]}` to see more.")
    raise error


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the arguments that are None."""
    return {name: value for name, value in arguments.items() if value is not None}
