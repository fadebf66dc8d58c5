"""`project`: listing and changing projects."""

import os
from typing import Annotated

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell_cli import memory, options, output, remains
from memwell_cli.options import ALL_PROJECTS

Name = Annotated[str, Argument(help="The project's name, or its folder.")]

app = typer.Typer(name="project", help="List projects; rename, merge, split, erase or trust one.")


@app.callback(invoke_without_command=True)
def by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_projects()


@app.command("list")
def list_projects() -> None:
    """List the projects. A star marks this folder's."""
    result = memory.call("explore", view="projects", limit=ALL_PROJECTS)
    headers = ["", "NAME", "MEMORIES", "LAST WRITE", "ABOUT"]
    rows = (_row(project, result["project"]) for project in result["projects"])
    output.show(result, lambda: output.table(headers, rows))


@app.command()
def rename(project: Name, name: Annotated[str, Argument(help="Its new name.")]) -> None:
    """Rename a project. The old name keeps working."""
    result = memory.call("project", action="rename", project=name_of(project), name=name)
    output.show(result, f"Renamed to {result['project']}.")


@app.command()
def describe(project: Name, description: Annotated[str, Argument(help="One line.")]) -> None:
    """Say what a project is about."""
    name = name_of(project)
    result = memory.call("project", action="describe", project=name, description=description)
    output.show(result, f"Described {result['project']}.")


@app.command()
def merge(
    project: Name,
    into: Annotated[str, Argument(help="The project that remains.")],
    yes: options.Yes = False,
) -> None:
    """Move a project's memories into another, which takes over its name and folders too."""
    project, into = name_of(project), name_of(into)
    output.confirm(f"Merge {project} into {into}? They cannot be split again.", yes)
    result = memory.call("project", action="merge", project=project, into=into)
    output.show(result, f"Merged {project} into {result['project']}.")


@app.command()
def split(
    folder: Annotated[str, Argument(help="The checkout.")] = ".",
    name: Annotated[str | None, Option(help="The new project's. Default: the folder's.")] = None,
) -> None:
    """Give a checkout a project of its own. Earlier memories stay in the old one."""
    result = memory.call("project", action="split", project=options.absolute(folder), name=name)
    output.show(result, f"Split off {result['project']}.")


@app.command()
def archive(project: Name) -> None:
    """Leave a project out of searches across all projects."""
    result = memory.call("project", action="archive", project=name_of(project))
    output.show(result, f"Archived {result['project']}.")


@app.command()
def restore(project: Name) -> None:
    """Make an archived project active again."""
    result = memory.call("project", action="restore", project=name_of(project))
    output.show(result, f"Restored {result['project']}.")


@app.command()
def erase(project: Name, yes: options.Yes = False) -> None:
    """Destroy a project and all its memories. This cannot be undone."""
    project = name_of(project)
    if not yes:
        held = memory.call("forget_matching", project=project, action="erase", dry_run=True)
        amount = output.counted(held["count"], "memory", "memories")
        output.confirm(f"Erase {held['project']} and its {amount} for good?", yes=False)
    result = memory.call_with_progress("Erasing", "project", action="erase", project=project)
    amount = output.counted(result["erased"], "memory", "memories")
    remains.report(result, f"Erased {result['project']} and its {amount}.", may_ask=not yes)


@app.command()
def trust(
    project: Annotated[str, Argument(help="The project's folder, or its name.")] = ".",
    command: Annotated[
        str | None,
        Option(help="Run this in place of the built-in linters; {files} stands for those saved."),
    ] = None,
    revoke: Annotated[bool, Option("--revoke", help="Take the trust away.")] = False,
) -> None:
    """Lint this checkout whenever a file is saved. A linter runs the project's own code."""
    asked = {"command": command, "revoke": revoke, "search_path": os.environ.get("PATH")}
    result = memory.call("trust", project=options.name_or_folder(project), **asked)
    granted = f"Trusted {result['folder']} and its worktrees: saved files are now linted."
    output.show(result, f"Linters no longer run in {result['project']}." if revoke else granted)


def name_of(project: str) -> str:
    """Returns the name of the project that a folder belongs to. A name stays as it is."""
    located = options.name_or_folder(project) or ""
    if not located.startswith(("/", "file://")):
        return project
    return str(memory.call("search", project=located, limit=1)["project"])


def _row(project: Result, own: str) -> list[str]:
    about = ["(archived)"] * project["archived"] + [project["description"], *project["folders"][:1]]
    return [
        "*" if project["name"] == own else "",
        project["name"],
        f"{project['memories']:,}",
        output.local_time(project["last_written_at"]),
        " ".join(filter(None, about)),
    ]
