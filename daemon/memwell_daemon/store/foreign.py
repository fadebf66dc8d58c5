"""Reads other programs' SQLite databases, through a mapping of their columns.

The other program may be running.
"""

import math
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import apsw
import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.records import CAPSULE, KINDS
from memwell_daemon.store.database import Db, Value
from memwell_daemon.store.migrations import APPLICATION_ID
from memwell_daemon.store.snapshots import BUSY_TIMEOUT_MS
from memwell_daemon.text.content import as_json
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


TABLES = ("memories", "memory", "long_term_memory", "memory_records", "knowledge", "notes")
ALIASES = {  # the first that a table has is taken
    "id": "id memory_id pk uuid",
    "content": "content text body memory summary value message",
    "kind": "memory_type type kind category label",
    "importance": "importance weight score priority rank",
    "created_at": "created_at created created_time timestamp time ts createdat",
    "updated_at": "updated_at updated modified_at updatedat",
    "used_at": "last_used_at last_accessed_at last_accessed accessed_at",
    "expires_at": "expires_at expiry valid_until expiresat",
    "pinned": "pinned is_pinned",
    "archived": "archived is_archived archived_at",
    "deleted": "deleted is_deleted deleted_at",
    "tags": "tags",
    "group": "group_id group chat_id room_id channel_id project",
    "user": "user_id user uid owner",
    "speaker": "speaker role sender author user_id",
}
MEMPATROL_KINDS = {
    "contract": "decision",
    "user_preference": "preference",
    "profile": "preference",
    "episodic": "note",
    "auto_patrol": "pattern",
    "learning_gap": "problem",
}
SCALES = (1, 5, 10, 100)

_SAFE_NAME = re.compile(r"(?!sqlite_)[^\W\d]\w{0,63}", re.I)

_MODE_AT, _WAL_MODE = 18, b"\2"  # in the file's header


