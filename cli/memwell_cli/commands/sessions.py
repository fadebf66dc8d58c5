"""`sessions`: who has worked in a project, and how far each got."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell_cli import memory, options, output, remains

Id = Annotated[str, Argument(help="The session's id.")]
Limit = Annotated[int, Option("--limit", "-n", help="The most to show.")]

app = typer.Typer(name="sessions", help="List agents' sessions; show, end or erase one.")


@app.callback(invoke_without_command=True)
def list_sessions(
    context: typer.Context, project: options.Project = None, limit: Limit = 20
) -> None:
    if context.invoked_subcommand:
        return
    result = memory.call("explore", view="sessions", project=project, limit=limit)
    headers = ["ID", "AGENT", "STATE", "STARTED", "BRANCH", "GOAL"]
    rows = [
        [
            s["id"],
            s["agent"],
            s["state"],
            output.local_time(s["started_at"]),
            s["branch"],
            s["goal"],
        ]
        for s in result["sessions"]
    ]
    nothing = f"No sessions in {result['project']}."
    output.show(result, lambda: output.table(headers, rows) if rows else nothing)


@app.command()
def show(id: Id, limit: Limit = 50) -> None:
    """Show a session's latest checkpoint and its timeline."""
    result = memory.call("explore", view="timeline", session=id, limit=limit)
    output.show(result, lambda: f"{_details(result['session'])}\n\n{_timeline(result['events'])}")


@app.command()
def end(id: Id) -> None:
    """End a session, whoever's it is."""
    result = memory.call("session", id=id, action="end")
    output.show(result, f"Ended {result['id']}.")


@app.command()
def erase(id: Id, yes: options.Yes = False) -> None:
    """Destroy a session and its checkpoints. The memories that it stored stay."""
    output.confirm(f"Erase the session {id} and its checkpoints for good?", yes)
    result = memory.call("session", id=id, action="erase")
    remains.report(result, f"Erased {result['id']}.", may_ask=not yes)


def _details(session: Result) -> str:
    values = {name: session[name] for name in ("project", "agent", "branch", "goal")}
    values["session"] = f"{session['id']} ({session['state']})"
    for name, value in (session["checkpoint"] or {}).items():
        values[name.replace("_", " ")] = "; ".join(value) if isinstance(value, list) else value
    return output.details(values)


def _timeline(events: list[Result]) -> str:
    rows = ([output.local_time(e["at"]), e["what"], e.get("id"), e["text"]] for e in events[::-1])
    return output.table(["WHEN", "WHAT", "ID", "TEXT"], rows)
