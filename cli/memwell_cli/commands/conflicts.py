"""`conflicts`: memories that repeat or contradict each other."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell_cli import memory, options, output

Id = Annotated[str, Argument(help="A memory's id.")]

app = typer.Typer(name="conflicts", help="List and settle duplicates and contradictions.")


@app.callback(invoke_without_command=True)
def list_conflicts(
    context: typer.Context,
    project: options.Project = None,
    limit: Annotated[int, Option("--limit", "-n", help="The most to show.")] = 50,
) -> None:
    if context.invoked_subcommand:
        return
    result = memory.call("explore", view="conflicts", project=project, limit=limit)
    output.show(result, lambda: _listing(result))


@app.command()
def keep(id: Id, over: Annotated[str, Argument(help="The memory that it replaces.")]) -> None:
    """Keep one memory, which supersedes the other."""
    result = memory.call("link", source=id, target=over, relation="supersedes")
    output.show(result, f"{id} supersedes {over}.")


@app.command()
def distinct(id: Id, other: Id) -> None:
    """Keep both memories."""
    result = memory.call("link", source=id, target=other, relation="distinct")
    output.show(result, f"{id} and {other} both stand.")


def _listing(result: Result) -> str:
    rows = [
        [
            pair["kind"] if age == "newer" else "",
            age,
            pair[age]["id"],
            output.one_line(pair[age]["text"]),
        ]
        for pair in result["conflicts"]
        for age in ("newer", "older")
    ]
    if not rows:
        return f"No open conflicts in {result['project']}."
    advice = (
        "Settle one with `memctl conflicts keep ID OTHER` or `memctl conflicts distinct ID OTHER`."
    )
    return f"{output.table(['KIND', '', 'ID', 'TEXT'], rows)}\n{advice}"
