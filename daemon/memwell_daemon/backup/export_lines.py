"""An export's lines: a header, the records of `changes` in the order of their clocks, an end.

This is a promised format. A field or an action may be added where a reader that lacks it does no
harm. Anything else takes a new `VERSION`.
"""

from datetime import datetime
from typing import Annotated, Any

import msgspec

from memwell_daemon.backup.records import Record
from memwell_daemon.core.records import ID
from memwell_daemon.store.changes import COUNTER_BITS
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import iso, to_ms

VERSION = 1
Id = Annotated[str, msgspec.Meta(pattern=rf"^({ID.pattern}|global)\Z")]
Name = Annotated[str, msgspec.Meta(max_length=256)]


class Versioned(msgspec.Struct):
    memwell_export: int  # the version of this format


class Header(Versioned, omit_defaults=True):
    written_by: str = ""
    exported_at: str = ""
    project: str | None = None
    remotes: dict[str, list[str]] = {}  # by project id


class End(msgspec.Struct):
    records: int


class Line(msgspec.Struct, omit_defaults=True, kw_only=True):
    """A record as it is written. Its clock is in two parts: JSON tools round large numbers."""

    id: Id
    subject: Id
    action: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    tick: Annotated[int, msgspec.Meta(ge=0, lt=1 << COUNTER_BITS)] = 0
    author: Name
    store: Name
    parents: list[Id] = []
    data: dict[str, Any] | None = None

    def as_record(self) -> Record:
        clock, data = to_ms(self.at) << COUNTER_BITS | self.tick, self.data and as_json(self.data)
        said = self.id, self.subject, self.action, " ".join(self.parents), self.author, self.store
        return Record(*said, clock, data or None)


def as_line(record: Record) -> bytes:
    line = {
        "id": record.id,
        "subject": record.subject,
        "action": record.action,
        "at": iso(record.recorded_at),
        "tick": record.clock % (1 << COUNTER_BITS),
        "author": record.author,
        "store": record.store,
        "parents": record.parents.split(),
        "data": record.data and msgspec.Raw(record.data),
    }
    return msgspec.json.encode(line) + b"\n"
