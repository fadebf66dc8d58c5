"""A mapped table, as the notes that the planners take."""

import re
from collections import Counter
from collections.abc import Iterable

from memwell_daemon.core.records import CAPSULE, digest
from memwell_daemon.patrol.corpus import BATCH_TAG, ORDINARY, Note
from memwell_daemon.patrol.planners import summary
from memwell_daemon.patrol.planners.backlog import Turn
from memwell_daemon.patrol.planners.expiry import STATED_END
from memwell_daemon.store import foreign
from memwell_daemon.store.database import Db
from memwell_daemon.store.foreign import Mapping, Row
from memwell_daemon.text import kinds

_BATCH = re.compile(rf"{BATCH_TAG}([a-z2-7]{{13}})")
_CHANGED_BY_USE = ("updated_at", "used_at")
_TIMES = ("created_at", *_CHANGED_BY_USE, "expires_at")


def by_id(found: list[Row]) -> dict[str, Row]:
    """Indexes rows by id, leaving out those that a statement could not single out."""
    counts = Counter(row.id for row in found)
    return {row.id: row for row in found if row.key is not None and counts[row.id] == 1}


def active(found: Iterable[Row]) -> list[Note]:
    """Makes notes of the rows that have text and are not archived."""
    return [note_of(row) for row in found if not row.is_archived and row.text("content")]


def note_of(row: Row) -> Note:
    text = row.text("content")
    owners = [f"{field} {row.text(field)}" for field in ("group", "user") if row.text(field)]
    batch = _BATCH.search(f"{row.text('tags')} {text}")
    return Note(
        id=row.id,
        text=text,
        version=f"{state(row)} {row.text('used_at')} {row.text('updated_at')}",
        scope=", ".join(owners) or row.mapping.table,
        kind=row.kind or _inferred_kind(text),
        importance=row.importance or ORDINARY,
        written_at=row.time("created_at"),
        changed_at=_changed_at(row),
        seen_at=row.time("used_at"),
        uses=int(row.flag("used_at")),
        expires_at=row.time("expires_at"),
        tags=[tag for tag in row.tags if not tag.startswith(BATCH_TAG)],
        is_pinned=row.flag("pinned"),
        is_held=bool(_faults(row)),  # what cannot be read might have said to keep it
        is_prose=not text.startswith(('{"', "[{", '["')),
        batch=batch[1] if batch else None,
    )


def state(row: Row) -> str:
    """Returns a value that differs once the row has changed, other than by being used."""
    lasting = [value for field, value in row.values.items() if field not in _CHANGED_BY_USE]
    return digest(repr(lasting).encode(errors="replace")).hex()


def evidence(found: list[Row], sound: dict[str, Row], table: str) -> dict[str, list[str]]:
    """Lists the ids of faulty rows, by the code of their finding."""
    known: dict[str, list[str]] = {"empty": [] if found else [table]}
    for row in found:
        for code in _faults(row) if row.id in sound else ["bad_id"]:
            known.setdefault(code, []).append(row.id)
    return known


def turns(db: Db, mapping: Mapping) -> list[Turn]:
    """Returns the turns of every table of messages, the oldest first."""
    found = [
        Turn(
            f"{table.table}:{row.id}",
            row.text("speaker") or table.table,
            row.text("content"),
            row.time("created_at"),
        )
        for table in mapping.messages
        for row in foreign.select(db, table)
    ]
    return sorted(found, key=lambda turn: turn.at or 0)


def _inferred_kind(text: str) -> str:
    """So that a decision is left alone, whatever the table calls it."""
    if summary.is_written_here(text):
        return CAPSULE
    if STATED_END.search(text):
        return "intent"
    kind = kinds.infer_kind(text)
    return "todo" if kind == "intent" else kind  # a guess is no ground for expiring it


def _changed_at(row: Row) -> int | None:
    updated_at = row.time("updated_at")
    return None if updated_at == row.time("created_at") else updated_at


def _faults(row: Row) -> list[str]:
    is_bad = {
        "bad_importance": bool(row.text("importance")) and row.importance is None,
        "bad_time": any(row.flag(field) and row.time(field) is None for field in _TIMES),
    }
    return [code for code, holds in is_bad.items() if holds]
