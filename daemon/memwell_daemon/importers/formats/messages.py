"""Messages that each have a `role` and a `content`: an array, JSON Lines, or an object's list."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memwell_daemon.importers import pastes
from memwell_daemon.importers.formats import contents
from memwell_daemon.importers.readers.json_records import Fields, Record, mappings
from memwell_daemon.importers.rows import Read, Rejected, Skipped, Source
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.memories.arguments import Remember

NAME = "messages"

_OF_A_NOTE = set(Remember.__struct_fields__) - {"content", "metadata"}
_OF_A_ROW = {"role", "content", "memory"}


def recognises(path: Path) -> bool:
    head = contents.opening(path)
    if not head.startswith((b"[", b"{")) or b'"role"' not in head:
        return False
    some = islice(contents.outermost(path), contents.RECORDS_TO_TRY)
    outer = [record.fields for record in some if isinstance(record, Record)]
    first = [fields for each in outer for fields in _held(each) or [each]]
    are_messages = all("role" in fields and _OF_A_NOTE.isdisjoint(fields) for fields in first)
    return are_messages and any(map(pastes.message, first))


def rows(source: Source) -> Iterator[Read]:
    """Yields the turns. Each object that holds messages is a conversation of its own."""
    loose: list[pastes.Said] = []
    for record in contents.outermost(source.path, source.progress):
        if isinstance(record, Rejected):
            yield record
            continue
        held, turns = _held(record.fields), []
        for fields in held or [record.fields]:
            if said := pastes.message(fields):
                text, secrets = conversations.cleaned(said.text)
                turns.append(said._replace(text=text, secrets=secrets))
            else:
                yield Skipped(record.line, "a message from neither the user nor the assistant")
        if held:
            yield from pastes.rows(turns, None)
        else:
            loose += turns
    yield from pastes.rows(loose, None)


def _held(fields: Fields) -> list[Fields]:
    """Gives the rows in the lists of an object that is no row, such as {"messages": [...]}."""
    if fields.keys() & _OF_A_ROW:
        return []
    return [row for value in fields.values() for row in mappings(value) if row.keys() & _OF_A_ROW]
