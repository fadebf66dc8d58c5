"""The stamp on each tool call: it makes a resend safe, and says which project is meant."""

import os
from itertools import count

from memwell import place, wire


class Stamper:
    def __init__(self, project: str | None, *, is_for_model: bool = False) -> None:
        """`project` is a name or a folder. Without one, the surroundings decide."""
        self._is_for_model = is_for_model
        self.client = os.urandom(8).hex()
        self.working_folder = "."
        self.root: str | None = None  # the first of the client's MCP roots
        self.place: wire.Message | None = None  # where the folder has been described already
        self.origin: dict[str, str] = {}  # for a daemon on another machine
        self.is_typed = False  # the arguments are the user's own words
        self._numbers = count(1)
        self._name: str | None = None
        self._folder = _expanded(os.environ.get("CLAUDE_PROJECT_DIR"))
        if project := _expanded(project):
            if folder := _as_folder(project, "."):
                self._folder = folder
            else:
                self._name = project

    @property
    def needs_roots(self) -> bool:
        return not (self._name or self._folder)

    def own_place(self) -> wire.Message | None:
        return self.place or _describe(self._folder or self.root or self.working_folder)

    def stamp(self, params: wire.Message) -> None:
        arguments = params.get("arguments")
        named = arguments.get("project") if isinstance(arguments, dict) else None
        where = own = self.own_place()
        here = self._folder or self.root or self.working_folder
        named = _expanded(named.strip()) if isinstance(named, str) else None
        if folder := _as_folder(named, here) if named else None:
            params["arguments"] = params["arguments"] | {"project": folder}
        if folder and (where := _describe(folder)) and where["root"] != (own or {}).get("root"):
            where["is_hearsay"] = self._is_for_model
        meta = params.get("_meta")
        params["_meta"] = {
            **(meta if isinstance(meta, dict) else {}),
            wire.STAMP: {
                "client": self.client,
                "number": next(self._numbers),
                "project": self._name,
                "place": where,
                **self.origin,
                **({"is_typed": True} if self.is_typed else {}),
            },
        }


def _as_folder(project: str, here: str) -> str | None:
    """Gives the absolute path that `project` means, or None if it is a name."""
    if project.startswith(("file:///", "file://localhost/")):
        from urllib.parse import unquote

        return unquote(project.removeprefix("file://").removeprefix("localhost"))
    if project.startswith("/"):
        return project
    if project.partition("/")[0] not in (".", "..") and not project.startswith("~"):
        return None
    try:
        return os.path.abspath(os.path.join(here, os.path.expanduser(project)))
    except (OSError, ValueError):  # the working folder is gone, or it is no path
        return None


def _describe(folder: str) -> wire.Message | None:
    try:
        return place.describe(folder)
    except (OSError, ValueError):  # the working folder is gone, or the path is no path
        return None


def _expanded(value: str | None) -> str | None:
    """Some editors pass `${workspaceFolder}` through as it stands."""
    return None if not value or wire.is_unexpanded(value) else value
