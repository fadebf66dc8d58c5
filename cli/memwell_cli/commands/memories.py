"""`add` and `show`."""

import os
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from memwell_cli import inputs, memory, options, output, views

app = typer.Typer()


@app.command()
def add(
    text: Annotated[list[str] | None, Argument(help="The memory. Default: stdin.")] = None,
    project: options.Project = None,
    kind: options.Kind = None,
    title: options.Title = None,
    tags: options.Tags = None,
    importance: options.Importance = None,
    pinned: Annotated[bool, Option("--pin", help="Put it in every brief.")] = False,
    key: options.Key = None,
    expected_revision: Annotated[
        int | None, Option(metavar="N", help="Fail unless the key is at this revision; 0: is new.")
    ] = None,
    supersedes: Annotated[
        list[str] | None, Option(metavar="ID", help="A memory that this one replaces.")
    ] = None,
    files: Annotated[
        list[str] | None,
        Option("--file", "-f", metavar="PATH", help="A file that it is about, or PATH::SYMBOL."),
    ] = None,
    sources: Annotated[
        list[str] | None, Option("--source", metavar="TEXT", help="A URL or a commit.")
    ] = None,
    content_type: Annotated[
        Literal["text", "json"] | None,
        Option("--content-type", help="json stores the value itself."),
    ] = None,
    metadata: Annotated[
        str | None, Option(metavar="JSON", help="An object that is kept, but not searched.")
    ] = None,
    confidence: Annotated[float | None, Option(metavar="0-1", help="How sure you are.")] = None,
    observed_at: Annotated[str | None, Option(metavar="TIME", help="When it was learnt.")] = None,
    valid_from: Annotated[str | None, Option(metavar="TIME", help="When it became true.")] = None,
    valid_to: Annotated[str | None, Option(metavar="TIME", help="When it stops being so.")] = None,
    expires_at: options.Expires = None,
    review_at: Annotated[str | None, Option(metavar="TIME", help="When to check it.")] = None,
    thread: options.Thread = None,
    speaker: Annotated[str | None, Option(metavar="NAME", help="Who said it there.")] = None,
    private_to: Annotated[
        str | None, Option(metavar="MEMBER", help="The one chat member who may be told.")
    ] = None,
    personal: options.Personal = None,
) -> None:
    """Store a memory. A TIME is like 2026-01-08, 2026-01-08T14:30 or +30d."""
    result = memory.call(
        "remember",
        content=inputs.words_or_stdin(text),
        origin="user",
        project=project,
        kind=kind,
        title=title,
        tags=options.split(tags),
        importance=importance,
        pinned=pinned or None,
        personal=personal,
        key=key,
        expected_revision=expected_revision,
        supersedes=options.split(supersedes),
        files=[_located(file) for file in files] if files else None,
        sources=sources or None,
        content_type=content_type,
        metadata=metadata,
        confidence=confidence,
        observed_at=observed_at,
        valid_from=valid_from,
        valid_to=valid_to,
        expires_at=expires_at,
        review_at=review_at,
        thread=thread,
        speaker=speaker,
        private_to=private_to,
    )
    output.show(result, lambda: views.written(result))


@app.command()
def show(
    ids: Annotated[list[str] | None, Argument(help="The memories' ids.")] = None,
    key: options.Key = None,
    project: options.Project = None,
    history: Annotated[bool, Option("--history", help="Add its earlier revisions.")] = False,
    neighbours: Annotated[
        int | None, Option(metavar="N", help="Add this many turns on each side.")
    ] = None,
    known_at: options.KnownAt = None,
) -> None:
    """Show whole memories, by id or by key."""
    result = memory.call(
        "get",
        ids=options.split(ids),
        key=key,
        project=project,
        history=history,
        neighbours=neighbours,
        known_at=known_at,
    )
    output.show(result, lambda: "\n\n".join(map(views.whole, result["memories"])))
    if any(warning["code"] == "not_found" for warning in result["warnings"]):
        raise typer.Exit(1)


def _located(file: str) -> str:
    """The daemon makes it relative to the project's root, which has no symbolic links."""
    path, separator, symbol = file.partition("::")
    folder, name = os.path.split(options.absolute(path))
    return os.path.join(os.path.realpath(folder), name) + separator + symbol
