"""An export's lines: a header, the records, and an end. Reading them runs as a child process.

This is a promised format. A field or an action may be added where a reader that lacks it does no
harm. Anything else takes a new `VERSION`.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.records import ID, MAX_BYTES, Fields
from memwell_daemon.importers.readers.lines import numbered_lines
from memwell_daemon.importers.rows import Rejected
from memwell_daemon.index import entries
from memwell_daemon.index.entries import Entries
from memwell_daemon.ledger.checks import FAR_FUTURE_MS
from memwell_daemon.runtime import child
from memwell_daemon.store.changes import COUNTER_BITS, Record
from memwell_daemon.text.content import as_json
from memwell_daemon.text.redaction import redact_json
from memwell_daemon.text.times import DAY_MS, iso, now_ms, to_ms

VERSION = 2
BATCH_RECORDS = 200
BATCH_BYTES = 1 << 20

_CLOCKS_MS = range(1 << 63 - COUNTER_BITS - 1)  # with room to count on
_AGAIN = "Export the file again."

Id = Annotated[str, msgspec.Meta(pattern=rf"^({ID.pattern}|global)\Z")]
Name = Annotated[str, msgspec.Meta(max_length=256)]


class Versioned(msgspec.Struct):
    memwell_export: int  # the version of this format


class Header(Versioned, omit_defaults=True):
    written_by: str = ""
    exported_at: str = ""
    project: str | None = None
    remotes: dict[str, list[str]] = {}  # by project id
    shared_by: Name | None = None  # set in a shareable export, whose records are this person's
    projects: dict[Id, Name] = {}  # of a shareable export: each one's name, by its id


class End(msgspec.Struct):
    records: int


class Line(msgspec.Struct, kw_only=True):
    """A record as it is written. Its clock is in parts, since JSON tools round large numbers."""

    id: Id
    subject: Id
    action: Name
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    lead: int = 0  # the milliseconds by which the logical clock was ahead of `at`
    tick: Annotated[int, msgspec.Meta(ge=0, lt=1 << COUNTER_BITS)] = 0
    author: Name
    store: Name
    project: Name = ""
    person: Name = ""
    parents: list[Id] = []
    data: dict[str, Any] | None = None


class Read(msgspec.Struct, array_like=True):
    line: int
    record: Record
    entries: Entries | None  # of a new memory, worked out here to spare the daemon
    was_redacted: bool


class Batch(msgspec.Struct):
    header: Header | None = None
    records: list[Read] = []
    rejected: list[Rejected] = []
    share: float = 0.0


def as_line(record: Record) -> bytes:
    lead = record.logical_ms - record.recorded_at
    line = {
        "id": record.id,
        "subject": record.subject,
        "action": record.action,
        "at": iso(record.recorded_at),
        **({"lead": lead} if lead else {}),
        "tick": record.clock % (1 << COUNTER_BITS),
        "author": record.author,
        "store": record.store,
        "project": record.project,
        "person": record.person,
        "parents": record.parents.split(),
        "data": record.data and msgspec.Raw(record.data),
    }
    return msgspec.json.encode(line) + b"\n"


def read(number: int, text: bytes | None, version: int = VERSION) -> Read:
    """Reads one record, and leaves out any secret that an edit of the file has put in.

    Raises: MemwellError, for a line that is no record at all.
    """
    try:
        line = msgspec.json.decode(text or b"", type=Line)
        at, was_redacted = to_ms(line.at), _redact(line.data or {})
        if line.lead < 0 or at not in _CLOCKS_MS or at + line.lead not in _CLOCKS_MS:
            raise ValueError("its time is out of range")
        data = as_json(line.data) if line.data else None
    except (ValueError, RecursionError) as error:
        raise MemwellError("invalid_argument", f"This is no record: {error}.", _AGAIN) from None
    clock = (at + line.lead) << COUNTER_BITS | line.tick
    if version == 1 and DAY_MS < at - now_ms() < FAR_FUTURE_MS:
        at = now_ms()  # format 1 has only the logical clock, which a wrong one could drag ahead
    said = line.id, line.subject, line.action, " ".join(line.parents), line.author, line.store
    record = Record(*said, clock, at, line.project, line.person, data)
    derived = None
    if line.action == "revise" and not line.parents and len(data or "") <= MAX_BYTES:
        with suppress(ValueError, OverflowError, RecursionError):  # the ledger will say why
            fields = msgspec.convert(line.data, Fields)
            derived = entries.derive(fields, fields.observed(at))
    return Read(number, record, derived, was_redacted)


def batches(path: Path) -> Iterator[Batch]:
    """Reads an export. The first batch has its header."""

    def progress(share: float) -> None:
        batch.share = share

    batch, size, count, stated, number = Batch(), 0, 0, None, 1
    lines = numbered_lines(path, progress)
    batch.header = header = _header(next(lines, (0, None))[1])
    for number, text in lines:
        if (end := _stated_count(text)) is not None:
            stated = end
            continue
        count, size = count + 1, size + len(text or b"")
        try:
            batch.records.append(read(number, text, header.memwell_export))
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


def _header(text: bytes | None) -> Header:
    """The version is read by itself first, since a later one may change the rest."""
    try:
        version = msgspec.json.decode(text or b"", type=Versioned).memwell_export
        if version <= VERSION:
            return msgspec.json.decode(text or b"", type=Header)
    except (ValueError, RecursionError):
        raise invalid("path", "does not begin with an export's header", _AGAIN) from None
    message = f"The export has format {version}, which is newer than this Memwell."
    raise MemwellError("newer_format", message, "Upgrade Memwell; nothing was imported.")


def _stated_count(text: bytes | None) -> int | None:
    """The number of records that an export's last line gives. None for any other line."""
    if text and b'"records"' in text:
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(text, type=End).records
    return None


def _redact(data: dict[str, Any]) -> bool:
    was_redacted = False
    for name, value in data.items():
        clean, secrets = redact_json(value)
        if secrets:
            data[name], was_redacted = clean, True
    return was_redacted


def main(path: str) -> None:
    for batch in batches(Path(path)):
        child.emit(batch)


if __name__ == "__main__":
    child.serve(main)
