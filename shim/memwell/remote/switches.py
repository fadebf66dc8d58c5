"""This machine's own `[hooks]` settings. What they turn off does not leave it."""

import json
import os
import tomllib
from pathlib import PurePosixPath
from typing import Any

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell.place import Place

PARTS = ("at_files", "at_failures", "at_subagents", "past_exchanges", "suggest_remember")

_ON = ("true", "1", "yes", "on")


def of(home: Home, folder: str, place: Place | None) -> dict[str, Any]:
    """Gives the switches as the hook's event carries them.

    Only the daemon knows projects' names, so those go along.

    Raises: MemwellError, if the settings cannot be read. They might have said no.
    """
    switches: dict[str, Any] = {}
    try:
        chosen = _in_file(home)
        for name in ("capture", "inject"):
            is_on = _is_on(chosen, name)
            listed = _as_list(_setting(chosen, f"{name}_except", []))
            folders = [entry for entry in listed if entry.startswith(("/", "~"))]
            switches[name] = is_on and not any(_holds(entry, folder, place) for entry in folders)
            switches[f"{name}_except"] = [entry for entry in listed if entry not in folders]
        if off := [name for name in PARTS if not _is_on(chosen, name)]:
            switches["off"] = off
    except (OSError, ValueError, TypeError) as error:
        message = f"The hooks' settings in {home.config} cannot be read: {error}."
        raise MemwellError("bad_setting", message, "Correct them.") from None
    return switches


def _in_file(home: Home) -> dict[str, Any]:
    try:
        data = home.config.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    return dict(tomllib.loads(text).get("hooks", {}))


def _is_on(chosen: dict[str, Any], key: str) -> bool:
    return str(_setting(chosen, key, True)).strip().lower() in _ON


def _setting(chosen: dict[str, Any], key: str, default: object) -> Any:
    return os.environ.get(f"MEMWELL_HOOKS_{key.upper()}") or chosen.get(key, default)


def _as_list(value: Any) -> list[str]:
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
    return [text for entry in value if (text := str(entry).strip())]


def _holds(entry: str, folder: str, place: Place | None) -> bool:
    listed = os.path.realpath(os.path.expanduser(entry))
    paths = [os.path.realpath(folder), (place or {}).get("git_dir")]
    return any(PurePosixPath(path).is_relative_to(listed) for path in paths if path)
