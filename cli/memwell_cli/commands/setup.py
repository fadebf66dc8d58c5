"""`memctl setup`: connects the clients on this machine, or disconnects them."""

import os
import sys
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import memory, options, output, remote
from memwell_cli.clients.table import CLIENTS, NAMES, SAFE_TOOLS, Client

if TYPE_CHECKING:
    from memwell_cli.clients.changes import Change
    from memwell_cli.clients.permissions import AllowList, Policy

app = typer.Typer()

DONE = {"create": "Created", "edit": "Edited", "delete": "Deleted"}
LONGEST_LINE = 200

Clients = Annotated[
    list[str] | None,
    typer.Option(
        "--client",
        "-c",
        metavar="NAME",
        help=f"Only this one, installed or not; may be repeated: {', '.join(NAMES)}.",
    ),
]
# Not `chat`, which lacks the tools that the instructions and the hooks' brief speak of.
Profile = Annotated[
    Literal["project", "both", "none"] | None,
    typer.Option(help="The entries' tools; none is the default 12. Left out, it stays as it is."),
]
AllowTools = Annotated[
    bool | None,
    typer.Option(
        "--allow-tools/--no-allow-tools",
        help="Let Claude Code and Gemini CLI call the tools without prompts, all but `forget`; "
        "or take that back. --yes does neither.",
    ),
]
InShim = Annotated[
    bool | None,
    typer.Option(
        "--hooks-in-shim/--no-hooks-in-shim",
        help="Have the shim answer Claude Code's hooks at tool calls, which then start no process. "
        "Left out, it stays as it is.",
    ),
]


@app.command()
def setup(
    client: Clients = None,
    profile: Profile = None,
    allow_tools: AllowTools = None,
    in_shim: InShim = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take Memwell out again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    only_print: Annotated[
        bool, typer.Option("--print", help="Print what to paste, and change nothing.")
    ] = False,
    yes: options.Yes = False,
) -> None:
    """Connect the installed AI clients. Each gets a server entry, hooks and instructions."""
    from memwell_cli.clients import survey
    from memwell_cli.clients.changes import Setup

    if remove and only_print:
        message = "--print and --remove do not go together."
        raise MemwellError("usage", message, "Use --remove --dry-run to see what would go.")
    if remove and allow_tools is not None:
        message = "--remove takes out everything, the permission rules too."
        raise MemwellError("usage", message, "To take out only those, use --no-allow-tools alone.")
    home = Home()
    names = [name.strip() for given in client or () for name in given.split(",")]
    clients = survey.named(names, home) if names else CLIENTS if remove else survey.installed(home)
    if only_print:
        if os.environ.get("MEMWELL_TOKEN") and remote.url():
            output.note("memctl: put your token in the file that --token-file names below.")
        return _print(clients, home, profile, bool(allow_tools), in_shim)
    if not clients:
        hint = "Name one with --client, or get an entry to paste with --print."
        return output.show(_result([], is_applied=False), f"No client was found. {hint}")
    if remote.url() and not (remove or dry_run):
        memory.call(
            "search", project="*", limit=1
        )  # a wrong URL or token shows now, not in an editor
    work = partial(
        Setup, home, clients, remove=remove, profile=None if remove else profile, in_shim=in_shim
    )
    changes = work(allow_tools=allow_tools).plan()
    due = [change for change in changes if change.is_due]
    is_applied = bool(due) and not dry_run
    for change in due if dry_run else ():
        output.say(_preview(change))
    if is_applied:
        if not yes:
            output.say(_overview(due, remove))
        output.confirm(f"Change {output.counted(len(due), 'file')}?", yes)
    lacking = [] if remove or dry_run or allow_tools is not None else survey.prompting(clients)
    is_asked = not yes and output.is_terminal(sys.stdin)
    if lacking and is_asked and output.agrees(_permission_question(lacking)):
        allow_tools = is_applied = True
    if is_applied:
        changes = work(allow_tools=allow_tools).apply()
    if not (remove or dry_run):
        remote.keep_token(home)
    output.show(_result(changes, is_applied), lambda: _summary(changes, is_applied, remove))
    if lacking and not allow_tools:
        output.say(f"{_prompting(lacking)} `memctl setup --allow-tools` changes that.")
    return _report_problems(changes, remove)


