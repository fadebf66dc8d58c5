"""Options that several commands take: where to act, a memory's fields, filters and pages."""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, Literal

import typer
from typer import Option
from typer.core import TyperGroup

from memwell.client import Result
from memwell.paths import Home
from memwell_cli import output, remote

CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


ALL_PROJECTS = 10_000  # as a limit

Limit = Annotated[int | None, Option("--limit", "-n", help="How many to show. Default: 50.")]
Offset = Annotated[int | None, Option(help="How many to skip.")]


Title = Annotated[str | None, Option("--title", metavar="TEXT", help="A short name for it.")]
Kind = Annotated[
    str | None,
    Option("--kind", "-k", metavar="KIND", help="fact, preference, decision, todo... or your own."),
]
Tags = Annotated[
    list[str] | None, Option("--tag", "--tags", "-t", metavar="TAG", help="Repeat, or use commas.")
]
Importance = Annotated[int | None, Option("--importance", "-i", metavar="1-5", help="5 is most.")]
Pinned = Annotated[bool | None, Option("--pin/--unpin", help="Put it in every brief.")]
Personal = Annotated[
    bool | None, Option("--personal/--shared", help="Keep it from the project's team, or share it.")
]
Expires = Annotated[
    str | None, Option("--expires-at", metavar="TIME", help="When it leaves search, or 'never'.")
]
Key = Annotated[
    str | None, Option("--key", metavar="KEY", help="A stable name for a fact that may change.")
]
KnownAt = Annotated[
    str | None, Option("--known-at", metavar="TIME", help="Go by what was recorded then.")
]

Everywhere = Annotated[bool, Option("--all", "-a", help="In every project.")]
Kinds = Annotated[
    list[str] | None, Option("--kind", "-k", metavar="KIND", help="Of any of these kinds.")
]
WithTags = Annotated[
    list[str] | None, Option("--tag", "--tags", "-t", metavar="TAG", help="With all of these tags.")
]
State = Annotated[
    Literal["active", "archived", "superseded", "expired", "all"] | None,
    Option("--state", help="In this state."),
]
MinImportance = Annotated[
    int | None, Option("--min-importance", metavar="1-5", help="At least this important.")
]
Author = Annotated[str | None, Option("--author", metavar="NAME", help="Written by this client.")]
Thread = Annotated[str | None, Option("--thread", metavar="NAME", help="In this conversation.")]
PrivateTo = Annotated[
    str | None,
    Option("--private-to", metavar="MEMBER", help="Private to this chat member; * is anyone."),
]
Since = Annotated[
    str | None, Option("--since", metavar="TIME", help="Observed from: 2026-01-08, or -7d.")
]
Until = Annotated[str | None, Option("--until", metavar="TIME", help="Observed up to.")]


def absolute(path: str) -> str:
    """Makes a path absolute, since the daemon has another working folder."""
    return os.path.abspath(os.path.expanduser(path))


def name_or_folder(value: str | None) -> str | None:
    """Makes a folder's path absolute. A bare word is a name, even if a folder has it too."""
    if not value:
        return value
    is_path = value in (".", "..") or value.startswith(("/", "~", "./", "../"))
    return absolute(value) if is_path or ("/" in value and os.path.isdir(value)) else value


Project = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        metavar="NAME|DIR",
        help="The project. Default: this folder's.",
        callback=name_or_folder,
    ),
]
Projects = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        metavar="NAME|DIR",
        help="Default: every project.",
        callback=name_or_folder,
    ),
]


def with_shared(command: Any, top: str | None = None) -> Any:
    """Adds `--home`, `--url` and `--json` to a command and to all below it."""
    command.params += _shared()
    if isinstance(command, TyperGroup):
        for below in command.commands.values():
            with_shared(below, top or command.name)
    if command.callback:
        command.callback = _where_it_can(top or command.name, command.callback)
    return command


def _where_it_can(name: str, run: Callable[..., Any]) -> Callable[..., Any]:
    """Only once every option has been read is it known whether there is a URL."""

    @wraps(run)
    def checked(*arguments: Any, **named: Any) -> Any:
        remote.refuse_if_local(name)
        return run(*arguments, **named)

    return checked


def _use_url(url: str | None) -> None:
    if url:
        os.environ["MEMWELL_URL"] = url


def _use_token_file(path: str | None) -> None:
    if path:
        os.environ.update(MEMWELL_TOKEN="", MEMWELL_TOKEN_FILE=path)


def _allow_http(is_allowed: bool) -> None:
    if is_allowed:
        os.environ["MEMWELL_ALLOW_HTTP"] = "1"


def _use_home(folder: str | None) -> None:
    if folder:
        os.environ["MEMWELL_HOME"] = str(Home(folder).folder)


def _use_json(is_wanted: bool) -> None:
    output.as_json |= is_wanted


@cache
def _shared() -> list[Any]:
    def declared(
        home: Annotated[
            str | None,
            typer.Option(
                "--home",
                metavar="DIR",
                help="The memory's folder. Default: MEMWELL_HOME.",
                callback=_use_home,
                expose_value=False,
            ),
        ] = None,
        url: Annotated[
            str | None,
            typer.Option(
                "--url",
                metavar="URL",
                help="A daemon on another machine. Default: MEMWELL_URL.",
                callback=_use_url,
                expose_value=False,
            ),
        ] = None,
        token_file: Annotated[
            str | None,
            typer.Option(
                "--token-file",
                metavar="FILE",
                help="Holds the token for --url. Default: MEMWELL_TOKEN.",
                callback=_use_token_file,
                expose_value=False,
            ),
        ] = None,
        allow_http: Annotated[
            bool,
            typer.Option(
                "--allow-http",
                help="Let --url be plain HTTP to another machine.",
                callback=_allow_http,
                expose_value=False,
            ),
        ] = False,
        json: Annotated[
            bool,
            typer.Option("--json", help="Print JSON.", callback=_use_json, expose_value=False),
        ] = False,
    ) -> None: ...

    app = typer.Typer(add_completion=False)
    app.command()(declared)
    return list(typer.main.get_command(app).params)


def note_more(result: Result) -> None:
    """Says how to get the next page, if there is one."""
    if "next_offset" in result and not output.as_json:
        pinned = f" --known-at {result['known_at']}" if "known_at" in result else ""
        output.note(f"More: --offset {result['next_offset']}{pinned}")


def split(values: list[str] | None) -> list[str] | None:
    """Splits values at commas, so that `-t a,b` means `-t a -t b`."""
    return [part for value in values for part in value.split(",")] if values else None
