"""Options that several commands take."""

import os
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memwell.paths import Home
from memwell_cli import output

CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


def absolute(path: str) -> str:
    """The daemon has another working folder."""
    return os.path.abspath(os.path.expanduser(path))


def name_or_folder(value: str | None) -> str | None:
    """A folder's path is made absolute. A bare word is a name, even if a folder has it too."""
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
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def with_shared(command: Any) -> Any:
    """Adds `--home` and `--json` to a command and to all below it."""
    command.params += _shared()
    if isinstance(command, TyperGroup):
        for below in command.commands.values():
            with_shared(below)
    return command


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
        json: Annotated[
            bool,
            typer.Option("--json", help="Print JSON.", callback=_use_json, expose_value=False),
        ] = False,
    ) -> None: ...

    app = typer.Typer(add_completion=False)
    app.command()(declared)
    return list(typer.main.get_command(app).params)
