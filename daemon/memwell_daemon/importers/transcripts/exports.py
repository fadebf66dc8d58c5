"""Opens the data export of a chat site: an array of conversations, bare or in a zip."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from memwell_daemon.core.files import as_utf8
from memwell_daemon.importers.readers.json_records import Record, objects, stem
from memwell_daemon.importers.readers.lines import chunks_of, file_chunks
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts.events import Event

DAMAGED = "the rest of a damaged or locked archive"

_MEMBER = re.compile(r"(?:^|[/\\])conversations(?:-[^/\\]{1,100})?\.json$")


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def conversations(path: Path, progress: Progress | None = None) -> Iterator[Record | Skipped]:
    if is_zip(path):
        return _zipped_conversations(path, progress)
    return objects(file_chunks(path, progress), depth=1)


def read(
    path: Path, progress: Progress | None, events: Callable[[Record, str], Iterable[Event]]
) -> Iterator[Event]:
    """Yields an export's events.

    `events` gets each conversation, and the id to give it if it has none.
    """
    name = stem(path)
    for count, record in enumerate(conversations(path, progress), 1):
        yield from [record] if isinstance(record, Skipped) else events(record, f"{name}-{count}")


def _zipped_conversations(path: Path, progress: Progress | None) -> Iterator[Record | Skipped]:
    import zipfile

    # RuntimeError is how zipfile refuses a password or an unknown compression.
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
    try:
        archive = zipfile.ZipFile(path)
    except damage:
        yield Skipped(0, DAMAGED)
        return
    with archive:
        members = [member for member in archive.infolist() if _MEMBER.search(member.filename)]
        total = max(1, sum(member.file_size for member in members))
        done = 0
        for member in sorted(members, key=lambda member: member.filename):
            try:
                with archive.open(member) as stream:
                    for record in objects(as_utf8(chunks_of(stream)), depth=1):
                        yield record
                        if progress:
                            progress((done + stream.tell()) / total)
            except damage:
                yield Skipped(0, DAMAGED)
            done += member.file_size
