"""Ids for turns, which stay the same as a transcript grows or is forked."""

from memwell_daemon.importers.parsing.json_records import identifier, string
from memwell_daemon.importers.transcripts.events import Conversation

_SHORTEST_GLOBAL_ID = 20


def global_id(value: object) -> str:
    """The id if it is long enough to be random, and so safe to share between conversations."""
    own = string(value)
    return own if len(own) >= _SHORTEST_GLOBAL_ID else ""


def turn_id(conversation: Conversation, own: object, position: int) -> str:
    return global_id(own) or f"{conversation.id}:{identifier(own) or f'#{position}'}"
