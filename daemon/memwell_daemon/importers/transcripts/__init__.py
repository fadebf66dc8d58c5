"""Reads the transcripts of coding agents and the exports of chat sites as one stream of events."""

from memwell_daemon.importers.rows import Skipped
from memwell_daemon.importers.transcripts.clients import CLIENTS, find_transcripts, read, recognise
from memwell_daemon.importers.transcripts.events import (
    Command,
    Conversation,
    Edit,
    Event,
    Plan,
    Step,
    Turn,
)

__all__ = [
    "CLIENTS",
    "Command",
    "Conversation",
    "Edit",
    "Event",
    "Plan",
    "Skipped",
    "Step",
    "Turn",
    "find_transcripts",
    "read",
    "recognise",
]
