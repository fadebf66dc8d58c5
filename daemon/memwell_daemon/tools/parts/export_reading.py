"""Reads an export into batches of checked records. This runs as a child process."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.backup import checking
from memwell_daemon.backup.checking import Checked
from memwell_daemon.backup.export_lines import Header
from memwell_daemon.importers.parsing.lines import numbered_lines
from memwell_daemon.importers.rows import Rejected
from memwell_daemon.runtime import child

BATCH_RECORDS = 200
BATCH_BYTES = 1 << 20


class Batch(msgspec.Struct):
    header: Header | None = None
    records: list[Checked] = []
    rejected: list[Rejected] = []
    share: float = 0.0


def batches(path: Path) -> Iterator[Batch]:
    def progress(read: float) -> None:
        batch.share = read

    batch, size, count, stated, number = Batch(), 0, 0, None, 1
    lines = numbered_lines(path, progress)
    batch.header = checking.header(next(lines, (0, None))[1])
    for number, text in lines:
        if (end := checking.stated_count(text)) is not None:
            stated = end
            continue
        count, size = count + 1, size + len(text or b"")
        try:
            batch.records.append(checking.record(number, text))
        except MemwellError as error:
            batch.rejected.append(Rejected(number, str(error)))
        if count % BATCH_RECORDS == 0 or size > BATCH_BYTES:
            yield batch
            batch, size = Batch(share=batch.share), 0
    if stated is None or stated > count:
        missing = "its last line" if stated is None else f"{stated - count} of its records"
        message = f"The export lacks {missing}. Copy it again, and import it for the rest."
        batch.rejected.append(Rejected(number, message))
    yield batch


def main(path: str) -> None:
    for batch in batches(Path(path)):
        child.emit(batch)


if __name__ == "__main__":
    child.serve(main)
