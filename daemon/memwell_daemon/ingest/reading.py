"""Reads a file into batches of checked drafts. This runs as a child process."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import msgspec

from memwell import place
from memwell.errors import MemwellError
from memwell_daemon.core import arguments, child
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.ingest import jsonl
from memwell_daemon.ingest.rows import Rejected, Row
from memwell_daemon.memories import writing
from memwell_daemon.memories.arguments import Remember
from memwell_daemon.memories.writing import Draft

BATCH_COST = 200  # rows; about what the writer does in one slice
CHARACTERS_PER_COST = 500


class Item(msgspec.Struct, array_like=True):
    line: int
    identity: str
    project: str | None
    place: Place | None  # where `project` is a path
    draft: Draft


class Batch(msgspec.Struct):
    items: list[Item] = []
    rejected: list[Rejected] = []
    share: float = 0.0  # of the file, read so far


def batches(path: Path, caller: Caller) -> Iterator[Batch]:
    batch, cost = Batch(), 0

    def progress(share: float) -> None:
        batch.share = share

    for row in jsonl.rows(path, progress):
        checked = _checked(row, caller) if isinstance(row, Row) else row
        if isinstance(checked, Item):
            batch.items.append(checked)
            cost += len(checked.draft.entries.body) // CHARACTERS_PER_COST
        else:
            batch.rejected.append(checked)
        if (cost := cost + 1) >= BATCH_COST:
            yield batch
            batch, cost = Batch(share=batch.share), 0
    yield batch


def _checked(row: Row, caller: Caller) -> Item | Rejected:
    try:
        stated = arguments.parse(Remember, row.arguments)
        draft = writing.draft(stated, caller)
    except MemwellError as error:
        return Rejected(row.line, str(error))
    if not draft.fields.key:
        draft.given = {}  # only a revision needs it, and it would double what is sent
    is_path = stated.project and stated.project.startswith("/")
    return Item(
        row.line, row.identity, stated.project, _place(stated.project) if is_path else None, draft
    )


@lru_cache(maxsize=256)
def _place(folder: str) -> Place | None:
    return msgspec.convert(place.describe(folder) if "\0" not in folder else None, Place | None)


def main(path: str, author: str) -> None:
    try:
        for batch in batches(Path(path), Caller(author)):
            child.emit(batch)
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}."
        raise MemwellError("invalid_argument", message, "Check the path.", "path") from None


if __name__ == "__main__":
    child.serve(main)
