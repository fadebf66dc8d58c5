"""`sync`: the hub, shared projects and a person's own devices."""

import os
import shlex
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import invalid
from memwell_cli import memory, options, output, sync_state
from memwell_cli.commands.project import Name, name_of

# A list, since the error for a word too many would quote it, and it may be the password.
Address = Annotated[list[str], Argument(metavar="URL", help="postgresql://ROLE@HOST/DATABASE")]
Role = Annotated[str, Argument(help="Their role in the database.")]

app = typer.Typer(name="sync", help="Keep your machines and your team in step.")


@app.callback(invoke_without_command=True)
def by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        status()


@app.command()
def init(address: Address) -> None:
    """Make a PostgreSQL database a hub, or upgrade it. Run this as the database's owner."""
    result = _call("init", **_login(address))
    output.show(result, "The hub is ready. Each person now runs `memctl sync connect URL`.")


@app.command()
def connect(address: Address) -> None:
    """Connect this machine to a hub, as the URL's role. By itself, this sends nothing.

    The password may be in the URL, in PGPASSWORD or in ~/.pgpass. Another host needs verified
    TLS, unless the URL or PGSSLMODE sets another sslmode.
    """
    state = (result := _call("connect", **_login(address)))["state"]
    said = f"Connected to {state['hub']} as {state['role']}."
    output.show(result, output.one_line(said if state["spaces"] else f"{said} {sync_state.NEXT}"))


@app.command()
def disconnect() -> None:
    """Forget the hub and its password. Nothing is deleted, here or there."""
    before = _call("status")["state"]
    output.show(_call("disconnect"), "Disconnected." if before["role"] else "There was no hub.")
    if before["pending"]:
        output.note(f"warning: {output.counted(before['pending'], 'record')} had not been sent.")


@app.command()
def share(project: Name, yes: options.Yes = False) -> None:
    """Put a project on the hub, now and from now on. It shows what will leave, and asks."""
    name = name_of(project)
    result = _after_preview("share", f"Share {name}?", yes, project=name)
    shared = result["project"]
    levels = {space["project"]: space["level"] for space in result["state"]["spaces"]}
    grant = f" `memctl sync grant {shared} ROLE write` gives it to someone."
    said = f"Shared {shared}. {_moved(result)}"
    output.show(result, said + grant if levels.get(shared) == "admin" else said)


@app.command()
def grant(
    project: Name,
    role: Role,
    level: Annotated[Literal["read", "write", "admin"], Argument(help="What they may do.")],
) -> None:
    """Give a role a shared project, or change its level."""
    result = _call("grant", project=name_of(project), role=role, level=level)
    shared = result["project"]
    names = {space["project"]: space["hub_name"] for space in result["state"]["spaces"]}
    join = f"memctl sync join {shlex.quote(names.get(shared) or shared)}"
    said = f"{role} has the level {level} in {shared}, and can join it with `{join}`."
    output.show(result, output.one_line(said))


@app.command()
def revoke(project: Name, role: Role) -> None:
    """Take a role out of a shared project. Their machines keep what they have."""
    result = _call("revoke", project=name_of(project), role=role)
    output.show(result, f"{role} gets nothing new from {result['project']}.")


@app.command()
def join(project: Annotated[str, Argument(help="Its id, or its name on the hub or here.")]) -> None:
    """Take a project that you were granted. What you stored there before stays personal."""
    result = _call("join", project=(project := name_of(project)))
    said = f"Joined {project}" + (f" as {result['project']}" * (result["project"] != project))
    output.show(result, f"{said}. {_moved(result)}")


@app.command()
def leave(project: Name) -> None:
    """Stop keeping a shared project in step. What you have stays, here and on the hub."""
    result = _call("leave", project=name_of(project))
    output.show(result, f"Left {result['project']}. What you have of it stays here.")


@app.command()
def unshare(project: Name, yes: options.Yes = False) -> None:
    """Delete a project from the hub, for all of its members. Each keeps what they have."""
    name = name_of(project)
    output.confirm(f"Delete {name} from the hub, for all? Each member keeps what they have.", yes)
    result = _call("unshare", project=name)
    output.show(result, f"Deleted {result['project']} from the hub. What you have stays here.")


@app.command()
def devices(
    left_out: Annotated[
        list[str] | None,
        Option(
            "--except",
            metavar="PROJECT",
            help="Leave it out. Repeat for more. Default: as last time; '' is none.",
        ),
    ] = None,
    off: Annotated[bool, Option("--off", help="Stop, and delete the hub's copy.")] = False,
    yes: options.Yes = False,
) -> None:
    """Keep all your projects, sessions and checkpoints in step between your own machines.

    Run it on each of them. It shows what will leave, and asks.
    """
    if off and left_out:
        raise invalid("--except", "does not go with --off", "Give one of them.")
    if off:
        question = "Delete your machines' copy from the hub, and stop them all? Each keeps its own."
        output.confirm(question, yes)
        output.show(_call("end_devices"), "Deleted the hub's copy. What you have stays here.")
        return
    excluded = [name_of(project) for project in left_out if project] if left_out else None
    question = "Send all this to the hub, for your own machines?"
    result = _after_preview("devices", question, yes, exclude=excluded)
    output.show(result, f"This machine is in step with your others. {_moved(result)}")


@app.command()
def now() -> None:
    """Send and fetch at once, and wait until that is done."""
    result = _call("now")
    output.show(result, _moved(result))


@app.command()
def status() -> None:
    """Show what is pending or set aside, the last success and the members."""
    result = _call("status")
    output.show(result, lambda: sync_state.described(result["state"]))


def _call(action: str, **arguments: Any) -> Result:
    if action == "status":
        return memory.call("sync")
    result = memory.call_with_progress("Syncing", "sync", action=action, **arguments)
    if not (output.as_json or arguments.get("dry_run")):
        for trouble in sync_state.troubles(result["state"]):
            output.note(f"warning: {trouble}")
    return result


def _login(address: list[str]) -> dict[str, Any]:
    """The daemon has neither this shell's variables nor its folder, where relative paths begin."""
    environ = {name: value for name, value in os.environ.items() if name.startswith("PG")}
    return {"url": " ".join(address), "environ": environ | {"PWD": os.getcwd()}}


def _after_preview(action: str, question: str, yes: bool, **arguments: Any) -> Result:
    if not yes:
        output.note(_described(_call(action, dry_run=True, **arguments)["preview"]))
        output.confirm(question, yes=False)
    result = _call(action, **arguments)
    if yes:
        output.say(_described(result["preview"]))
    return result


def _described(preview: Result) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items())

    leaves = listed(preview["leaves"]) or "nothing yet"
    counts = output.details({"leaves this machine": leaves, "stays": listed(preview["stays"])})
    lines = [counts]
    if preview["sample"]:
        lines += ["The latest notes that leave:", *_indented(preview["sample"])]
    if preview["earlier_wordings"]:
        amount = output.counted(preview["earlier_wordings"], "earlier wording")
        lines += [
            f"Their history leaves too, with {amount}:",
            *_indented(preview["earlier_sample"]),
        ]
        lines.append(
            "To keep a note's history here, run `memctl edit ID --shared` before you share."
        )
    return "\n".join(lines)


def _indented(notes: list[str]) -> list[str]:
    return [f"  {output.one_line(note)}" for note in notes]


def _moved(result: Result) -> str:
    sent = output.counted(result.get("pushed", 0), "record")
    return f"Sent {sent}, and received {result.get('pulled', 0):,}."
