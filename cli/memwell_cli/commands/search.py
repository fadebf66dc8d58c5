"""`search`."""

import os
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from memwell_cli import found, options

app = typer.Typer()


@app.command()
def search(
    query: Annotated[list[str] | None, Argument(help="A question or a few words.")] = None,
    project: options.Project = None,
    everywhere: options.Everywhere = False,
    limit: Annotated[
        int, Option("--limit", "-n", metavar="N", help="At most this many.")
    ] = found.LIMIT,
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
    found.search(
        query or [],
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
