"""How another program, with hardly any environment, starts this installation on this home."""

import os
import sys
from itertools import pairwise
from pathlib import Path

from memwell.paths import Home, model_folder


def command(name: str) -> str:
    """Returns an absolute path that outlives an upgrade: a link to the command, where
    there is one.
    """
    installed = Path(sys.executable).with_name(name)
    invoked = Path(sys.argv[0]).absolute()
    if not installed.exists() and invoked.name == "memctl":  # pip install --user
        installed = invoked.resolve().with_name(name)
    on_path = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    for folder in (Path.home() / ".local" / "bin", invoked.parent, *on_path):
        link = Path(os.path.normpath(folder / name))
        if link.resolve() == installed.resolve() != link:
            return str(link)
    return str(installed)


def home_arguments(home: Home) -> list[str]:
    """Returns the arguments that name this home, unless a process finds it in any environment."""
    data = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    defaults = [Path.home() / data, Path(os.environ.get("XDG_DATA_HOME") or Path.home() / data)]
    is_default = all((folder / "memwell").resolve() == home.folder for folder in defaults)
    return [] if is_default else ["--home", str(home.folder)]


def environment() -> dict[str, str]:
    """Gives the variables that a daemon needs to find the models, if they have been moved."""
    is_moved = os.environ.get("MEMWELL_MODEL_DIR") or os.environ.get("XDG_CACHE_HOME")
    return {"MEMWELL_MODEL_DIR": str(model_folder())} if is_moved else {}


def home_in(command: list[str]) -> str | None:
    """Reads the home back from a command, which the user may have edited."""
    for word, following in pairwise([*command, ""]):
        option, _, value = word.partition("=")
        if option == "--home":
            return value or following or None
    return None
