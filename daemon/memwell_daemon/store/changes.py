"""The append-only log of changes to shared data, from which every derived table can be rebuilt."""

from typing import Any, Literal, NamedTuple

from memwell_daemon.core.records import new_id
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms

Action = Literal[
    "revise",
    "archive",
    "restore",
    "supersede",
    "erase",
    "project",
    "link",
    "unlink",
    "fact",
    "end_fact",
    "merge",
    "unmerge",
    "feedback",
    "session",
    "checkpoint",
    "instruction",
]

COUNTER_BITS = 16


class Change(NamedTuple):
    """What a row of `changes` says beside its action and its data."""

    seq: int
    subject: str
    author: str
    clock: int

    @property
    def recorded_at(self) -> int:
        return self.clock >> COUNTER_BITS


def append(
    db: Db, subject: str, action: Action, author: str, data: Any = None, id: str | None = None
) -> Change:
    store, clock, parent = db.execute(
        "SELECT id, clock, (SELECT id FROM changes WHERE subject = ? ORDER BY seq DESC) FROM store",
        (subject,),
    ).get
    clock = max(now_ms() << COUNTER_BITS, clock + 1)  # never goes back, though the wall clock may
    db.execute(
        """UPDATE OR FAIL store SET clock = ?;
        INSERT OR FAIL INTO changes (id, subject, action, parents, author, store, clock, data)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            clock,
            *(id or new_id(), subject, action, parent or "", author, store, clock),
            None if data is None else as_json(data),
        ),
    )
    return Change(db.last_insert_rowid(), subject, author, clock)


def latest_ms(db: Db) -> int:
    """When the last change is dated. That is after now, if the wall clock has gone back."""
    return int(db.execute("SELECT clock FROM store").get) >> COUNTER_BITS


def erase(db: Db, subject: str, author: str) -> None:
    """Destroys a subject's history, and leaves a tombstone that says nothing about it."""
    db.execute("DELETE FROM changes WHERE subject = ?", (subject,))
    append(db, subject, "erase", author)


def knows(db: Db, id: str) -> bool:
    """Whether a change, or the subject of one, has this id. An erased subject still does."""
    query = "SELECT 1 FROM changes WHERE id = ?1 OR subject = ?1 LIMIT 1"
    return db.execute(query, (id,)).get is not None


def last_action(db: Db, subject: str) -> Action | None:
    query = "SELECT action FROM changes WHERE subject = ? ORDER BY seq DESC LIMIT 1"
    action: Action | None = db.execute(query, (subject,)).get
    return action


def last_seq(db: Db) -> int:
    seq: int = db.execute("SELECT coalesce(max(seq), 0) FROM changes").get
    return seq


def subjects_since(db: Db, seq: int) -> list[str]:
    return [
        subject for (subject,) in db.execute("SELECT subject FROM changes WHERE seq > ?", (seq,))
    ]
