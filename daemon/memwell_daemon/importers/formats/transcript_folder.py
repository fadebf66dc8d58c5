"""A folder of conversations: a chat site's unzipped export, or an agent's transcripts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.code.tree import SKIPPED
from memwell_daemon.importers import transcripts
from memwell_daemon.importers.formats import files, instructions, transcript
from memwell_daemon.importers.rows import Read, Row, Skipped, Source

NAME = "transcripts"
FILES_TO_TRY = 200

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".zst", ".zip", ".txt")
_ASIDES = ("tool-results", "subagents")  # what an agent keeps beside a session's transcript


def recognises(path: Path) -> bool:
    """Tells whether a folder has an export at its top, or no more code and text than transcripts.

    A repository's transcripts are more likely its test data.
    """
    if not path.is_dir() or os.path.exists(path / ".git"):
        return False
    if any(map(_writer, path.glob("conversations*.json"))):
        return True
    some = list(islice(_files(path), FILES_TO_TRY))
    found = set(filter(_writer, some))
    texts = (file for file in some if file not in found and files.is_wanted(file.name))
    return len(found) >= max(1, sum(not instructions.is_notes(file) for file in texts))


def rows(source: Source) -> Iterator[Read]:
    """Reads each transcript, and each of the agent's notes, as if it had been named alone."""
    paths, notes = list(_files(source.path)), []
    for done, path in enumerate(paths):
        if instructions.is_notes(path):
            notes.append(path)
        elif path.suffix.lower() in _SUFFIXES:
            for read in transcript.rows_of_one(source, path, done, len(paths)):
                yield read._replace(file=str(path)) if isinstance(read, Row) else read
        else:
            yield Skipped(0, transcript.UNRECOGNISED)
    yield from instructions.ends_last(instructions.of_files(notes, bool(source.project)))


def _files(folder: Path) -> Iterator[Path]:
    """Lists the files in and below a folder, without links, which may lead anywhere."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {*SKIPPED, *_ASIDES, ".git", "__MACOSX"})
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        for path in paths:
            if os.path.isfile(path) and not path.is_symlink() and str(path).isprintable():
                yield path


def _writer(path: Path) -> str | None:
    if path.suffix.lower() in _SUFFIXES and os.path.isfile(path):
        with suppress(OSError, MemwellError):
            return transcripts.recognise(path)
    return None
