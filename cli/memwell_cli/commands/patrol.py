"""`patrol`: upkeep of the memory, or of another program's database."""

import json
import shlex
from typing import Annotated, Any

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import invalid
from memwell_cli import inputs, memory, options, output

ALL_ACTIONS = 20_000  # the most that a reply lists
SHOWN_ACTIONS = 30

_DB = Option("--db", metavar="FILE", help="Another program's SQLite database.")
Database = Annotated[str | None, _DB]
Schema = Annotated[
    str | None, Option(metavar="auto|FILE", help="Which of its columns is which. Default: auto.")
]
Now = Annotated[str | None, Option(metavar="TIME", help="Judge ages as of this time.")]
Limit = Annotated[int | None, Option("--limit", "-n", help="The most to list.")]

app = typer.Typer(name="patrol", help="Plan, apply and undo upkeep. By itself it writes nothing.")

PREVIEW = 70
NAMED = 3


@app.callback(invoke_without_command=True)
def plan(
    context: typer.Context,
    project: options.Projects = None,
    apply: Annotated[bool, Option("--apply", help="Take a snapshot, and carry it out.")] = False,
    step: Annotated[
        list[str] | None,
        Option(
            help="orphans, expiry, narration, duplicates, themes, capsules or decay. "
            "Default: not themes."
        ),
    ] = None,
    saved: Annotated[
        str | None, Option("--plan", metavar="FILE", help="Keep to a plan that --json printed.")
    ] = None,
    themes: Annotated[
        str | None, Option(metavar="FILE", help="An agent's plan of themes; - is stdin.")
    ] = None,
    now: Now = None,
    limit: Limit = None,
    db: Database = None,
    schema: Schema = None,
) -> None:
    if command := context.invoked_subcommand:
        if any(context.params.values()):
            raise invalid(command, "comes before its options", f"Write `patrol {command} --…`.")
        return
    asked: dict[str, Any] = {"project": project, "steps": options.split(step), "now": now}
    if saved:
        asked = _saved(saved) | memory.given(asked)
    if themes:
        asked["themes"] = inputs.text(themes)
    if limit is None:
        limit = ALL_ACTIONS if output.as_json else SHOWN_ACTIONS
    result = _ask("patrol", db, schema, action="apply" if apply else "plan", limit=limit, **asked)
    output.show(result, lambda: _show_plan(result, db))


@app.command()
def undo(
    run: Annotated[str, Argument(help="A run's id, or last.")],
    db: Database = None,
    schema: Schema = None,
) -> None:
    """Reverse a run. What has changed since then is left as it is."""
    result = _ask("patrol", db, schema, action="undo", run=run)
    output.show(result, lambda: _show_undone(result))


@app.command()
def runs(
    run: Annotated[str | None, Argument(help="List this run's changes, with reasons.")] = None,
    limit: Limit = None,
    db: Database = None,
    schema: Schema = None,
) -> None:
    """List the runs that have changed something."""
    result = _ask("patrol", db, schema, action="runs", run=run, limit=limit or 100)
    output.show(result, lambda: _show_runs(result))


@app.command()
def diagnose(
    project: options.Projects = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if any is above info.")] = False,
    now: Now = None,
    db: Database = None,
    schema: Schema = None,
) -> None:
    """List findings, and sum up what the memory holds."""
    result = _ask("diagnose", db, schema, project=project, now=now)
    output.show(result, lambda: _show_diagnosis(result))
    if strict and not result["clean"]:
        raise typer.Exit(1)


@app.command("themes")
def list_themes(
    project: options.Projects = None, db: Database = None, schema: Schema = None
) -> None:
    """List the recent memories in which to look for recurring themes."""
    result = _ask("patrol", db, schema, action="themes", project=project)
    output.show(result, lambda: _show_themes(result))


