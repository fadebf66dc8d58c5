"""Carries a plan out in another program's table, and undoes it. No row's text is ever changed."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import apsw
import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.records import CAPSULE
from memwell_daemon.patrol import journal
from memwell_daemon.patrol.actions import Action
from memwell_daemon.patrol.corpus import UNIMPORTANT
from memwell_daemon.patrol.foreign import notes
from memwell_daemon.patrol.journal import Entry
from memwell_daemon.patrol.planners import summary
from memwell_daemon.patrol.reports import CHANGED, CHANGED_SINCE_RUN, Tally
from memwell_daemon.store import foreign
from memwell_daemon.store.database import Db, Value
from memwell_daemon.store.foreign import Mapping, Row, quoted
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms

AUTHOR = "memctl"
PER_COMMIT = 100

_REFUSALS = (apsw.ConstraintError, apsw.SQLError, apsw.MismatchError, MemwellError)


class Changer:
    """`log` is the journal's database, and `known` the table's rows as they were planned on."""

    def __init__(self, db: Db, log: Db, mapping: Mapping, known: dict[str, Row]) -> None:
        self._db = db
        self._log = log
        self._mapping = mapping
        self._known = known
        self._table, self._id = quoted(mapping.table), quoted(mapping.id)

    def apply(self, actions: Sequence[Action], run: str) -> Tally:
        tally = Tally()
        for start in range(0, len(actions), PER_COMMIT):
            # The journal commits first: an entry without its change is harmless.
            with self._locked(), self._log:
                for action in actions[start : start + PER_COMMIT]:
                    if done := self._attempt(action.ids, tally, self._apply, action):
                        journal.record(self._log, run, AUTHOR, done)
                        tally.done += 1
        return tally

    def undo(self, run: str) -> Tally:
        tally, groups = Tally(), journal.to_undo(self._log, run)
        for start in range(0, len(groups), PER_COMMIT):
            with self._log, self._locked():
                for group in groups[start : start + PER_COMMIT]:
                    ids = [entry.subject for entry in group]
                    if undone := self._attempt(ids, tally, self._undo, group):
                        journal.mark_undone(self._log, undone)
                        tally.done += len(undone)
                        for id in sorted(set(ids) - {entry.subject for entry in undone}):
                            tally.skip([id], CHANGED_SINCE_RUN)
        return tally

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        yield  # on an error, closing the connection rolls it back
        self._db.execute("COMMIT")

    def _attempt(
        self, ids: list[str], tally: Tally, work: Callable[[Any], list[Entry]], item: object
    ) -> list[Entry]:
        try:
            with self._db:
                done = work(item)
        except _REFUSALS as error:
            if not self._db.in_transaction:  # a trigger has rolled back the earlier actions too
                raise
            tally.skip(ids, error.message if isinstance(error, MemwellError) else str(error))
            return []
        return done

    def _apply(self, action: Action) -> list[Entry]:
        for id, version in action.versions.items():
            if not (row := self._row(id)) or notes.note_of(row).version != version:
                raise _refusal(CHANGED)
        found, target = [self._known[id] for id in action.ids], action.into
        if action.verb == "condense":
            target = self._add_capsule(found, action.topic or "")
        entries = []
        for row in found:
            values = self._values_for(action, row)
            self._update(row, values)
            after = self._row(row.id) or row
            before = as_json({field: row.values[field] for field in values})
            outcome = action.reason, notes.state(after), target, before
            entries.append(Entry(action.step, action.verb, row.id, *outcome))
        return entries

    def _undo(self, group: list[Entry]) -> list[Entry]:
        undone = []
        for entry in group:
            if (row := self._row(entry.subject)) and notes.state(row) == entry.version:
                self._update(row, msgspec.json.decode(entry.before or "{}"))
                undone.append(entry)
        if not undone:
            raise _refusal(CHANGED_SINCE_RUN)
        capsule = self._row(group[0].target or "") if group[0].verb == "condense" else None
        if capsule and summary.is_written_here(capsule.text("content")):
            self._db.execute(f"DELETE FROM {self._table} WHERE {self._id} = ?", (capsule.key,))
        return undone

    def _values_for(self, action: Action, row: Row) -> dict[str, Value]:
        mapping = self._mapping
        values: dict[str, Value] = {}
        if action.importance and mapping.importance and action.importance != row.importance:
            values["importance"] = self._on_its_scale(action.importance)
        if action.verb == "promote" and mapping.kind:
            own = (kind for kind, ours in mapping.kinds.items() if ours == "pattern")
            values["kind"] = next(own, "pattern")
        elif action.verb in ("archive", "merge", "condense") and mapping.archived:
            is_time = mapping.archived.lower().endswith("_at")
            values["archived"] = row.time_like_its_own(now_ms()) if is_time else 1
        elif action.verb in ("archive", "merge", "condense") and mapping.kind:
            values["kind"] = foreign.ARCHIVED
        elif action.verb != "lower":
            raise _refusal("the mapping has no column for it, such as `archived` or `kind`")
        return values

    def _add_capsule(self, originals: list[Row], topic: str) -> str:
        mapping, latest = self._mapping, max(originals, key=lambda r: r.time("created_at") or 0)
        values: dict[str, Value] = {
            "content": summary.write(topic, [notes.note_of(row) for row in originals]),
            "kind": CAPSULE,
            "importance": self._on_its_scale(UNIMPORTANT),
            **{f: latest.values.get(f) for f in ("created_at", "updated_at", "group", "user")},
        }
        if isinstance(latest.key, int):
            highest = self._db.execute(f"SELECT max({self._id}) FROM {self._table}").get
            values["id"] = None if self._counts_itself() else int(highest) + 1
        else:
            values["id"] = (
                uuid.uuid4().bytes if isinstance(latest.key, bytes) else str(uuid.uuid4())
            )
        given = {mapping.columns[f]: value for f, value in values.items() if f in mapping.columns}
        insert = f"""INSERT OR ABORT INTO {self._table} ({", ".join(map(quoted, given))})
            VALUES ({", ".join("?" * len(given))}) RETURNING {self._id}"""
        return Row(mapping, self._db.execute(insert, tuple(given.values())).get, {}).id

    def _counts_itself(self) -> bool:
        keys = "SELECT lower(name), upper(type) FROM pragma_table_info(?) WHERE pk"
        found = self._db.execute(keys, (self._mapping.table,)).fetchall()
        return found == [(self._mapping.id.lower(), "INTEGER")]

    def _on_its_scale(self, importance: int) -> Value:
        value = importance * (self._mapping.importance_max or 1) / foreign.HIGHEST_IMPORTANCE
        return int(value) if value.is_integer() else value

    def _row(self, id: str) -> Row | None:
        """As it is now."""
        if id not in self._known:
            return None
        found = list(foreign.select(self._db, self._mapping, self._known[id].key))
        return found[0] if len(found) == 1 else None

    def _update(self, row: Row, values: dict[str, Value]) -> None:
        if missing := values.keys() - self._mapping.columns.keys():
            raise _refusal(f"the mapping lacks `{min(missing)}`; pass the --schema of the run")
        listed = ", ".join(f"{quoted(self._mapping.columns[field])} = ?" for field in values)
        update = f"UPDATE OR ABORT {self._table} SET {listed} WHERE {self._id} = ?"
        self._db.execute(update, (*values.values(), row.key))


def _refusal(why: str) -> MemwellError:
    return MemwellError("conflict", why, "")
