"""Claude.ai's export: each conversation lists its messages in order."""

import re
from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers.readers.json_records import (
    UNKNOWN,
    Fields,
    Record,
    mappings,
    moment,
    string,
)
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts import exports
from memwell_daemon.importers.transcripts.content import joined, pasted, text_blocks
from memwell_daemon.importers.transcripts.events import Conversation, Event, Role, Turn, turn_id

CLIENT = "claude-ai"

_PLACEHOLDER = re.compile(
    r"```\s*This block is not supported on your current device yet\.\s*```\n*"
)
_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}


def wrote(fields: Fields) -> bool:
    return isinstance(fields.get("chat_messages"), list)


def read(path: Path, progress: Progress | None) -> Iterator[Event]:
    return exports.read(path, progress, _events)


def _events(record: Record, default_id: str) -> Iterator[Event]:
    fields = record.fields
    if not wrote(fields):
        yield Skipped(record.line, UNKNOWN)
        return
    own = string(fields.get("uuid")) or default_id
    conversation = Conversation(CLIENT, own, title=string(fields.get("name")) or None)
    for position, message in enumerate(mappings(fields["chat_messages"])):
        role = _ROLES.get(string(message.get("sender")))
        # Where there are blocks, `text` also holds the reasoning and placeholders for tools.
        text = joined(text_blocks(message.get("content") or message.get("text")))
        attached = (each.get("extracted_content") for each in mappings(message.get("attachments")))
        text = joined([_PLACEHOLDER.sub("", text), *map(pasted, map(string, attached))])
        if role is None:
            yield Skipped(record.line, UNKNOWN)
        elif text:
            at = moment(message.get("created_at")) or moment(fields.get("created_at"))
            yield Turn(
                conversation, turn_id(conversation, message.get("uuid"), position), role, text, at
            )
