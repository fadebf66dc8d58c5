"""`backup`, `restore` and `export`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import invalid
from memwell.paths import Home
from memwell_cli import memory, options, output, remains

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[str | None, Argument(help="Default: a dated file in the home.")] = None,
    list: Annotated[bool, Option("--list", help="Show the backups in the home instead.")] = False,
    erase: Annotated[
        bool, Option("--erase", help="Instead, erase from the home's backups what is erased here.")
    ] = False,
) -> None:
    """Copy the whole database to a file. Agents go on writing."""
    if erase:
        if file or list:
            raise invalid("--erase", "goes alone", "It changes the backups in the home.")
        remains.erase_backups()
        return
    if list:
        found = memory.offline("backups")
        output.show(found, lambda: _listed(found))
        return
    result = memory.call("backup", path=_path(file))
    output.show(result, lambda: f"Backed up {_size(result)} to {result['path']}.")


@app.command()
def restore(
    file: Annotated[str | None, Argument(help="A backup.")] = None,
    latest: Annotated[bool, Option("--latest", help="The home's newest good backup.")] = False,
    empty: Annotated[bool, Option("--empty", help="Start again with no memories.")] = False,
    yes: options.Yes = False,
) -> None:
    """Replace the database with a backup. The replaced one is kept, and agents carry on."""
    if bool(file) + latest + empty != 1:
        raise invalid("FILE", "or --latest or --empty is required, and only one", "Give one.")
    if latest:
        found = memory.offline("backups")
        if not (file := found["newest_good"]):
            raise invalid("--latest", f"finds no good backup in {found['folder']}", "Name a file.")
    source = [options.absolute(file)] if file else []
    if Home().database.exists():
        output.confirm(f"Replace the database with {file or 'an empty one'}?", yes)
    result = memory.offline("restore", *(source or ["--empty"]))
    if result["was_running"]:
        memory.call("status")
    output.show(result, lambda: _restored(result))


@app.command()
def export(
    file: Annotated[str | None, Argument(help="Default: a dated file in the home.")] = None,
    project: options.Projects = None,
    format: Annotated[
        Literal["jsonl", "markdown"] | None, Option(help="Default: markdown for a .md file.")
    ] = None,
    shareable: Annotated[
        bool, Option("--shareable", help="Only what a team would get, for another person.")
    ] = False,
) -> None:
    """Export the memories. JSON Lines has all history, for `import`; Markdown what holds now."""
    asked = {
        "path": _path(file),
        "project": project,
        "format": format,
        "shareable": shareable or None,
    }
    result = memory.call_with_progress("Exporting", "export", **asked)
    output.show(result, lambda: f"Exported {_size(result)} to {result['path']}.")


def _path(file: str | None) -> str | None:
    if file == "-" or (file or "").startswith(("/dev/std", "/dev/fd/")):
        raise invalid("FILE", "cannot be a stream", "Name a file.")
    return options.absolute(file) if file else None


def _size(result: Result) -> str:
    return f"{_memories(result)} ({_megabytes(result)})"


def _memories(result: Result) -> str:
    count = result["memories"]
    return "unreadable" if count is None else output.counted(count, "memory", "memories")


def _megabytes(result: Result) -> str:
    return f"{max(result['bytes'] / 10**6, 0.1):,.1f} MB"


def _listed(found: Result) -> str:
    if not found["backups"]:
        return f"{found['folder']} holds no backups."
    rows = (
        [output.local_time(each["taken_at"]), _memories(each), _megabytes(each), each["path"]]
        for each in found["backups"]
    )
    return output.table(["TAKEN", "HOLDS", "SIZE", "FILE"], rows)


def _restored(result: Result) -> str:
    source = result["source"]
    lines = [f"Restored {_memories(result)} from {source}." if source else "The store is empty."]
    if result["replaced"]:
        which = "damaged" if result["was_damaged"] else "replaced"
        lines.append(f"The {which} database is now {result['replaced']}.")
    return "\n".join(lines)
