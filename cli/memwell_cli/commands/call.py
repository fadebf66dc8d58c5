"""`call`: any operation, by its name."""

from typing import Annotated

import typer
from typer import Argument

from memwell_cli import inputs, memory, options, output

app = typer.Typer()


@app.command()
def call(
    tool: Annotated[str, Argument(help="An operation, such as recall.")],
    arguments: Annotated[str, Argument(help="A JSON object; - is stdin.")] = "{}",
    project: options.Project = None,
) -> None:
    """Run any operation and print its result as JSON. It gets exactly these arguments."""
    output.as_json = True
    source = inputs.text(arguments) if arguments == inputs.STDIN else arguments
    given = inputs.json_object("arguments", source)
    with memory.client(project=project, is_typed=False) as client, output.progress(tool) as advance:
        result = client.call(tool, given, on_progress=advance)
    output.print_json(result)
