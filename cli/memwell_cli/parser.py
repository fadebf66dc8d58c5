"""The command line: finds the command, and gives it the shared options."""

import re
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from memwell import __version__
from memwell.errors import MemwellError
from memwell_cli import options, output

# Under the headings of `--help`. They are imported one by one until the command is found.
MODULES = {
    "Memories": ("search", "memories", "edit", "forget", "ui"),
    "Projects and agents": ("project", "sessions", "instructions"),
    "Keeping it true": ("review", "conflicts", "patrol"),
    "The graph": ("graph", "fact"),
    "In and out": ("importing", "backup", "sync"),
    "Setting up": ("setup", "service", "config", "models", "token", "doctor"),
    "The daemon": ("daemon", "wait", "logs", "bench", "call"),
    "Group chats": ("gate", "evaluate"),
}

# In a misplaced address of a hub.
_PASSWORD = re.compile(r"(://[^:/@]*:)\S{0,2000}(?=@)|(password=)\S+")


class Commands(TyperGroup):
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        self._load(until=cmd_name)
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: Any) -> list[str]:
        self._load()
        return list(self.commands)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        names = self.list_commands(ctx)
        width = max(map(len, names))
        for heading in MODULES:
            rows = [
                (name.ljust(width), command.get_short_help_str(formatter.width - width - 6))
                for name, command in self.commands.items()
                if getattr(command, "rich_help_panel", None) == heading and not command.hidden
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def _load(self, until: str | None = None) -> None:
        for heading, name in ((h, name) for h, names in MODULES.items() for name in names):
            if until in self.commands:
                return
            app = import_module(f"memwell_cli.commands.{name}").app
            group = typer.main.get_group(_app_with(app))
            for command in group.commands.values():
                command.rich_help_panel = heading  # type: ignore[attr-defined]
                self.add_command(options.with_shared(command))


def command() -> Any:
    """Builds the whole command line. Its `list_commands` loads every command."""
    app = typer.Typer(cls=Commands, rich_markup_mode=None, context_settings=options.CONTEXT)
    app.callback(invoke_without_command=True)(_memctl)
    return options.with_shared(typer.main.get_command(app))


def run() -> None:
    try:
        sys.exit(command().main(prog_name="memctl", standalone_mode=False))
    except typer.Abort:
        sys.exit(output.INTERRUPTED)
    except typer.TyperException as error:
        output.as_json = "--json" in sys.argv  # parsing stopped, perhaps before that option
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'memctl'} --help`."
        message = _PASSWORD.sub(r"\1\2…", error.format_message())
        output.fail(MemwellError("usage", message, hint), error.exit_code)


def _app_with(commands: typer.Typer) -> typer.Typer:
    """A Typer with a name becomes a group; one without adds its commands as they are."""
    app = typer.Typer(rich_markup_mode=None)
    app.add_typer(commands)
    return app


def _memctl(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Read, write and manage the memory that your AI agents share."""
    if version:
        output.show({"version": __version__}, f"memctl {__version__}")
        raise typer.Exit
    if not context.invoked_subcommand:
        output.say(context.get_help())
