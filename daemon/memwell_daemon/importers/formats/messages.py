"""One conversation, as a JSON array of messages that each have a `role` and a `content`."""

from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers import pastes
from memwell_daemon.importers.formats import contents
from memwell_daemon.importers.rows import Read, Rejected, Skipped, Source
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.memories.arguments import Remember

NAME = "messages"

_OF_A_NOTE = set(Remember.__struct_fields__) - {"content", "metadata"}


def recognises(path: Path) -> bool:
    first = contents.first_records(path) if contents.opening(path).startswith(b"[") else []
    are_messages = all("role" in fields and _OF_A_NOTE.isdisjoint(fields) for fields in first)
    return are_messages and any(map(pastes.message, first))


def rows(source: Source) -> Iterator[Read]:
    turns = []
    for record in contents.records(source.path, source.progress):
        if isinstance(record, Rejected):
            yield record
        elif said := pastes.message(record.fields):
            text, secrets = conversations.cleaned(said.text)
            turns.append(said._replace(text=text, secrets=secrets))
        else:
            yield Skipped(record.line, "a message from neither the user nor the assistant")
    yield from pastes.rows(turns, None)
