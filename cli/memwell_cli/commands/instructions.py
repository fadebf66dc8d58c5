"""`instructions`: what every agent is told in its brief."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell.errors import invalid
from memwell_cli import memory, options, output

app = typer.Typer(
    name="instructions", help="List, add, approve or remove your standing instructions."
)


@app.callback(invoke_without_command=True)
def list_instructions(context: typer.Context, project: options.Project = None) -> None:
    if context.invoked_subcommand:
        return
    result = memory.call("instructions", project=project)
    rows = [[given["id"], given["project"], given["text"]] for given in result["instructions"]]
    rows += [
        [given["id"], given["project"], f"[by {given['person']}, awaits `approve`] {given['text']}"]
        for given in result["waiting"]
    ]
    nothing = f"No standing instructions apply in {result['project']}."
    output.show(result, lambda: output.table(["ID", "PROJECT", "TEXT"], rows) if rows else nothing)


@app.command()
def add(
    text: Annotated[str, Argument(help="What every agent should do.")],
    project: options.Project = None,
    everywhere: Annotated[bool, Option("--global", help="For all projects.")] = False,
) -> None:
    """Add an instruction to every brief of a project."""
    if everywhere and project:
        raise invalid("--global", "does not go with --project", "Pass one of them.")
    result = memory.call("instructions", add=text, project="global" if everywhere else project)
    output.show(result, f"Added {result['added']} in {result['project']}.")


@app.command()
def approve(id: Annotated[str, Argument(help="The instruction's id.")]) -> None:
    """Let a teammate's instruction into your briefs, on this machine."""
    output.show(memory.call("instructions", approve=id), f"Approved {id}.")


@app.command()
def remove(id: Annotated[str, Argument(help="The instruction's id.")]) -> None:
    """Remove an instruction."""
    output.show(memory.call("instructions", remove=id), f"Removed {id}.")