@app.command()
def status(
    project: options.Project = None,
    force: Annotated[bool, Option("--force", help="Even if few wait, or a batch is out.")] = False,
    db: Database = None,
    schema: Schema = None,
) -> None:
    """Take the next batch of turns to distil, if one is due."""
    result = _ask("backlog", db, schema, project=project, force=force)
    output.show(result, lambda: _show_backlog(result))


@app.command()
def finish(
    batch: Annotated[str, Argument(help="The id that status gave.")],
    memories: Annotated[list[str], Argument(help="The ids of what you made of it, or none.")],
    project: options.Project = None,
    db: Database = None,
    schema: Schema = None,
) -> None:
    """Say that a batch is distilled, so that it is not handed out again."""
    asked = {"action": "finish", "batch": batch, "memories": memories, "project": project}
    result = _ask("backlog", db, schema, **asked)
    output.show(result, lambda: _show_backlog(result))


@app.command()
def compact() -> None:
    """Merge the text index, and give free space back. Clients carry on meanwhile."""
    result = memory.call("patrol", action="compact")
    before, after = (result[name] / 2**20 for name in ("bytes_before", "bytes_after"))
    output.show(result, f"The database went from {before:.1f} MB to {after:.1f} MB.")


@app.command()
def recall(
    query: Annotated[str, Argument(help="The user's own words.")],
    db: Annotated[str, _DB],
    schema: Schema = None,
    context: Annotated[
        list[str] | None, Option(metavar="TEXT", help="An earlier message; oldest first.")
    ] = None,
    user: Annotated[str | None, Option(help="Whose own memories may be shown too.")] = None,
    group: Annotated[str | None, Option(help="Whose memories go first.")] = None,
    known_at: Annotated[str | None, Option(metavar="TIME", help="Leave out later ones.")] = None,
    limit: Limit = None,
    max_chars: Annotated[int | None, Option(help="The block's greatest length.")] = None,
) -> None:
    """Print a block for a prompt from another program's database; nothing if nothing fits."""
    asked = {"user": user, "group": group, "known_at": known_at, "max_chars": max_chars}
    result = _ask("recall", db, schema, query=query, context=context, limit=limit, **asked)
    output.show(result, result["text"])


@app.command()
def mapping(
    db: Annotated[str, _DB],
    schema: Schema = None,
) -> None:
    """Print which of a database's columns is which, as a file for --schema."""
    output.print_json(_ask("mapping", db, schema))


def _ask(tool: str, db: str | None, schema: str | None, **arguments: Any) -> Result:
    if db is None:
        if schema:
            raise invalid("--schema", "needs --db", "Name the other program's database.")
        return memory.call_with_progress("Patrolling", tool, **arguments)
    import tempfile

    request = {"tool": tool, "path": options.absolute(db), "arguments": memory.given(arguments)}
    # In a file, since a command line is short and every user can see it.
    with tempfile.NamedTemporaryFile("w", prefix="memctl-patrol-") as file:
        json.dump(request | {"schema": inputs.schema(schema)}, file)
        file.flush()
        result: Result = memory.offline("foreign", file.name)
    return result


def _saved(file: str) -> dict[str, Any]:
    try:
        seen = json.loads(inputs.text(file))
        only = [action["fingerprint"] for action in seen["actions"]]
        return {
            "project": seen["project"],
            "steps": seen["steps"],
            "now": seen["now"],
            "only": only,
        }
    except (ValueError, LookupError, TypeError):
        hint = "Save one with `memctl patrol --json > plan.json`."
        raise invalid("--plan", "is not a plan", hint) from None


