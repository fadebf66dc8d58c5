"""What a transcript holds, whichever client wrote it."""

from datetime import datetime
from typing import Literal

import msgspec

from memwell_daemon.importers.rows import Skipped

Role = Literal["user", "assistant"]
Status = Literal["pending", "in_progress", "completed"]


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


Event = Turn | Plan | Edit | Skipped
