"""`models` and `reindex`."""

from typing import Annotated

import typer
from typer import Argument, Option

from memwell.client import Result
from memwell_cli import memory, options, output

NAMES = "A preset, a fastembed or Hugging Face model, or a folder."
IN_BACKGROUND = "New vectors are made in the background; `memctl wait` follows that."

Reranker = Annotated[bool, Option("--reranker", help="The reranker, not the embedding model.")]

app = typer.Typer()
models = typer.Typer(name="models", help="List, fetch or switch the models.")
app.add_typer(models)


@models.callback(invoke_without_command=True)
def by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_models()


@models.command("list")
def list_models() -> None:
    """List the presets. A star marks the models in use."""
    result = memory.call("models")
    headers = ["", "ROLE", "NAME", "FETCHED", "ABOUT"]
    output.show(result, lambda: output.table(headers, map(_row, result["models"])))


@models.command()
def pull(
    name: Annotated[str | None, Argument(help=f"{NAMES} Default: the one in use.")] = None,
    reranker: Reranker = False,
) -> None:
    """Fetch a model without switching to it."""
    result, role, name = _manage("pull", name, reranker)
    is_off = name == "off"
    output.show(result, f"The {role} model {'is off' if is_off else f'{name} is on this machine'}.")


@models.command()
def use(
    name: Annotated[str, Argument(help=f"{NAMES} 'off' uses none.")], reranker: Reranker = False
) -> None:
    """Switch to a model. Search keeps the old one until the new index is whole."""
    result, role, name = _manage("use", name, reranker)
    text = f"The {role} model is now {name}."
    output.show(result, text if reranker or name == "off" else f"{text} {IN_BACKGROUND}")


@app.command()
def reindex() -> None:
    """Rebuild the indexes and tables from the stored history."""
    result = memory.call_with_progress("Reindexing", "reindex")
    amount = output.counted(result["revisions"], "revision")
    output.show(result, f"Indexed the words of {amount}. {IN_BACKGROUND}")


def _manage(action: str, name: str | None, reranker: bool) -> tuple[Result, str, str]:
    role, name = "reranker" if reranker else "embedding", options.name_or_folder(name)
    label = f"Fetching the {role} model"
    result = memory.call_with_progress(label, "models", action=action, name=name, role=role)
    in_use = (model for model in result["models"] if model["role"] == role and model["in_use"])
    return result, role, name or next(in_use)["name"]


def _row(model: Result) -> list[str]:
    return [
        "*" if model["in_use"] else "",
        model["role"],
        model["name"],
        "" if model["name"] == "off" else "yes" if model["downloaded"] else "no",
        f"{model['description']}: {model['source']}" if model["description"] else "",
    ]
