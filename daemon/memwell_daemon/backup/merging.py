"""Adding another store's records to this one, a record at a time."""

from typing import Any, Literal

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.backup import actions, project_table, records, rescuing
from memwell_daemon.backup.actions import ACTIONS, Applied
from memwell_daemon.backup.records import Record
from memwell_daemon.core.records import MEMWELL, derived_id
from memwell_daemon.graph import capsules, links, merges, redirects
from memwell_daemon.index import entities, entries
from memwell_daemon.index.entries import Entries
from memwell_daemon.memories import attachments, standing
from memwell_daemon.projects import projects
from memwell_daemon.sessions import belongings
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store import changes, receipts
from memwell_daemon.store.database import Db

Verdict = Literal["new", "known", "erased"]


def judge(db: Db, record: Record) -> Verdict:
    if _is_erased(db, record.subject):
        return "known" if record.action == "erase" else "erased"
    for held in records.select(db, "id = ?", record.id):
        # Two stores that import one file derive the same ids. The earlier record stands.
        if held.subject == record.subject:
            return "known" if held.order <= record.order else "new"
        if _gives_way(record, held):
            return judge(db, _renamed(record))
    return "new"


class Merger:
    """Its methods run in a write."""

    def __init__(self, roster: Roster) -> None:
        self.vectors: list[int] = []  # the keys to take out of the vector indexes
        self.has_erased = False
        self.erased_memories = 0
        self.rescued_from: set[str] = set()  # the ids of erased projects
        self._roster = roster

    def add(self, db: Db, record: Record, derived: Entries | None = None) -> Verdict:
        """Raises: MemwellError, with nothing changed, for a record that has no place here."""
        if (verdict := judge(db, record)) != "new":
            return verdict
        if record.action == "erase":
            self._erase(db, record.subject)
            db.execute("DELETE FROM changes WHERE subject = ?", (record.subject,))
            records.insert(db, _with_free_id(db, record))
            return "new"
        data = actions.data_of(record)
        if _needs_rescue(db, record, data):
            record = rescuing.moved(record, self._heir(db, data.project))
            data = actions.data_of(record)
        if not self._has_grounds(db, record, data):
            return "erased"
        record = _with_free_id(db, record)
        later = self._rewind(db, record)
        ACTIONS[record.action].apply(db, Applied(records.insert(db, record), record, data, derived))
        for each_later in later:
            _apply(db, each_later)
        if later and ACTIONS[record.action].table == "revisions":
            _renumber_feedback(db, record.subject)
        return "new"

    def _has_grounds(self, db: Db, record: Record, data: object) -> bool:
        """What rests on something erased is erased too."""
        action, table = ACTIONS[record.action], _table_of(db, record.subject)
        grounds = {name: getattr(data, name) for name in action.rests_on}
        sources = [getattr(data, "source", None)] if record.action == "fact" else []
        if any(id and _is_erased(db, id) for id in [*grounds.values(), *sources]):
            if isinstance(data, merges.Stated) and _is_erased(db, data.canonical):
                self._release(db, record)
            if isinstance(data, links.Stated) and capsules.is_condensing(data, record.author):
                self._erase(db, data.source)  # the capsule quotes what is erased
            self._erase(db, record.subject)
            return False
        if record.action == "feedback":
            where = "id = ? AND action = 'revise'"
            return bool(records.select(db, where, getattr(data, "revision", "")))
        for name, id in grounds.items():
            if _table_of(db, id) != ("projects" if name == "project" else "revisions"):
                raise _misplaced(
                    f"Its {name}, {id[:40]}, is neither in the file nor in this store."
                )
        is_nameless = isinstance(data, project_table.Stated) and not data.name
        if not table and (is_nameless or not action.begins):
            raise _misplaced(f"The first record of {record.subject} is missing.")
        first = records.select(db, "subject = ? ORDER BY seq LIMIT 1", record.subject)
        is_twin = bool(first) and first[0].id == record.id
        is_before = bool(first) and record.order < first[0].order
        if table and (
            table != action.table
            or (is_before and not action.begins)
            or not (action.continues or is_twin)
        ):
            raise _misplaced(f"It does not fit the history of {record.subject}.")
        return True

    def _rewind(self, db: Db, record: Record) -> list[Record]:
        """Takes out the subject's later records, to be applied again after this one."""
        where = "subject = ? AND (clock, store, id) > (?, ?, ?)"
        later = records.select(db, f"{where} ORDER BY seq", record.subject, *record.order)
        for each_later in reversed(later):
            query = "SELECT seq FROM changes WHERE id = ?"
            seq, action = db.execute(query, (each_later.id,)).get, ACTIONS[each_later.action]
            if each_later.action == "revise":
                self.vectors += entries.take_back(db, seq)
                entities.erase(db, record.subject)
            elif each_later.action == "checkpoint":
                db.execute("DELETE FROM checkpoints WHERE seq = ?", (seq,))
            elif not action.continues:
                db.execute(f"DELETE FROM {action.table} WHERE id = ?", (record.subject,))
            db.execute("DELETE FROM changes WHERE seq = ?", (seq,))
        return [each_later for each_later in later if each_later.id != record.id]

    def _erase(self, db: Db, subject: str) -> None:
        table = _table_of(db, subject)
        self.has_erased |= bool(table)
        if table == "revisions":
            self._dissolve_capsules(db, subject)
            for merge in merges.select(db, "canonical = ?", subject):
                self._release(db, records.select(db, "id = ?", merge.id)[0])
            attachments.erase_memory(db, subject, MEMWELL)
            self.vectors += standing.remove(db, subject)
            self.erased_memories += 1
        elif table == "sessions":
            belongings.erase_session(db, self._roster, subject, MEMWELL)
        elif table == "merges":
            [merge] = merges.select(db, "id = ?", subject)
            db.execute("DELETE FROM merges WHERE id = ?", (subject,))
            links.follow_merges(db, redirects.canonical(db, merge.canonical))
        elif table == "projects":
            self._erase_project(db, subject)
        elif table:
            db.execute(f"DELETE FROM {table} WHERE id = ?", (subject,))
        changes.erase(db, subject, MEMWELL)

    def _erase_project(self, db: Db, id: str) -> None:
        """What the other store knew to be in it has gone already, by tombstones of its own."""
        for session in {record.subject for record in rescuing.stored_in(db, id, ("session",))}:
            self._erase(db, session)
        if left := rescuing.stored_in(db, id):
            heir = self._heir(db, id)
            moved = [(rescuing.moved(record, heir).data, record.id) for record in left]
            db.executemany("UPDATE changes SET data = ? WHERE id = ?", moved)
        for project in projects.select(db, "id = ?", id):
            receipts.erase_of_project(db, [project.name, *project.aliases])
        changes.erase(db, id, MEMWELL)
        project_table.derive(db)

    def _heir(self, db: Db, erased: str) -> str:
        if self.add(db, heir := rescuing.heir(erased)) == "erased":
            return self._heir(db, heir.subject)
        self.rescued_from.add(erased)
        return heir.subject

    def _dissolve_capsules(self, db: Db, erased: str) -> None:
        """Those made here that quote it, which the store that erased it knew nothing of."""
        for capsule in capsules.quoting(db, erased):
            for original in set(capsules.originals(db, capsule)) - {erased}:
                if (last := records.last(db, original)).action == "archive":
                    self.add(db, records.consequence(original, "restore", [last]))
            self._erase(db, capsule)

    def _release(self, db: Db, merge: Record) -> None:
        """A duplicate whose canonical memory is erased comes back, as it does where one erases."""
        stated = actions.data_of(merge)
        if stated.was_active and _table_of(db, stated.duplicate) == "revisions":
            self.add(db, records.consequence(stated.duplicate, "restore", [merge]))