def _prompting(lacking: list["AllowList | Policy"]) -> str:
    titles = " and ".join(rules.client.title for rules in lacking)
    return f"{titles} will ask before using Memwell's tools, and cannot use them when headless."


def _permission_question(lacking: list["AllowList | Policy"]) -> str:
    paths = " and ".join(_short(rules.path) for rules in lacking)
    return (
        f"\n{_prompting(lacking)}\nRules in {paths} can allow these: {', '.join(SAFE_TOOLS)}.\n"
        "`forget` would still ask. Allow them without prompts?"
    )


def _print(
    clients: Sequence[Client],
    home: Home,
    profile: str | None,
    has_rules: bool,
    in_shim: bool | None,
) -> None:
    from memwell_cli.clients.parts import Part, parts_of
    from memwell_cli.clients.permissions import rules_of

    any_client = Client("other", "Any MCP client", (), ("~/its settings",))
    snippets: dict[tuple[str, Path], str] = {}
    for client in clients or [any_client]:
        parts: list[Part] = [*parts_of(client, profile=profile, in_shim=in_shim)]
        for part in [*parts, *rules_of(client)] if has_rules else parts:
            key = client.title, part.path if clients else Path(part.path.name)
            snippets[key] = part.add(snippets.get(key, ""), home)
    listed = [
        {"client": t, "path": str(path), "text": text} for (t, path), text in snippets.items()
    ]
    shown = (f"# {title}: {_short(path)}\n{text}" for (title, path), text in snippets.items())
    output.show({"snippets": listed}, "\n".join(shown).rstrip())


def _overview(due: list["Change"], remove: bool) -> str:
    rows = ([_titles([c]), _labels(c), c.action, _short(c.path)] for c in due)
    listed = output.table(["CLIENT", "TO REMOVE" if remove else "TO ADD", "", "FILE"], rows)
    return f"{listed}\n\nEach file is backed up first. With --dry-run, every line is shown."


def _preview(change: "Change") -> str:
    lines = (
        line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…"
        for line in change.diff().splitlines()
    )
    heading = f"{_titles([change])}: {change.action} {_short(change.path)}"
    return heading + "\n" + textwrap.indent("\n".join(lines), "  ") + "\n"


def _summary(changes: list["Change"], is_applied: bool, remove: bool) -> str:
    due = [change for change in changes if change.is_due]
    if not due:
        if any(change.problem for change in changes):
            return "Nothing was changed."
        return "Nothing to remove." if remove else f"Already set up: {_titles(changes)}."
    if not is_applied:
        return f"{output.counted(len(due), 'file')} would change."
    lines = [f"{DONE[c.action]} {_short(c.path)} ({_labels(c)})" for c in due]
    if backup := next((change.backup for change in due if change.backup), None):
        lines.append(f"The earlier versions are in {_short(backup.parent)}.")
    lines.append(f"Restart {_titles(due)} to {'finish' if remove else 'connect'}.")
    clients = [part.client for change in due for part in change.parts if not remove]
    advice = [line for client in clients for line in (client.advice, client.permissions_note)]
    return "\n".join([*lines, *filter(None, dict.fromkeys(advice))])


def _report_problems(changes: list["Change"], remove: bool) -> None:
    skipped = [change for change in changes if change.problem]
    for change in skipped:
        printing = f"memctl setup --print --client {change.parts[0].client.name}"
        by_hand = "take Memwell out by hand" if remove else f"paste what `{printing}` shows"
        output.note(
            f"memctl: {_short(change.path)} was left alone: {change.problem}. "
            f"Put that right and run this again, or {by_hand}."
        )
    if skipped:
        raise typer.Exit(1)


def _result(changes: list["Change"], is_applied: bool) -> dict[str, Any]:
    described = [
        {
            "path": str(change.path),
            "clients": list(dict.fromkeys(part.client.name for part in change.parts)),
            "parts": list(dict.fromkeys(part.label for part in change.parts)),
            "action": change.action,
            "diff": change.diff(),
            "problem": change.problem,
            "backup": change.backup and str(change.backup),
        }
        for change in changes
    ]
    return {"applied": is_applied, "files": described}


def _titles(changes: list["Change"]) -> str:
    return ", ".join(dict.fromkeys(part.client.title for c in changes for part in c.parts))


def _labels(change: "Change") -> str:
    return ", ".join(dict.fromkeys(part.label for part in change.parts))


def _short(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
