"""`import`."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated

import typer
from typer import Argument

from memwell.client import Result
from memwell_cli import memory, options, output, reading

app = typer.Typer()


@app.command("import")
def import_file(
    file: Annotated[str, Argument(help="The file to read; - is stdin.")],
    project: options.Project = None,
) -> None:
    """Store the memories that a file holds. A second run adds nothing.

    Bad rows are listed and make the command fail, but the good ones are stored.
    """
    with _within_reach(file) as path:
        result = memory.call_with_progress("Importing", "import", path=path, project=project)
    output.show(result, lambda: _summary(result))
    if result["rejected"]:
        if not output.as_json:
            _list_rejected(result)
        raise typer.Exit(1)


@contextmanager
def _within_reach(file: str) -> Iterator[str]:
    """The daemon cannot read this process's pipes, so it gets a copy."""
    is_stdin = file in (reading.STDIN, "/dev/stdin")
    path = options.absolute(file)
    is_pipe = os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)
    if not (is_stdin or is_pipe or path.startswith("/dev/fd/")):
        yield path
        return
    with (
        nullcontext(sys.stdin.buffer) if is_stdin else open(path, "rb") as source,
        tempfile.NamedTemporaryFile(prefix="memctl-import-") as copy,
    ):
        shutil.copyfileobj(source, copy)
        copy.flush()
        yield copy.name


def _summary(result: Result) -> str:
    labels = {"revised": "revised", "duplicates": "already known", "rejected": "rejected"}
    labels["redacted"] = "had secrets left out"
    stored = f"Stored {output.counted(result['created'], 'new memory', 'new memories')}"
    if projects := result["projects"]:
        stored += f" in {', '.join(projects) if len(projects) < 6 else f'{len(projects)} projects'}"
    others = [f"{result[name]:,} {label}" for name, label in labels.items() if result[name]]
    return "; ".join([stored, *others]) + "."


def _list_rejected(result: Result) -> None:
    for error in result["errors"]:
        output.note(f"line {error['line']}: {error['message']}")
    if more := result["rejected"] - len(result["errors"]):
        output.note(f"and {more:,} more")
