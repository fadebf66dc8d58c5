"""`import`."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import invalid
from memwell_cli import inputs, memory, options, output
from memwell_cli.clients import table

app = typer.Typer()


@app.command("import")
def import_file(
    file: Annotated[str | None, Argument(help="The file or folder to read; - is stdin.")] = None,
    project: options.Project = None,
    agents: Annotated[
        bool, Option("--agents", help="Read the transcripts of this user's coding agents.")
    ] = False,
    git: Annotated[
        bool, Option("--git", help="Read a repository's commit messages. Default: this one's.")
    ] = False,
    format: Annotated[str | None, Option(help="Default: recognised from the content.")] = None,
    schema: Annotated[
        str | None, Option(metavar="auto|FILE", help="Which column of a SQLite database is which.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count, and store nothing.")] = False,
) -> None:
    """Import notes, transcripts, code, commits or an export. A second run adds nothing.

    An export is merged. CSV and other memory tools' files are recognised by their content.
    Source files, Markdown and folders become chunks, and a second run replaces what changed.
    Bad rows are listed and make the command fail, but the good ones are stored.
    """
    if git:
        file, format = file or ".", "git"
    if agents == bool(file):
        raise invalid("FILE", "or --agents is required, and not both", "Give one of them.")
    asked: dict[str, Any] = {"project": project, "format": format, "dry_run": dry_run}
    if schema:
        asked |= {"format": "sqlite", "schema": inputs.schema(schema)}
    if agents:
        asked |= {"format": "agents", "environ": table.moved_folders()}
    with _within_reach(file or os.path.expanduser("~")) as path:
        result = memory.call_with_progress("Importing", "import", path=path, **asked)
    output.show(result, lambda: _summary(result))
    if result["rejected"]:
        if not output.as_json:
            _list_rejected(result)
        raise typer.Exit(1)


@contextmanager
def _within_reach(file: str) -> Iterator[str]:
    """The daemon cannot read this process's pipes, so it gets a copy."""
    is_stdin = file in (inputs.STDIN, "/dev/stdin")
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
    labels["removed"] = "archived, as their source is gone"
    labels["erased"] = "erased, as in the other store"
    if result["format"] == "memwell":
        for name, label in ("records", "of history added"), ("duplicates", "already known"):
            labels[name] = f"{'record' if result[name] == 1 else 'records'} {label}"
    labels["redacted"] = "had secrets left out"
    labels["distilled"] = "of the new ones distilled from turns"
    verb = "Would store" if result["dry_run"] else "Stored"
    stored = f"{verb} {output.counted(result['created'], 'new memory', 'new memories')}"
    if projects := result["projects"]:
        stored += f" in {', '.join(projects) if len(projects) < 6 else f'{len(projects)} projects'}"
    others = [f"{result[name]:,} {label}" for name, label in labels.items() if result[name]]
    skipped = [f"Skipped {count:,}: {reason}." for reason, count in result["skipped"].items()]
    return "\n".join(["; ".join([stored, *others]) + ".", *skipped])


def _list_rejected(result: Result) -> None:
    for error in result["errors"]:
        where = [error.get("file"), error["line"] and f"line {error['line']}"]
        output.note(f"{', '.join(filter(None, where))}: {error['message']}")
    if more := result["rejected"] - len(result["errors"]):
        output.note(f"and {more:,} more")
