"""Writes docs/reference/ from the registry of operations, the settings and the command line."""

import argparse
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from memwell import hook, shim
from memwell_cli import parser as memctl
from memwell_daemon import main as memwelld
from memwell_daemon.core import arguments, settings
from memwell_daemon.tools.registry import OPERATIONS

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by `make docs` from the code. -->"
FLAG = re.compile(r"^  (?:-\w, )?(--[\w-]+)(?: \S+)?\s+(\w.*)", re.MULTILINE)  # in --help
TOOL_SETS = {
    "core": "The default tools",
    "admin": "With `memwell-shim --tools admin`",
    "chat": "With `memwell-shim --tools chat`",
    "local": "For `memctl call` and `Client.call` only",
}
SHARED_OPTIONS = {"--help", "--home", "--json", "--url", "--token-file", "--allow-http"}


def pages() -> dict[str, str]:
    parts = {"tools.md": _tools(), "settings.md": _settings(), "commands.md": _commands()}
    return {name: "\n\n".join([NOTICE, *blocks]) + "\n" for name, blocks in parts.items()}


def _tools() -> Iterator[str]:
    yield "# Tools"
    yield (
        "Every operation, with its arguments. A required one is in bold. Lists, numbers and "
        "objects may also be sent as strings. A JSON result may leave out a field that is empty; "
        "[`/openapi.json`](http.md) has each field's type."
    )
    for tool_set, heading in TOOL_SETS.items():
        yield f"## {heading}"
        for operation in (o for o in OPERATIONS if o.tool_set == tool_set):
            yield f"### `{operation.name}`"
            yield f"{operation.description} Access: {operation.access}."
            schema = arguments.schema(operation.arguments, operation.undescribed)
            rows = [
                [
                    f"**`{name}`**" if name in schema.get("required", ()) else f"`{name}`",
                    ", ".join(f"`{value}`" for value in about.get("enum", ())) or about["type"],
                    about.get("description", ""),
                ]
                for name, about in schema["properties"].items()
            ]
            if rows:
                yield _table(["Argument", "Type", "Meaning"], rows)
            forms = (
                ", ".join(f"`{name}`" for name in r.__struct_fields__) for r in operation.results
            )
            yield f"Gives {'; or '.join(forms)}."


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "They are read from `config.toml` in the memory's folder when the daemon starts. "
        "`MEMWELL_<SECTION>_<KEY>` in the environment goes before the file. A bad value stops the "
        "start, with its name and the expected form."
    )
    yield "```sh\nmemctl config set search.mode fast && memctl restart\n```"
    rows = (
        [
            f"`{section}.{key}`",
            f"`{json.dumps(msgspec.to_builtins(getattr(struct(), key)))}`",
            argument.description or "",
        ]
        for section, struct in settings.SECTIONS.items()
        for key, argument in arguments.arguments_of(struct).items()
    )
    yield _table(["Setting", "Default", "Meaning"], rows)


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield "`memctl`'s commands each take `--home DIR`, `--json` and `--help`."
    yield "`--url`, `--token-file` and `--allow-http` are for [a remote daemon](../remote.md)."
    root = memctl.command()
    for name in root.list_commands(None):
        yield from _command(f"memctl {name}", root.commands[name])
    for parser in shim._parser(), memwelld._parser():
        yield f"## `{parser.prog}`"
        yield parser.description or ""
        parser.formatter_class = partial(argparse.HelpFormatter, width=1000)  # one line for each
        flags = FLAG.findall(parser.format_help())
        yield _table(["Argument", "Meaning"], ([f"`{flag}`", meaning] for flag, meaning in flags))
    yield "## `memwell-hook`"
    yield f"```\n{hook.USAGE}\n```"


def _command(path: str, command: Any) -> Iterator[str]:
    if command.hidden:
        return
    yield f"## `{path}`"
    yield " ".join((command.help or "").split())
    rows = [
        [f"`{', '.join([*parameter.opts, *parameter.secondary_opts])}`", parameter.help or ""]
        for parameter in command.params
        if not SHARED_OPTIONS & set(parameter.opts) and not parameter.hidden
    ]
    if rows:
        yield _table(["Argument", "Meaning"], rows)
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", inner)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    escaped = ([cell.replace("|", r"\|").replace("<", "&lt;") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in escaped)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8")
