"""`memctl service`: the daemon under systemd or launchd."""

from dataclasses import asdict
from typing import Annotated

import typer

from memwell.paths import Home
from memwell_cli import output

app = typer.Typer(name="service", help="Run the daemon at login, under systemd or launchd.")

ON_DEMAND = "Clients start the daemon when they need it."


@app.command()
def install(
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the service's files, and change nothing.")
    ] = False,
) -> None:
    """Install the service and start it."""
    from memwell_cli.service import control

    home = Home()
    if only_print:
        rendered = control.rendered(control.MANAGERS[0], home)
        texts = {str(path): data.decode() for path, data in rendered.items()}
        shown = "\n".join(f"# {path}\n{text}" for path, text in texts.items())
        return output.show({"files": texts}, shown.rstrip())
    if not (manager := control.available()):
        said = f"Not installed: neither systemd nor launchd runs for this user. {ON_DEMAND}"
    elif control.install(manager, home):
        said = f"Installed. {manager.name} runs the daemon now, and at each login."
    else:
        said = f"Already installed, and running under {manager.name}."
    return output.show(asdict(control.status(home)), said)


@app.command()
def uninstall() -> None:
    """Stop the service and remove it. The memory stays."""
    from memwell_cli.service import control

    removed = [str(path) for path in control.uninstall(Home())]
    said = f"Removed the service. {ON_DEMAND}" if removed else "No service was installed."
    output.show({"removed": removed}, said)


@app.command()
def status() -> None:
    """Show the service's state. Fails if it is installed and something is wrong."""
    from memwell_cli.service import control

    found = control.status(Home())
    described = {
        "manager": found.manager,
        "state": f"{found.state}, pid {found.pid}" if found.pid else found.state,
        "at login": "yes" if found.enabled else "no",
        "command": found.command,
        "home": found.home,
        "files": ", ".join(found.files),
    }
    said = output.details(described) if found.installed else f"Not installed. {ON_DEMAND}"
    output.show(asdict(found), said)
    if found.problems:
        problems = "; ".join(found.problems)
        output.note(f"memctl: The service needs mending: {problems}. Run `memctl service install`.")
        raise typer.Exit(1)