def _apply(db: Db, record: Record) -> None:
    applied = Applied(records.insert(db, record), record, actions.data_of(record))
    ACTIONS[record.action].apply(db, applied)


def _renumber_feedback(db: Db, memory: str) -> None:
    db.execute(
        """UPDATE feedback SET number = coalesce((
            SELECT r.number FROM changes said, changes judged, revisions r
            WHERE said.id = feedback.id AND judged.id = said.data ->> 'revision'
              AND r.seq = judged.seq), number)
        WHERE memory = ?""",
        (memory,),
    )


def _table_of(db: Db, subject: str) -> str | None:
    if subject == project_table.GLOBAL:
        return "projects"
    action = ACTIONS.get(changes.last_action(db, subject) or "")
    return action.table if action else None


def _is_erased(db: Db, subject: str) -> bool:
    return changes.last_action(db, subject) == "erase"


def _needs_rescue(db: Db, record: Record, data: Any) -> bool:
    if record.action not in rescuing.ACTIONS or not _is_erased(db, data.project):
        return False
    return not (record.action == "fact" and data.source and _is_erased(db, data.source))


def _with_free_id(db: Db, record: Record) -> Record:
    """An imported row may have begun a memory in one store, and revised one in another."""
    for held in records.select(db, "id = ? AND subject != ?", record.id, record.subject):
        if _gives_way(record, held):
            return _renamed(record)
        db.execute("UPDATE changes SET id = ? WHERE id = ?", (_renamed(held).id, held.id))
    return record


def _gives_way(record: Record, other: Record) -> bool:
    """Of two records with one id, that which begins its subject keeps it."""
    rank, other_rank = ((each.id != each.subject, each.subject) for each in (record, other))
    return rank > other_rank


def _renamed(record: Record) -> Record:
    return msgspec.structs.replace(record, id=derived_id(record.id, record.subject))


def _misplaced(message: str) -> MemwellError:
    return MemwellError("invalid_argument", message, "Export the file again.")
