"""Reads plans and edited files from the arguments of an agent's tool calls."""

import re

from memwell_daemon.importers.parsing.json_records import Fields, identifier, string
from memwell_daemon.importers.transcripts.events import Edit, Plan, Status, Step

MAX_STEPS = 200

_TEXT_KEYS = ("content", "step", "subject", "description")
_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file", "target_notebook")
_DROPPED = ("cancelled", "canceled", "deleted")
_STATUSES: dict[str, Status] = {"in_progress": "in_progress", "completed": "completed"}
_PATCH_START = "*** Begin Patch"
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


class TodoList:
    """A plan that calls change an item at a time."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def put(self, key: str, item: Fields) -> None:
        """Adds, changes or drops a step. What the item leaves out stays as it was."""
        old = self._steps.get(key, Step("", "pending"))
        text = _first(item, _TEXT_KEYS) or old.text
        status = string(item.get("status")).lower().removeprefix("todo_status_") or old.status
        if status in _DROPPED:
            self._steps.pop(key, None)
        elif text:
            self._steps[key] = Step(text, _STATUSES.get(status, "pending"))
        if len(self._steps) > MAX_STEPS:
            del self._steps[next(iter(self._steps))]

    def write(self, items: list[Fields], *, merge: bool = False) -> Plan:
        if not merge:
            self._steps.clear()
        for position, item in enumerate(items):
            self.put(identifier(item.get("id")) or f"#{position}", item)
        return self.plan()

    def plan(self) -> Plan:
        return Plan(list(self._steps.values()))


def edited_file(arguments: Fields) -> list[Edit]:
    path = _first(arguments, _PATH_KEYS)
    return [Edit(path)] if path else []


def patched_files(text: str) -> list[Edit]:
    """The files that a patch names, whether it is bare or quoted in JSON or a script."""
    patch = text.partition(_PATCH_START)[2]
    if patch.startswith("\\n"):
        patch = "\\".join(part.replace("\\n", "\n") for part in patch.split("\\\\"))
    return [Edit(path.strip()) for path in _PATCHED_FILE.findall(patch)]


def _first(fields: Fields, keys: tuple[str, ...]) -> str:
    return next(filter(None, (string(fields.get(key)).strip() for key in keys)), "")
