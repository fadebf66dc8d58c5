"""`search`."""

import os
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell_cli import memory, options, output, views

app = typer.Typer()


@app.command()
def search(
    query: Annotated[list[str] | None, Argument(help="A question or a few words.")] = None,
    project: options.Project = None,
    everywhere: options.Everywhere = False,
    limit: Annotated[int, Option("--limit", "-n", metavar="N", help="At most this many.")] = 10,
    offset: Annotated[int | None, Option(metavar="N", help="Skip this many.")] = None,
    kinds: options.Kinds = None,
    tags: options.WithTags = None,
    files: Annotated[
        list[str] | None, Option("--file", metavar="PATH", help="Only what is about this file.")
    ] = None,
    state: options.State = None,
    min_importance: options.MinImportance = None,
    author: options.Author = None,
    thread: options.Thread = None,
    session: Annotated[str | None, Option(metavar="ID", help="Stored in this session.")] = None,
    branch: Annotated[str | None, Option(metavar="NAME", help="Stored on this git branch.")] = None,
    private_to: options.PrivateTo = None,
    since: options.Since = None,
    until: options.Until = None,
    known_at: options.KnownAt = None,
    valid_at: Annotated[str | None, Option(metavar="TIME", help="What was true then.")] = None,
    now: Annotated[str | None, Option(metavar="TIME", help="Count 'yesterday' from then.")] = None,
    windows: Annotated[
        list[str] | None,
        Option(
            "--time-window", metavar="START/END", help="Dates to favour; '' ignores the query's."
        ),
    ] = None,
    order: Annotated[
        Literal["recent", "importance"] | None, Option(help="The order of a list.")
    ] = None,
    mode: Annotated[
        Literal["fast", "auto", "quality"] | None, Option(help="quality reranks, and is slower.")
    ] = None,
    include_weak: Annotated[
        bool, Option("--include-weak", help="Fill up to the limit with weak matches.")
    ] = False,
    explain: Annotated[bool, Option("--explain", help="Show what makes up each score.")] = False,
) -> None:
    """Find memories. With no query, list them."""
    result = memory.call(
        "search",
        query=" ".join(query or ()),
        project="*" if everywhere else project,
        limit=limit,
        offset=offset,
        kind=",".join(kinds) if kinds else None,
        tags=options.split(tags),
        files=[os.path.abspath(f) if os.path.exists(f) else f for f in files] if files else None,
        state=state,
        min_importance=min_importance,
        author=author,
        thread=thread,
        session=session,
        branch=branch,
        private_to=private_to,
        since=since,
        until=until,
        known_at=known_at,
        valid_at=valid_at,
        now=now,
        time_windows=windows or None,
        order=order,
        mode=mode,
        include_weak=include_weak,
        explain=explain,
    )
    output.show(result, lambda: _listed(result))
    if not output.as_json:
        for remark in _remarks(result, could_include_weak=bool(query) and not include_weak):
            output.note(remark)


def _listed(result: Result) -> str:
    found = result["results"]
    linked = [
        hit
        for item in result.get("related", ())
        for hit in (item["memory"], *item.get("later", ()))
    ]
    parts = {
        **(_days(result) if "days" in result else {"": views.hits(found, result["project"])}),
        "Later notes:\n": views.hits(result.get("later", []), result["project"]),
        "Facts:\n": views.facts(result.get("facts", [])),
        "Related:\n": views.hits(linked, result["project"]),
    }
    return "\n\n".join(heading + table for heading, table in parts.items() if table)


def _days(result: Result) -> dict[str, str]:
    """Gives each day's checkpoints and memories, under its heading."""
    by_id, parts = {hit["id"]: hit for hit in result["results"]}, {}
    for day in result["days"]:
        lines = []
        for work in day.get("checkpoints", ()):
            said = [work.get("task"), work.get("summary"), *work.get("completed", ())]
            lines.append(output.one_line(f"{work['agent']}: {'; '.join(filter(None, said))}", 400))
        lines.append(views.hits([by_id[id] for id in day.get("ids", ())], result["project"]))
        parts[f"{day['date']}:\n"] = "\n".join(filter(None, lines))
    return parts


def _remarks(result: Result, could_include_weak: bool) -> list[str]:
    remarks = []
    if not result["results"] and not result.keys() & {"facts", "days"}:
        is_everywhere = result["project"] == "*"
        wider = ["--all"] * (not is_everywhere) + ["--include-weak"] * could_include_weak
        remarks.append(f"Nothing found in {'any project' if is_everywhere else result['project']}.")
        remarks[0] += f" Try {' or '.join(wider)}." if wider else ""
    elif result["results"] and result["confidence"] != "strong":
        remarks.append("These are weak matches.")
    dates = result.get("dates", {})
    if dates.get("phrases"):
        remarks.append(f'Read "{", ".join(dates["phrases"])}" as {", ".join(dates["windows"])}.')
    if dates.get("known_at"):
        remarks.append(f"As known at {output.local_time(dates['known_at'])}.")
    if result.get("next_offset") is not None:
        remarks.append(f"There are more: --offset {result['next_offset']}.")
    return remarks