def _show_plan(result: Result, db: str | None) -> str:
    seen = output.counted(result["memories"], "memory", "memories")
    if not result["total"] and not result["outdated"]:
        return f"Nothing to do among {seen}."
    rows = [
        [
            action["verb"],
            _named(action["ids"], 1),
            action["reason"],
            output.one_line(action["preview"], PREVIEW),
        ]
        for action in result["actions"]
    ]
    lines = [output.table(["ACTION", "OF", "WHY", "TEXT"], rows)] if rows else []
    if more := result["total"] - len(rows):
        lines.append(f"and {more:,} more; --limit lists them.")
    if steps := ", ".join(f"{step} {count:,}" for step, count in result["counts"].items()):
        lines.append(f"Of {seen}: {steps}.")
    if not (tally := result["applied"]):
        return "\n".join([*lines, "Nothing was written. --apply carries it out."])
    lines += [f"Applied {output.counted(tally['done'], 'action')}.", *_skips(tally)]
    if result["run"]:
        where = f" --db {shlex.quote(db)}" if db else ""
        lines.append(f"Snapshot: {result['snapshot']}")
        lines.append(f"To reverse it: memctl patrol undo {result['run']}{where}")
    return "\n".join(lines)


def _show_undone(result: Result) -> str:
    tally = result["undone"]
    done = f"Undid {output.counted(tally['done'], 'change')} of {result['run']}."
    return "\n".join([done, *_skips(tally)])


def _show_runs(result: Result) -> str:
    rows = [
        [
            run["id"],
            output.local_time(run["started_at"]),
            run["author"],
            run["changes"],
            run["undone"],
        ]
        for run in result["runs"]
    ]
    if not rows:
        return "No run has been recorded."
    tables = [output.table(["RUN", "STARTED", "BY", "CHANGES", "UNDONE"], rows)]
    if changes := [
        [e["verb"], e["subject"], e.get("target"), "yes" if e.get("undone") else "", e["reason"]]
        for e in result["entries"]
    ]:
        tables.append(output.table(["ACTION", "OF", "INTO", "UNDONE", "WHY"], changes))
    return "\n\n".join(tables)


def _show_diagnosis(result: Result) -> str:
    summary = result["summary"]
    groups = {
        f"By {name}": ", ".join(f"{label} {n:,}" for label, n in summary[f"by_{name}"].items())
        for name in ("kind", "age", "project", "use")
    }
    findings = [
        f"{finding['severity']} {finding['code']} ({finding['count']:,}): {finding['message']}"
        f"\n  {_named(finding['evidence'], NAMED, finding['count'])}"
        for finding in result["findings"]
    ]
    held = output.details({"Memories": f"{summary['memories']:,}", **groups})
    return "\n".join([held, "", *(findings or ["No findings."])])


def _show_themes(result: Result) -> str:
    rows = [[m["id"], m["scope"], m["day"], output.one_line(m["text"])] for m in result["memories"]]
    if not rows:
        return "No recent notes or facts."
    suggested = [
        f"Suggested: {pick['id']} ({pick['theme']}), also in {_named(pick['also'], NAMED)}"
        for pick in result["suggested"]
    ]
    advice = "`memctl patrol --step themes` plans the suggestions; `--themes FILE` takes your own."
    return "\n".join([output.table(["ID", "IN", "DAY", "TEXT"], rows), *suggested, advice])


def _show_backlog(result: Result) -> str:
    head = f"{result['status']}: {result['reason']} ({result['waiting']:,} waiting)."
    if not result["batch"]:
        return head
    turns = [f"{t['id']} {t['speaker']}: {output.one_line(t['text'])}" for t in result["turns"]]
    advice = (
        f"Store what is worth keeping with the tag {result['tag']}, "
        f"then run: memctl patrol finish {result['batch']} ID...|none"
    )
    return "\n".join([head, *turns, advice])


def _named(ids: list[str], most: int, count: int | None = None) -> str:
    more = (count or len(ids)) - len(ids[:most])
    return ", ".join(map(str, ids[:most])) + (f" +{more:,}" if more else "")


def _skips(tally: Result) -> list[str]:
    lines = [f"Skipped {_named(skip['ids'], NAMED)}: {skip['why']}" for skip in tally["skips"][:10]]
    if more := tally["skipped"] - len(lines):
        lines.append(f"Skipped {more:,}{' more' if lines else ', changed since the plan'}.")
    return lines
