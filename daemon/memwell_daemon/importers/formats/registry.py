"""Every format that can be imported. Each is a module with `NAME`, `recognises` and `rows`."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memwell.errors import MemwellError, invalid
from memwell_daemon.importers import transcripts
from memwell_daemon.importers.formats import (
    commits,
    files,
    instructions,
    json_rows,
    jsonl,
    messages,
    own_export,
    spreadsheet,
    sqlite,
    transcript,
    transcript_folder,
    unknown,
)
from memwell_daemon.importers.formats.peers import (
    basic_memory,
    claude_mem,
    engram,
    mem0,
    memory_service,
    server_memory,
    simple_memory,
)
from memwell_daemon.importers.readers.json_records import string
from memwell_daemon.importers.rows import Read, Source

FILES_TO_TRY, MOST_NAMED = 200, 3


class Format(NamedTuple):
    name: str
    recognises: Callable[[Path], bool]  # given a file or a folder
    rows: Callable[[Source], Iterator[Read]]


# The first that recognises a path reads it, so the particular come before the general.
_MODULES = (
    own_export,
    engram,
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
    transcript_folder,
    files,
    messages,
    json_rows,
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
    if not name:
        raise unknown.refusal(path)
    hint = f"The formats are: {', '.join(format.name for format in FORMATS)}."
    raise invalid("format", "is not of a known format", hint)


def importable_in(folder: Path) -> list[str]:
    """Names a few of a folder's files that are read only when they are imported by name."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in sorted(names))
    some = (path for path in islice(found, FILES_TO_TRY) if os.path.isfile(path))
    readable = (path for path in some if not files.is_wanted(path.name) and _is_known(path))
    return [string(str(path.relative_to(folder))) for path in islice(readable, MOST_NAMED)]


def _is_known(path: Path) -> bool:
    try:
        return bool(choose(path, None))
    except (OSError, MemwellError):
        return False
