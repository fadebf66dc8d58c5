"""A mapped table's rows, in Memwell's terms."""

import math
from collections.abc import Iterator
from datetime import UTC
from typing import Any

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.records import CAPSULE, KINDS
from memwell_daemon.store.database import Db, Value
from memwell_daemon.store.foreign.mapping import Mapping, Table, quoted
from memwell_daemon.text.times import from_ms, parse_time, to_ms

ARCHIVED = "archived"  # as a kind, where no column says so
HIGHEST_IMPORTANCE = 5

_FALSE = (None, 0, "", "0", "false", "False", "FALSE", "no", "f")
_USUAL_KINDS = {kind: kind for kind in (*KINDS, CAPSULE)} | {
    "user_preference": "preference",
    "preferences": "preference",
    "secret": "credential",
    "task": "todo",
    "message": "turn",
    "偏好": "preference",
    "决定": "decision",
    "决策": "decision",
    "架构": "architecture",
    "意图": "intent",
}


class Row(msgspec.Struct):
    mapping: Table
    key: Value  # its id, as the table holds it
    values: dict[str, Any]  # by field

    @property
    def id(self) -> str:
        return self.key.hex() if isinstance(self.key, bytes) else str(self.key)

    @property
    def is_archived(self) -> bool:
        return self.flag("archived") or self.text("kind").lower() == ARCHIVED

    @property
    def kind(self) -> str | None:
        """None where Memwell has none like it."""
        own, kinds = self.text("kind"), getattr(self.mapping, "kinds", {})
        return kinds.get(own) or _USUAL_KINDS.get(own.lower())

    @property
    def importance(self) -> int | None:
        """From 1 to 5; None where it is not on the table's scale."""
        highest = self.mapping.importance_max if isinstance(self.mapping, Mapping) else None
        try:
            share = float(self.values.get("importance", "")) / (highest or math.nan)
        except (TypeError, ValueError):
            return None
        return max(math.ceil(round(share * HIGHEST_IMPORTANCE, 6)), 1) if 0 <= share <= 1 else None

    @property
    def tags(self) -> list[str]:
        listed = (tag.strip(" \"'#") for tag in self.text("tags").strip("[]{}").split(","))
        try:
            return msgspec.json.decode(self.text("tags"), type=list[str])
        except msgspec.DecodeError:
            return list(filter(None, listed))

    def text(self, field: str) -> str:
        value = self.values.get(field)
        return "" if value is None else str(value).strip()

    def flag(self, field: str) -> bool:
        return self.values.get(field) not in _FALSE

    def time(self, field: str) -> int | None:
        return _time(self.text(field)) if self.flag(field) else None

    def time_like_its_own(self, ms: int) -> Value:
        """In the form in which its `created_at` is written."""
        if (own := self.text("created_at")).replace(".", "").isdigit():
            number = ms if float(own) > 1e11 else ms // 1000
            return str(number) if isinstance(self.values["created_at"], str) else number
        form = "%Y-%m-%d %H:%M:%S" if " " in own else "%Y-%m-%dT%H:%M:%SZ"
        return from_ms(ms, UTC).strftime(form)


def select(db: Db, table: Table, key: Value = None) -> Iterator[Row]:
    """Every row but the deleted, or those with one id."""
    columns = table.columns
    # Text is read as bytes, since some programs store what is not valid UTF-8.
    is_utf8 = db.pragma("encoding") == "UTF-8"
    value = "iif(typeof({0}) = 'text', CAST({0} AS BLOB), {0})" if is_utf8 else "{0}"
    listed = ", ".join(value.format(quoted(name)) for name in columns.values())
    query = f"SELECT {quoted(table.id)}, {listed} FROM {quoted(table.table)}"
    where = ("", ()) if key is None else (f" WHERE {quoted(table.id)} = ?", (key,))
    for own, *values in db.execute(query + where[0], where[1]):
        decoded = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in values)
        if not (row := Row(table, own, dict(zip(columns, decoded, strict=True)))).flag("deleted"):
            yield row


def has_several_users(db: Db, mapping: Mapping) -> bool:
    """With one user, the column keeps nothing from anybody."""
    if not mapping.user:
        return False
    query = (
        f"SELECT count(DISTINCT nullif({quoted(mapping.user)}, '')) FROM {quoted(mapping.table)}"
    )
    return bool(db.execute(query).get > 1)


def _time(text: str) -> int | None:
    """Without a zone it is UTC, as SQLite writes times. A bare day is a local one."""
    if not text[:1].isalnum():
        return None  # "+30d" would be another time at each reading
    try:
        moment = parse_time("time", text)
    except MemwellError:
        return None
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC) if ":" in text else moment.astimezone()
    return to_ms(moment)
