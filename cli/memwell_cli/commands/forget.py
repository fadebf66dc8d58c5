"""`forget`: archiving, restoring and erasing, by id or by filter."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell.errors import MemwellError
from memwell_cli import memory, options, output, remains, views

DONE = {"archive": "Archived", "restore": "Restored", "erase": "Erased"}

app = typer.Typer()


@app.command()
def forget(
    ids: Annotated[list[str] | None, Argument(help="The memories' ids.")] = None,
    restore: Annotated[bool, Option("--restore", help="Bring them back instead.")] = False,
    erase: Annotated[bool, Option("--erase", help="Destroy them and their history.")] = False,
    backups: Annotated[
        bool, Option("--backups", help="With --erase: from the home's backups too.")
    ] = False,
    waiting: Annotated[
        bool, Option("--waiting", help="With --erase: only these ids' waiting records.")
    ] = False,
    expected_revision: Annotated[
        int | None, Option(help="Fail unless the one memory is at this revision.")
    ] = None,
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
    if (backups or waiting) and not erase:
        raise MemwellError("usage", "--backups and --waiting go with --erase.", "Add --erase.")
    if not ids and (waiting or expected_revision is not None):
        raise MemwellError("usage", "--waiting and --expected-revision go with ids.", "Pass an id.")
    if waiting and (backups or dry_run or expected_revision is not None):
        raise MemwellError("usage", "--waiting takes only ids.", "Leave out the other options.")
    if waiting:
        _erase_waiting(options.split(ids) or [], yes)
    elif ids:
        _forget_ids(options.split(ids) or [], action, expected_revision, dry_run, backups, yes)
    else:
        _forget_matching(filters, action, dry_run, backups, yes)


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


def _forget_ids(
    ids: list[str], action: str, seen: int | None, dry_run: bool, backups: bool, yes: bool
) -> None:
    if dry_run or (action == "erase" and not yes):
        matched = _as_matched(ids, action)
        if dry_run:
            _show_plan(matched)
            return
        _confirm(matched)
        if len(ids) == 1:  # the user has agreed to what they were shown
            seen = seen or matched["sample"][0]["revision"]
    result = memory.call("forget", ids=ids, action=action, expected_revision=seen)
    lines = [f"{DONE[action]} {', '.join(result['ids'])}."] if result["ids"] else []
    if result["unchanged"]:
        state = "active" if action == "restore" else "out of search"
        lines.append(f"Already {state}: {', '.join(result['unchanged'])}.")
    if unmerged := result.get("unmerged"):
        lines.append(f"Unmerged, and not erased: {', '.join(unmerged)}.")
    _show(result, lines, backups, yes)


def _forget_matching(
    filters: dict[str, Any], action: str, dry_run: bool, backups: bool, yes: bool
) -> None:
    if dry_run or not yes:
        matched = memory.call("forget_matching", action=action, dry_run=True, **filters)
        if dry_run or not matched["count"]:
            _show_plan(matched)
            return
        _confirm(matched)
    result = memory.call_with_progress(
        "Forgetting", "forget_matching", action=action, dry_run=False, **filters
    )
    _show(result, [f"{DONE[action]} {_amount(result)}."], backups, yes)


def _show(result: Result, lines: list[str], backups: bool, yes: bool) -> None:
    lines += _only_here(result) + remains.offer_backups(result, backups, may_ask=not yes)
    output.show(result, "\n".join(lines + remains.lines(result)))


def _only_here(result: Result) -> list[str]:
    how = "Erased only here, as only their author or an admin erases teammates' notes for all"
    return [f"{how}: {' '.join(result['only_here'])}"] if "only_here" in result else []


def _erase_waiting(ids: list[str], yes: bool) -> None:
    output.confirm(f"Destroy the waiting records of {', '.join(ids)} for good?", yes)
    result = memory.call("erase_copies", waiting=ids)
    output.show(result, f"Erased the waiting records of {', '.join(result['waiting'])}.")


def _as_matched(ids: list[str], action: str) -> Result:
    """What a dry run by filter would say of these memories."""
    got = memory.call("get", ids=ids)
    for warning in got["warnings"]:
        if warning["code"] == "not_found":
            raise MemwellError("not_found", warning["message"], "Check the id.", "ids")
    sample = [
        {
            name: found[name]
            for name in ("id", "revision", "kind", "project", "state", "observed_at")
        }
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
