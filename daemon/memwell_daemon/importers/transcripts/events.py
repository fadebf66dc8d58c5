"""What a transcript holds, whichever client wrote it: turns, plans, edits and commands.

A turn's id stays the same as its transcript grows or is forked.
"""

import re
from datetime import datetime
from typing import Literal

import msgspec

from memwell_daemon.importers.readers.json_records import Fields, identifier, string
from memwell_daemon.importers.rows import Skipped

Role = Literal["user", "assistant"]
Status = Literal["pending", "in_progress", "completed"]


_SHORTEST_GLOBAL_ID = 20

MAX_STEPS = 200

_TEXT_KEYS = ("content", "step", "subject", "description")
_PATH_KEYS = ("file_path", "notebook_path", "path", "target_file", "target_notebook")
_DROPPED = ("cancelled", "canceled", "deleted")
_STATUSES: dict[str, Status] = {"in_progress": "in_progress", "completed": "completed"}
_PATCH_START = "*** Begin Patch"
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


class Conversation(msgspec.Struct, frozen=True):
    """A session as it stood at a turn: its branch and title may change from one to the next."""

    client: str
    id: str
    folder: str | None = None
    branch: str | None = None
    title: str | None = None


class Turn(msgspec.Struct, frozen=True):
    """One message. Its `id` is unique within the client and stays as the file grows."""

    conversation: Conversation
    id: str
    role: Role
    text: str
    at: datetime | None = None


class Step(msgspec.Struct, frozen=True):
    text: str
    status: Status


class Plan(msgspec.Struct, frozen=True):
    """The agent's whole plan after a call that changed it."""

    steps: list[Step]


class Edit(msgspec.Struct, frozen=True):
    """A file that the agent edited: absolute, or relative to the conversation's folder."""

    path: str


class Command(msgspec.Struct, frozen=True):
    """A shell command that the agent ran."""

    text: str
    error: str | None = None  # its output, if it failed


Event = Turn | Plan | Edit | Command | Skipped


def global_id(value: object) -> str:
    """Returns the id if it is long enough to be random, and so safe to share between
    conversations.
    """
    own = string(value)
    return own if len(own) >= _SHORTEST_GLOBAL_ID else ""


def turn_id(conversation: Conversation, own: object, position: int) -> str:
    return global_id(own) or f"{conversation.id}:{identifier(own) or f'#{position}'}"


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


def answer(question: str, said: str) -> str:
    """Words the user's answer as a turn. The question is quoted, since it is the agent's."""
    return f"> {' '.join(question.split())}\n\n{said}" if question else said


def edited_file(arguments: Fields) -> list[Edit]:
    path = _first(arguments, _PATH_KEYS)
    return [Edit(path)] if path else []


def patched_files(text: str) -> list[Edit]:
    """Lists the files that a patch names, whether it is bare or quoted in JSON or a script."""
    patch = text.partition(_PATCH_START)[2]
    if patch.startswith("\\n"):
        patch = "\\".join(part.replace("\\n", "\n") for part in patch.split("\\\\"))
    return [Edit(path.strip()) for path in _PATCHED_FILE.findall(patch)]


def _first(fields: Fields, keys: tuple[str, ...]) -> str:
    return next(filter(None, (string(fields.get(key)).strip() for key in keys)), "")
