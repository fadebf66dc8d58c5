"""Hook events that the daemon could not be told of. They hold ids and paths, never text."""

import json
import os
import time
from pathlib import Path
from typing import Any

from memwell.paths import Home, make_private_folder

MAX_EVENTS = 2000  # beyond this the oldest go


def add(home: Home, event: dict[str, Any]) -> None:
    home.create()
    make_private_folder(home.spool)
    for old in waiting(home)[: 1 - MAX_EVENTS]:
        old.unlink(missing_ok=True)
    unfinished = home.spool / f"{time.time_ns():020d}-{os.getpid()}.part"
    with os.fdopen(os.open(unfinished, os.O_CREAT | os.O_WRONLY, 0o600), "w") as file:
        json.dump(event, file)
    unfinished.rename(unfinished.with_suffix(".json"))


def waiting(home: Home) -> list[Path]:
    """Lists the spooled events, the oldest first."""
    try:
        names = os.listdir(home.spool)
    except OSError:
        return []
    return [home.spool / name for name in sorted(names) if name.endswith(".json")]
