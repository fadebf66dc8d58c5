"""Reads a file into batches of checked drafts. This runs as a child process."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core import arguments
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.records import EXCHANGE
from memwell_daemon.importers.formats import files, registry
from memwell_daemon.importers.readers import lines
from memwell_daemon.importers.rows import (
    Complete,
    Edge,
    Mark,
    NotesRead,
    Read,
    Rejected,
    Row,
    Skipped,
    Source,
    Stint,
    Triple,
)
from memwell_daemon.memories import fields, writes
from memwell_daemon.memories.arguments import Remember
from memwell_daemon.memories.writes import Draft
from memwell_daemon.projects import locations
from memwell_daemon.runtime import child
from memwell_daemon.store.note_files import NoteFile

BATCH_COST = 200  # rows; about what the writer does in one slice
CHARACTERS_PER_COST = 500
STATEMENT_COST = 8


class Request(msgspec.Struct):
    path: str
    format: str | None
    project: str | None
    author: str
    marks: dict[str, Mark] | None = None
    environ: dict[str, str] | None = None
    folder: str | None = None
    schema: dict[str, Any] | None = None
    key: bytes | None = None  # of a sealed file


class Item(msgspec.Struct, array_like=True):
    line: int
    identity: str
    project: str | None
    place: Place | None  # where `project` is a path
    draft: Draft
    file: str | None
    follows: str | None
    statements: list[Draft]
    replaces: bool = False
    ignored: int = 0
    ties: list[Edge | Triple] = []
    is_archived: bool = False
    noted_in: NoteFile | None = None
    quoted: list[str] = []
    formerly: str | None = None

    @property
    def is_exchange(self) -> bool:
        """Tells whether it was taken from turns, and is no row that only gives that kind."""
        return self.draft.fields.kind == EXCHANGE and self.identity.startswith(f"{EXCHANGE}/")


class Batch(msgspec.Struct):
    format: str
    items: list[Item] = []
    rejected: list[Rejected] = []
    skipped: dict[str, int] = {}
    marks: list[Mark] = []
    stints: list[Stint] = []
    complete: Complete | None = None
    notes_read: list[NotesRead] = []
    share: float = 0.0  # of the file, read so far
    importable: list[str] = []  # files in a folder that gave nothing, which can be imported by name


def batches(request: Request) -> Iterator[Batch]:
    """Recognises a file's format, and yields its rows in batches."""
    path, share = Path(request.path), 0.0

    def progress(read: float) -> None:
        nonlocal share
        share = read

    path.stat()  # a missing file is not one of an unknown format
    format = registry.choose(path, request.format)
    folder = Path(request.folder) if request.folder else None
    source = Source(
        path, progress, request.project, request.marks, request.environ, folder, request.schema
    )
    has_rows = False
    for batch in batched(format.name, format.rows(source), Caller(request.author)):
        batch.share, has_rows = share, has_rows or bool(batch.items)
        yield batch
    if not has_rows and path.is_dir() and format.name == files.NAME:
        yield Batch(format.name, share=share, importable=registry.importable_in(path))


def batched(format: str, rows: Iterable[Read], caller: Caller) -> Iterator[Batch]:
    """Checks rows and groups them into batches that the writer can store in one slice."""
    batch, cost = Batch(format), 0
    for row in rows:
        checked = _checked(row, caller) if isinstance(row, Row) else row
        if isinstance(checked, Item):
            batch.items.append(checked)
            cost += len(checked.draft.entries.body) // CHARACTERS_PER_COST
            cost += len(checked.statements) * STATEMENT_COST
        elif isinstance(checked, Mark):
            batch.marks.append(checked)
        elif isinstance(checked, NotesRead):
            if not checked.place and (checked.project or "").startswith("/"):
                checked.place = _place(checked.project)
            batch.notes_read.append(checked)
        elif isinstance(checked, Stint):
            batch.stints.append(checked)
        elif isinstance(checked, Complete):
            checked.place = _place(checked.project) if checked.project else None
            batch.complete = checked
        elif isinstance(checked, Skipped):
            batch.skipped[checked.reason] = batch.skipped.get(checked.reason, 0) + 1
        else:
            batch.rejected.append(checked)
        if (cost := cost + 1) >= BATCH_COST:
            yield batch
            batch, cost = Batch(format), 0
    yield batch


def drafted(statement: dict[str, Any], caller: Caller, branch: str | None) -> Draft:
    draft = writes.draft(arguments.parse(Remember, statement), caller, is_imported=True)
    draft.fields.branch = branch
    return draft


def _checked(row: Row, caller: Caller) -> Item | Rejected:
    try:
        asked = arguments.parse(Remember, row.arguments)
        draft = writes.draft(asked, caller, is_imported=True)
        statements = [drafted(each, caller, row.branch) for each in row.statements]
    except MemwellError as error:
        return Rejected(row.line, str(error), row.file)
    draft.fields.branch = row.branch
    draft.notices += fields.redaction_notices(row.secrets)
    if not draft.fields.key:
        draft.given = {}  # only a revision needs it, and it would double what is sent
    is_path = asked.project and asked.project.startswith("/")
    where = row.place or (_place(asked.project) if is_path else None)
    return Item(
        row.line,
        row.identity,
        asked.project,
        where,
        draft,
        row.file,
        row.follows,
        statements,
        row.replaces,
        row.ignored,
        list(row.ties),
        row.is_archived,
        row.noted_in,
        list(row.quoted),
        row.formerly,
    )


_place = lru_cache(maxsize=256)(locations.place_at)


def main(given: dict[str, Any]) -> None:
    request = msgspec.convert(given, Request)
    if request.key:
        lines.keys[Path(request.path)] = request.key
    try:
        for batch in batches(request):
            child.emit(batch)
    except OSError as error:
        message = f"{request.path} cannot be read: {error.strerror}."
        raise MemwellError("invalid_argument", message, "Check the path.", "path") from None


if __name__ == "__main__":
    child.serve(main)
