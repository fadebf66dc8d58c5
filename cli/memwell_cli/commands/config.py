"""`config`: showing, checking and changing the settings. None of it needs the daemon."""

import json
import re
from typing import Annotated, Any

import typer
from typer import Argument

from memwell.connection import is_locked
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import memory, options, output

app = typer.Typer(name="config", help="Show, check or change the settings.")


@app.callback(invoke_without_command=True)
def by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        show()


@app.command()
def show() -> None:
    """List every setting, with its value and where that comes from."""
    result = memory.offline("config")
    rows = (
        [setting["name"], _written(setting["value"]), setting["source"], setting["description"]]
        for setting in result["settings"]
    )
    headers = ["SETTING", "VALUE", "FROM", "ABOUT"]
    output.show(result, lambda: f"{output.table(headers, rows)}\n\nFile: {result['path']}")


@app.command()
def validate() -> None:
    """Check config.toml and the MEMWELL_ variables."""
    result = memory.offline("config")
    output.show(result, f"The settings are valid ({result['path']}).")


@app.command("set", context_settings={"ignore_unknown_options": True})  # a value may be negative
def set_value(
    name: Annotated[str, Argument(help="Such as search.mode.")],
    value: Annotated[str, Argument(help="Its new value.")],
) -> None:
    """Change a setting in config.toml, keeping the file's comments."""
    if re.match(r"-\D", value):
        raise MemwellError(
            "bad_setting", f"{value} is an option.", f"Give a value for {name}.", name
        )
    if value.startswith(("./", "../")):
        value = options.absolute(value)
    result = memory.offline("config", "--set", name, value)
    setting = next(setting for setting in result["settings"] if setting["name"] == name)
    if setting["source"] == "environment":
        variable = "MEMWELL_" + name.replace(".", "_").upper()
        text = f"Saved {name}, but {variable} is set and takes precedence."
    else:
        text = f"{name} = {_written(setting['value'])}"
        text += "\nRun `memctl restart` to apply it." if is_locked(Home()) else ""
    output.show(result, text)


def _written(value: Any) -> str:
    if value is None:
        return "(unset)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
