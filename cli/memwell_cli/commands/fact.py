"""`fact`: what is true for a time."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell_cli import memory, options, output, remains, views
from memwell_cli.options import Offset, note_more

FactId = Annotated[str, Argument(help="The fact's id.")]
ValidTo = Annotated[str | None, Option(help="When it stopped being true.")]

app = typer.Typer(name="fact", help="Keep and look up dated facts.", no_args_is_help=True)


@app.command()
def add(
    subject: str,
    predicate: str,
    object: str,
    replace: Annotated[bool, Option("--replace", help="End the predicate's other values.")] = False,
    valid_from: Annotated[str | None, Option(help="When it became true.")] = None,
    valid_to: ValidTo = None,
    confidence: Annotated[float | None, Option(help="0 to 1.")] = None,
    source: Annotated[str | None, Option(help="A memory's id, or a URL.")] = None,
    project: options.Project = None,
) -> None:
    """Store a fact, such as: Alice works_on billing."""
    result = memory.call(
        "fact",
        action="add",
        subject=subject,
        predicate=predicate,
        object=object,
        replace=replace,
        valid_from=valid_from,
        valid_to=valid_to,
        confidence=confidence,
        source=source,
        project=project,
    )
    verb = "Stored" if result["status"] == "created" else "Already stored as"
    ended = f" It ends:\n{views.facts(result['facts'])}" if result.get("facts") else ""
    output.show(result, f"{verb} {result['id']} in {result['project']}.{ended}")


@app.command("list")
def list_facts(
    entity: Annotated[str | None, Argument(help="A subject or an object.")] = None,
    predicate: Annotated[str | None, Option(help="Only this one.")] = None,
    valid_at: Annotated[str | None, Option(help="What was true then. Default: now.")] = None,
    history: Annotated[bool, Option("--history", help="Also those that have ended.")] = False,
    offset: Offset = None,
    project: options.Project = None,
) -> None:
    """Show the facts that hold."""
    result = memory.call(
        "fact",
        action="query",
        subject=entity,
        predicate=predicate,
        valid_at="all" if history else valid_at,
        offset=offset,
        project=project,
    )
    output.show(
        result, lambda: views.facts(result["facts"]) or f"No such facts in {result['project']}."
    )
    note_more(result)


@app.command()
def end(id: FactId, valid_to: ValidTo = None) -> None:
    """End a fact. It stays on record."""
    result = memory.call("fact", action="end", id=id, valid_to=valid_to)
    output.show(result, f"Ended {id}." if result["status"] == "ended" else f"{id} had ended.")


@app.command()
def erase(id: FactId, yes: options.Yes = False) -> None:
    """Destroy a fact that should never have been stored."""
    if not yes:
        output.note(views.facts(memory.call("fact", action="query", id=id)["facts"]))
    output.confirm("Erase this fact for good?", yes)
    remains.report(memory.call("erase_fact", id=id), f"Erased {id}.", may_ask=not yes)
