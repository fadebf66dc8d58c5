"""The commands. Each module has a Typer `app`, and a line in `main.MODULES`."""
