"""JSON Lines whose objects are `remember`'s arguments."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memwell_daemon.core.records import digest
from memwell_daemon.importers.readers.lines import numbered_lines
from memwell_daemon.importers.rows import Rejected, Row, Source

NAME = "jsonl"
MAX_COUNTED = 200_000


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
    return path.is_file()


def rows(source: Source) -> Iterator[Row | Rejected]:
    identities = Identities()
    for number, line in numbered_lines(source.path, source.progress):
        try:
            yield identities.row(number, _object(line))
        except (ValueError, RecursionError) as error:
            yield Rejected(number, _reason(error))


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
