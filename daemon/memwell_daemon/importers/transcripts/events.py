"""What a transcript holds, whichever client wrote it: turns, plans, edits and commands.

A turn's id stays the same as its transcript grows or is forked.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, TypeVar

import msgspec

from memwell_daemon.importers.readers.json_records import Fields, Record, identifier, string
from memwell_daemon.importers.rows import Skipped

T = TypeVar("T")
Role = Literal["user", "assistant"]
Status = Literal["pending", "in_progress", "completed"]


_SHORTEST_GLOBAL_ID = 20

MAX_STEPS = 200
SAID = "#said"  # ends the id of a turn that the user gave a tool: an answer, or a reason to refuse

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


class Reader(msgspec.Struct, tag=True):
    """Turns a log's records into events. Its fields are all that it needs to go on later."""

    conversation: Conversation

    def read(self, records: Iterable[Record | Skipped]) -> Iterator[Event]:
        """Yields the events of the records that follow those that it has read."""
        for record in records:
            yield from [record] if isinstance(record, Skipped) else self.events(record)

    def events(self, record: Record) -> Iterator[Event]:
        raise NotImplementedError

    def can_go_on(self, records: Iterable[Record | Skipped]) -> bool:
        """Tells whether these records leave alone what it has read already."""
        return True


def hold(held: dict[str, T], key: str, value: T) -> None:
    """Adds an item, and drops the oldest if there are many: some calls never get a result."""
    held[key] = value
    if len(held) > MAX_STEPS:
        del held[next(iter(held))]


def global_id(value: object) -> str:
    """Returns the id if it is long enough to be random, and so safe to share between
    conversations.
    """
    own = string(value)
    return own if len(own) >= _SHORTEST_GLOBAL_ID else ""


def turn_id(conversation: Conversation, own: object, position: int) -> str:
    return global_id(own) or f"{conversation.id}:{identifier(own) or f'#{position}'}"


class TodoList(msgspec.Struct):
    """A plan that calls change an item at a time."""

    steps: dict[str, Step] = {}

    def put(self, key: str, item: Fields) -> None:
        """Adds, changes or drops a step. What the item leaves out stays as it was."""
        old = self.steps.get(key, Step("", "pending"))
        text = _first(item, _TEXT_KEYS) or old.text
        status = string(item.get("status")).lower().removeprefix("todo_status_") or old.status
        if status in _DROPPED:
            self.steps.pop(key, None)
        elif text:
            hold(self.steps, key, Step(text, _STATUSES.get(status, "pending")))

    def write(self, items: list[Fields], *, merge: bool = False) -> Plan:
        if not merge:
            self.steps.clear()
        for position, item in enumerate(items):
            self.put(identifier(item.get("id")) or f"#{position}", item)
        return self.plan()

    def plan(self) -> Plan:
        return Plan(list(self.steps.values()))


def answer(question: str, said: str) -> str:
    """Words the user's answer as a turn. The question is quoted, since it is the agent's."""
    said = said.strip()
    return f"> {' '.join(question.split())}\n\n{said}" if question and said else said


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
