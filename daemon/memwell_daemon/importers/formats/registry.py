"""Every format that can be imported. Each is a module with `NAME`, `recognises` and `rows`."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from memwell.errors import invalid
from memwell_daemon.importers import transcripts
from memwell_daemon.importers.formats import (
    commits,
    files,
    instructions,
    jsonl,
    own_export,
    spreadsheet,
    sqlite,
    transcript,
)
from memwell_daemon.importers.formats.peers import (
    basic_memory,
    claude_mem,
    mem0,
    memory_service,
    server_memory,
    simple_memory,
)
from memwell_daemon.importers.rows import Read, Source


class Format(NamedTuple):
    name: str
    recognises: Callable[[Path], bool]  # given a file or a folder
    rows: Callable[[Source], Iterator[Read]]


# The first that recognises a path reads it, so the particular come before the general.
_MODULES = (
    own_export,
    claude_mem,
    memory_service,
    sqlite,
    simple_memory,
    server_memory,
    mem0,
    instructions,
    basic_memory,
    spreadsheet,
    commits,
    files,
    jsonl,
)
_writer = lru_cache(maxsize=1)(transcripts.recognise)


def _transcript(client: str) -> Format:
    rows = partial(transcript.rows, client)
    return Format(client, lambda path: path.is_file() and _writer(path) == client, rows)


def _of_agents(source: Source) -> Iterator[Read]:
    yield from transcript.rows_of_agents(source)
    yield from instructions.rows_of_agents(source)


FORMATS = [
    Format("agents", lambda _: False, _of_agents),  # only when it is asked for
    *map(_transcript, transcripts.CLIENTS),
    *(Format(module.NAME, module.recognises, module.rows) for module in _MODULES),
]


def choose(path: Path, name: str | None) -> Format:
    for format in FORMATS:
        if format.name == name if name else format.recognises(path):
            return format
    hint = f"The formats are: {', '.join(format.name for format in FORMATS)}."
    raise invalid("format" if name else "path", "is not of a known format", hint)