class Table(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    table: str
    id: str
    content: str
    created_at: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        """Returns the mapped columns, by field."""
        return {
            field: name for field in ALIASES if (name := getattr(self, field, None)) is not None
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
        """Returns the row's kind, or None where Memwell has none like it."""
        own, kinds = self.text("kind"), getattr(self.mapping, "kinds", {})
        return kinds.get(own) or _USUAL_KINDS.get(own.lower())

    @property
    def importance(self) -> int | None:
        """Returns the importance from 1 to 5, or None where it is not on the table's scale."""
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
        """Writes a time in the form of the row's own `created_at`."""
        if (own := self.text("created_at")).replace(".", "").isdigit():
            number = ms if float(own) > 1e11 else ms // 1000
            return str(number) if isinstance(self.values["created_at"], str) else number
        form = "%Y-%m-%d %H:%M:%S" if " " in own else "%Y-%m-%dT%H:%M:%SZ"
        return from_ms(ms, UTC).strftime(form)


class Messages(Table, kw_only=True):
    speaker: str | None = None


class Mapping(Table, kw_only=True):
    kind: str | None = None
    importance: str | None = None
    updated_at: str | None = None
    used_at: str | None = None
    expires_at: str | None = None
    pinned: str | None = None
    archived: str | None = None
    deleted: str | None = None
    tags: str | None = None
    group: str | None = None
    user: str | None = None
    importance_max: Annotated[float, msgspec.Meta(gt=0)] | None = None
    kinds: dict[str, str] = {}  # the table's, and Memwell's for each
    messages: list[Messages] = []


def select(db: Db, table: Table, key: Value = None) -> Iterator[Row]:
    """Yields every row but the deleted, or those with one id."""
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
    """Tells whether the rows belong to several users.

    With one user, the column keeps nothing from anybody.
    """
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


T = TypeVar("T", bound=Table)


def resolve(db: Db, given: Any = None) -> Mapping:
    """Checks the mapping that is `given` as JSON, or works one out if that is None."""
    if db.pragma("application_id") == APPLICATION_ID:
        hint = "Use it through its home, without --db; or `memctl restore` it."
        raise invalid("path", "is a Memwell database", hint)
    mapping = _guess(db) if given is None else _parse(given)
    for table in (mapping, *mapping.messages):
        _check(db, table)
    if mapping.importance and not mapping.importance_max:
        mapping.importance_max = _scale(db, mapping)
    return mapping


def quoted(name: str) -> str:
    """Quotes a table's or a column's name, and refuses one that is unsafe."""
    if not _SAFE_NAME.fullmatch(name):
        hint = "A name has only letters, digits and _. For any other, map a view."
        raise invalid("schema", f"has the unsafe name {name[:80]!r}", hint)
    return f"[{name}]"  # in double quotes, an unknown name would pass for text


def _parse(given: Any) -> Mapping:
    try:
        return msgspec.convert(given, Mapping)
    except msgspec.ValidationError as error:
        hint = f"Its fields are: {', '.join(Mapping.__struct_fields__)}."
        raise invalid("schema", f"is not a mapping ({error})", hint) from None


def _check(db: Db, table: Table) -> None:
    for name in (table.table, *table.columns.values()):
        quoted(name)
    if not (present := columns(db, table.table)):
        problem = f"names the table {table.table}, which is not there"
        raise invalid("schema", problem, f"The tables are: {', '.join(_tables(db)) or 'none'}.")
    for name in table.columns.values():
        if name.lower() not in (*map(str.lower, present), "rowid"):
            problem = f"names the column {name}, which {table.table} lacks"
            raise invalid("schema", problem, f"It has: {', '.join(present)}.")


def _guess(db: Db) -> Mapping:
    tables = _tables(db)
    exact = [table for name in TABLES for table in tables if table.lower() == name]
    partial = [table for name in TABLES for table in tables if name in table.lower()]
    for table in (*exact, *partial):
        if mapping := _complete(Mapping, _matched(db, table, Mapping)):
            if mapping.kind == "memory_type" and _has_mempatrols_kinds(db, mapping):
                mapping.kinds, mapping.importance_max = dict(MEMPATROL_KINDS), 10
            talk = [t for t in tables if t != table and re.search("message|^turns$", t, re.I)]
            found = (_complete(Messages, _matched(db, name, Messages)) for name in talk)
            mapping.messages = [messages for messages in found if messages]
            return mapping
    hint = "It has no table with text in it."
    if suggestion := _suggest(db, tables):
        hint = f"Check this, save it, and pass it with --schema: {as_json(suggestion)}"
    raise MemwellError("unmappable", "No table of memories was recognised.", hint, "schema")


def _tables(db: Db) -> list[str]:
    query = "SELECT name FROM pragma_table_list WHERE type = 'table' AND schema = 'main' ORDER BY 1"
    return [name for (name,) in db.execute(query) if _SAFE_NAME.fullmatch(name)]


def _matched(db: Db, table: str, struct: type[Table]) -> dict[str, str]:
    present = {name.lower(): name for name in columns(db, table)}
    matched = {"table": table}
    for field in struct.__struct_fields__:
        if names := [present[a] for a in ALIASES.get(field, "").split() if a in present]:
            matched[field] = names[0]
    keys = list(db.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (table,)))
    if len(keys) == 1 and _SAFE_NAME.fullmatch(keys[0][0]):
        matched.setdefault("id", keys[0][0])
    return matched


def _complete(struct: type[T], matched: dict[str, str]) -> T | None:
    return msgspec.convert(matched, struct) if {"id", "content"} <= matched.keys() else None


def _suggest(db: Db, tables: list[str]) -> dict[str, str] | None:
    """The column with the most text in its first rows."""
    sizes = [
        (db.execute(query).get, table, column)
        for table in tables
        for column in filter(_SAFE_NAME.fullmatch, columns(db, table))
        for query in [
            f"""SELECT total(iif(typeof(v) = 'text', length(v), 0))
            FROM (SELECT {quoted(column)} v FROM {quoted(table)} LIMIT 200)"""
        ]
    ]
    size, table, column = max(sizes, default=(0, "", ""))
    matched = {"table": table, "id": "rowid"} | _matched(db, table, Mapping) if size else None
    return matched and matched | {"content": column}


def _has_mempatrols_kinds(db: Db, mapping: Mapping) -> bool:
    query = f"SELECT 1 FROM {quoted(mapping.table)} WHERE memory_type IN {tuple(MEMPATROL_KINDS)}"
    return db.execute(f"{query} LIMIT 1").get is not None


def _scale(db: Db, mapping: Mapping) -> float:
    column = quoted(mapping.importance or "")
    query = f"""SELECT max({column}), max({column} != round({column})) FROM {quoted(mapping.table)}
        WHERE typeof({column}) IN ('integer', 'real')"""
    highest, has_fractions = db.execute(query).get
    usual = SCALES if has_fractions else SCALES[1:]
    return float(next((scale for scale in usual if (highest or 0) <= scale), highest))


@contextmanager
def reading(path: Path) -> Iterator[apsw.Connection]:
    """Opens the database for one consistent reading, which leaves no file beside it."""
    with _explaining(path, "read"):
        with path.open("rb") as file:
            uses_a_log = file.read(_MODE_AT + 1)[_MODE_AT:] == _WAL_MODE
        # SQLite would make a log even to read. Where there is none, no program has it open.
        is_closed = uses_a_log and not Path(f"{path.resolve()}-wal").exists()
        with closing(_open(path, "immutable=1" if is_closed else "mode=ro")) as db:
            db.execute("BEGIN")
            yield db


@contextmanager
def writing(path: Path) -> Iterator[apsw.Connection]:
    """Opens another program's database to change it."""
    with _explaining(path, "changed"), closing(_open(path, "mode=rw")) as db:
        yield db


def columns(db: apsw.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def _open(path: Path, option: str) -> apsw.Connection:
    access = apsw.SQLITE_OPEN_READWRITE if option == "mode=rw" else apsw.SQLITE_OPEN_READONLY
    db = apsw.Connection(f"file:{quote(bytes(path))}?{option}", access | apsw.SQLITE_OPEN_URI)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
    db.pragma("trusted_schema", option == "mode=rw")  # a write has to fire its program's triggers
    return db


@contextmanager
def _explaining(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        message = f"{error.filename or path} cannot be {verb}: {error.strerror}."
        raise MemwellError("invalid_argument", message, "Check the path.", "path") from None
    except apsw.Error as error:
        message = f"{path.name} cannot be {verb} as a database: {error}."
        hint = "Stop the program that it belongs to, or copy it again."
        raise MemwellError("invalid_argument", message, hint, "path") from None
