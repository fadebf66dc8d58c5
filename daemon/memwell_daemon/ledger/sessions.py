"""Sessions, their checkpoints and standing instructions, from their records."""

import msgspec

from memwell_daemon.ledger import events, projects
from memwell_daemon.store import changes
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import DAY_MS

JUST_NOW_MS = 1000


def derive_session(db: Db, records: list[Record]) -> None:
    db.execute("DELETE FROM checkpoints WHERE session = ?", (records[0].subject,))
    for record in records:
        if record.action == "checkpoint":
            _add_checkpoint(db, record, events.decode(record))
    _save_session(db, records[0].subject)


def extend_session(db: Db, record: Record, event: object) -> None:
    if isinstance(event, events.Checkpoint):
        _add_checkpoint(db, record, event)
    else:
        _save_session(db, record.subject)


def _save_session(db: Db, id: str) -> None:
    """The last word on a session stands, since only one agent at a time has it."""
    where = "subject = ? AND action = 'session' ORDER BY clock DESC, store DESC LIMIT 1"
    [last] = changes.select(db, where, id)
    row = id, projects.home(db, last.project), *msgspec.structs.astuple(events.decode(last))[1:]
    db.execute(f"INSERT OR REPLACE INTO sessions VALUES (?{', ?' * (len(row) - 1)})", row)


def _add_checkpoint(db: Db, record: Record, checkpoint: events.Checkpoint) -> None:
    saved_at = min(checkpoint.saved_at, record.recorded_at)
    age_ms = record.recorded_at - saved_at  # one from a transcript tells of an earlier moment
    # While the logical clock is ahead it stands still, so any age would put this before them all.
    is_ahead = record.logical_ms - record.recorded_at > age_ms
    is_current = age_ms <= (DAY_MS if is_ahead else JUST_NOW_MS)
    ordered_at = record.logical_ms - (0 if is_current else age_ms)
    where = record.seq, record.subject, projects.home(db, record.project), checkpoint.branch
    is_blank = checkpoint.progress == events.Progress()
    db.execute(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*where, saved_at, is_blank, ordered_at, record.clock),
    )


def derive_instruction(db: Db, records: list[Record]) -> None:
    first = records[0]
    row = first.subject, projects.home(db, first.project), events.decode(first).text
    db.execute("INSERT OR REPLACE INTO instructions VALUES (?, ?, ?)", row)
