"""The rows of `changes`, as they pass between stores."""

from typing import Any

import msgspec

from memwell_daemon.core.records import MEMWELL, derived_id
from memwell_daemon.store.changes import COUNTER_BITS
from memwell_daemon.store.database import Db, Value
from memwell_daemon.text.content import as_json

EVERY_STORE = ""  # where a record comes from that each store works out alike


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
    return Record(id, subject, action, parents, MEMWELL, EVERY_STORE, clock, data and as_json(data))


def last(db: Db, subject: str) -> Record:
    return select(db, "subject = ? ORDER BY seq DESC LIMIT 1", subject)[0]
