"""An export's lines: a header, the records of `changes` in the order of their clocks, an end."""

from datetime import datetime
from typing import Annotated, Any

import msgspec

from memwell_daemon.core.content import as_json
from memwell_daemon.core.records import ID, derived_id
from memwell_daemon.core.times import iso, to_ms
from memwell_daemon.store.changes import COUNTER_BITS
from memwell_daemon.store.database import Db, Value

VERSION = 1
AUTHOR = "memwell"
EVERY_STORE = ""  # where a record comes from that each store works out alike

Id = Annotated[str, msgspec.Meta(pattern=rf"^({ID.pattern}|global)\Z")]
Name = Annotated[str, msgspec.Meta(max_length=256)]


class Header(msgspec.Struct, omit_defaults=True):
    memwell_export: int  # the version of this format
    written_by: str = ""
    exported_at: str = ""
    project: str | None = None
    remotes: dict[str, list[str]] = {}  # by project id


class End(msgspec.Struct):
    records: int


class Record(msgspec.Struct, array_like=True):
    """A row of `changes`."""

    id: str
    subject: str
    action: str
    parents: str
    author: str
    store: str
    clock: int
    data: str | None

    @property
    def order(self) -> tuple[int, str, str]:
        return self.clock, self.store, self.id

    @property
    def recorded_at(self) -> int:
        return self.clock >> COUNTER_BITS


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


def select(db: Db, where: str, *parameters: Value) -> list[Record]:
    query = f"SELECT {', '.join(Record.__struct_fields__)} FROM changes WHERE {where}"
    return [Record(*row) for row in db.execute(query, parameters)]


def insert(db: Db, record: Record) -> int:
    """Returns its seq. What this store writes next is later than it."""
    db.execute(
        f"""UPDATE OR FAIL store SET clock = max(clock, ?);
        INSERT OR FAIL INTO changes ({", ".join(Record.__struct_fields__)})
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (record.clock, *msgspec.structs.astuple(record)),
    )
    return db.last_insert_rowid()


def consequence(subject: str, action: str, causes: list[Record], data: Any = None) -> Record:
    """A record that follows from others, and so is the same in each store that holds them."""
    id = derived_id(action, subject, *(cause.id for cause in causes))
    parents = " ".join(cause.id for cause in causes if cause.subject == subject)
    clock = max(cause.clock for cause in causes) + 1
    return Record(id, subject, action, parents, AUTHOR, EVERY_STORE, clock, data and as_json(data))
