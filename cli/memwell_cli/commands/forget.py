"""`forget`: archiving, restoring and erasing, by id or by filter."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import MemwellError
from memwell_cli import memory, options, output, views

DONE = {"archive": "Archived", "restore": "Restored", "erase": "Erased"}

app = typer.Typer()


@app.command()
def forget(
    ids: Annotated[list[str] | None, Argument(help="The memories' ids.")] = None,
    restore: Annotated[bool, Option("--restore", help="Bring them back instead.")] = False,
    erase: Annotated[bool, Option("--erase", help="Destroy them and their history.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
    yes: options.Yes = False,
    project: options.Project = None,
    everywhere: options.Everywhere = False,
    kinds: options.Kinds = None,
    tags: options.WithTags = None,
    state: options.State = None,
    min_importance: options.MinImportance = None,
    author: options.Author = None,
    thread: options.Thread = None,
    private_to: options.PrivateTo = None,
    since: options.Since = None,
    until: options.Until = None,
) -> None:
    """Archive memories, by id or by filter. Only --erase cannot be undone."""
    if restore and erase:
        raise MemwellError("usage", "--restore and --erase are opposites.", "Pass only one.")
    action = "erase" if erase else "restore" if restore else "archive"
    filters = memory.given(
        {
            "project": "*" if everywhere else project,
            "kind": ",".join(kinds) if kinds else None,
            "tags": options.split(tags),
            "state": state,
            "min_importance": min_importance,
            "author": author,
            "thread": thread,
            "private_to": private_to,
            "since": since,
            "until": until,
        }
    )
    _check_choice(ids, filters)
    if ids:
        _forget_ids(options.split(ids) or [], action, dry_run, yes)
    else:
        _forget_matching(filters, action, dry_run, yes)


def _check_choice(ids: list[str] | None, filters: dict[str, Any]) -> None:
    if ids and filters.keys() - {"project"}:
        raise MemwellError("usage", "Ids and a filter were both given.", "Pass only one of them.")
    if not ids and not filters:
        hint = "Pass ids, or a filter such as --tag, --until or --project."
        raise MemwellError("usage", "Nothing says what to forget.", hint)
    for name, value in filters.items():
        # An unset shell variable must not widen the filter to everything.
        if not ("".join(value) if isinstance(value, list) else str(value)).strip(", \t\n"):
            message = f"The filter --{name.replace('_', '-')} is empty."
            raise MemwellError("usage", message, "Give it a value.", name)


def _forget_ids(ids: list[str], action: str, dry_run: bool, yes: bool) -> None:
    if dry_run or (action == "erase" and not yes):
        matched = _as_matched(ids, action)
        if dry_run:
            _show_plan(matched)
            return
        _confirm(matched)
    result = memory.call("forget", ids=ids, action=action)
    lines = [f"{DONE[action]} {', '.join(result['ids'])}."] if result["ids"] else []
    if result["unchanged"]:
        state = "active" if action == "restore" else "out of search"
        lines.append(f"Already {state}: {', '.join(result['unchanged'])}.")
    if unmerged := result.get("unmerged"):
        lines.append(f"Unmerged, and not erased: {', '.join(unmerged)}.")
    output.show(result, "\n".join(lines + _only_here(result) + _copies(result)))


def _forget_matching(filters: dict[str, Any], action: str, dry_run: bool, yes: bool) -> None:
    if dry_run or not yes:
        matched = memory.call("forget_matching", action=action, dry_run=True, **filters)
        if dry_run or not matched["count"]:
            _show_plan(matched)
            return
        _confirm(matched)
    result = memory.call_with_progress(
        "Forgetting", "forget_matching", action=action, dry_run=False, **filters
    )
    output.show(
        result,
        "\n".join([f"{DONE[action]} {_amount(result)}.", *_only_here(result), *_copies(result)]),
    )


def _only_here(result: Result) -> list[str]:
    how = "Erased only here, as only their author or an admin erases teammates' notes for all"
    return [f"{how}: {' '.join(result['only_here'])}"] if "only_here" in result else []


def _copies(result: Result) -> list[str]:
    commands = {"memories": "forget --erase", "sessions": "sessions erase"}
    return [
        f"The same words remain: memctl {commands[sort]} {id}"
        for sort, ids in result.get("copies", {}).items()
        for id in ids
    ]


def _as_matched(ids: list[str], action: str) -> Result:
    """What a dry run by filter would say of these memories."""
    got = memory.call("get", ids=ids)
    for warning in got["warnings"]:
        if warning["code"] == "not_found":
            raise MemwellError("not_found", warning["message"], "Check the id.", "ids")
    sample = [
        {name: found[name] for name in ("id", "kind", "project", "state", "observed_at")}
        | {"text": output.one_line(views.content(found["content"]), views.PREVIEW)}
        for found in got["memories"]
    ]
    projects = ",".join(dict.fromkeys(hit["project"] for hit in sample))
    plan = {"action": action, "dry_run": True, "project": projects}
    return plan | {"count": len(sample), "sample": sample}


def _show_plan(matched: Result) -> None:
    plan = f"Would {matched['action']} {_amount(matched)}."
    output.show(matched, lambda: f"{_sample(matched)}\n{plan}".lstrip())


def _confirm(matched: Result) -> None:
    output.note(_sample(matched))
    warning = " for good" if matched["action"] == "erase" else ""
    output.confirm(f"{matched['action'].capitalize()} {_amount(matched)}{warning}?", yes=False)


def _sample(matched: Result) -> str:
    more = matched["count"] - len(matched["sample"])
    table = views.hits(matched["sample"], matched["project"])
    return f"{table}\nand {more:,} more" if more > 0 else table


def _amount(matched: Result) -> str:
    where = "all projects" if matched["project"] == "*" else matched["project"]
    return f"{output.counted(matched['count'], 'memory', 'memories')} in {where}"
