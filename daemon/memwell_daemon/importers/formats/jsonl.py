"""JSON Lines whose objects are `remember`'s arguments."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from memwell_daemon.core.records import digest
from memwell_daemon.importers.formats import columns
from memwell_daemon.importers.readers.json_records import Fields, Record, decode, mapping
from memwell_daemon.importers.readers.lines import numbered_lines
from memwell_daemon.importers.rows import Rejected, Row, Skipped, Source
from memwell_daemon.memories.arguments import Remember

NAME = "jsonl"
MAX_COUNTED = 200_000
LINES_TO_TRY = 1000
MISSPELT = 0.87  # `privat_to` is this like an argument, and `session_id` is not

_ARGUMENTS = frozenset(Remember.__struct_fields__)
_FENCE = re.compile(rb"```\w*")  # around what was copied from a chat
_LISTS = ("tags", "sources", "files")


class Identities:
    """Tells rows apart by what they say."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def row(self, line: int, arguments: dict[str, Any]) -> Row:
        identity = digest(json.dumps(arguments, sort_keys=True).encode()).hex()
        # A conversation may say "ok" twice, and a key may go back to an earlier value.
        if arguments.keys() & {"thread", "speaker", "key"}:
            if len(self._seen) >= MAX_COUNTED:
                self._seen.clear()
            self._seen[identity] += 1
            identity += f"/{self._seen[identity]}"
        return Row(line, identity, arguments)


def recognises(path: Path) -> bool:
    """Tells whether a file is JSON Lines of memories.

    One row among the first lines is enough, so that the broken ones are listed.
    """
    lines = islice(numbered_lines(path), LINES_TO_TRY) if path.is_file() else ()
    return any(line and is_row(line) for _, line in lines)


def is_row(line: bytes) -> bool:
    return line.startswith(b"{") and has_text(mapping(decode(line)))


def has_text(fields: Fields) -> bool:
    if "content" in fields:
        return True
    named = zip(columns.arguments_named(list(fields)), fields.values(), strict=True)
    return any(argument == "content" and isinstance(value, str) for argument, value in named)


def arguments_of(fields: Fields, is_foreign: bool = False) -> dict[str, Any]:
    """Gives `remember`'s arguments for a row, which may have another program's names for them.

    Such a row's other fields become metadata. One that is written for Memwell has no others, so
    an unknown name in it is left to be rejected, as a misspelt one always is.
    """
    if fields.keys() <= _ARGUMENTS:
        return fields
    filled = {name: value for name, value in fields.items() if value is not None}
    named = dict(zip(filled, columns.arguments_named(list(filled)), strict=True))
    is_foreign = is_foreign or "id" in fields or any(a not in (None, n) for n, a in named.items())
    arguments, others = dict[str, Any](), dict[str, Any]()
    for name, value in filled.items():
        if (argument := named[name]) and name != argument and _fits(argument, value):
            arguments.setdefault(argument, value)
        elif name in _ARGUMENTS or not is_foreign or (not argument and _is_misspelt(name)):
            arguments[name] = value
        else:
            others[name] = value
    if others and isinstance(given := arguments.get("metadata", {}), dict):
        arguments["metadata"] = others | given
    return arguments


def loose_row(record: Record, identities: Identities | None = None) -> Row | Skipped:
    """Reads an object of no known shape, which is a memory if it has a text."""
    if not has_text(record.fields):
        return Skipped(record.line, "an object with no text")
    arguments = arguments_of(record.fields, is_foreign=True)
    return (identities or Identities()).row(record.line, arguments)


def rows(source: Source) -> Iterator[Row | Rejected]:
    identities = Identities()
    for number, line in numbered_lines(source.path, source.progress):
        if line and _FENCE.fullmatch(line):
            continue
        try:
            yield identities.row(number, arguments_of(_object(line)))
        except (ValueError, RecursionError) as error:
            yield Rejected(number, _reason(error))


def _fits(argument: str, value: object) -> bool:
    """A field may only share an alias's name, as a `source` that is an object does."""
    is_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return not isinstance(value, dict | list) or (is_texts and argument in _LISTS)


@lru_cache(maxsize=1024)
def _is_misspelt(name: str) -> bool:
    return bool(difflib.get_close_matches(name, _ARGUMENTS, n=1, cutoff=MISSPELT))


def _object(line: bytes | None) -> dict[str, Any]:
    if line is None:
        raise ValueError("The line is over 32 MiB. Put each memory on a line of its own.")
    value = json.loads(line.decode(), strict=False)
    if not isinstance(value, dict):
        raise ValueError('The line is not an object. Write it as {"content": "…"}.')
    return value


def _reason(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return "The line is not UTF-8. Save the file as UTF-8."
        case json.JSONDecodeError():
            return (
                f"The line is not JSON ({error.msg}, column {error.colno}). Put one object on each."
            )
        case RecursionError():
            return "The line is nested too deeply. Flatten the JSON."
    return str(error)
