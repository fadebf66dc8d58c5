"""Decides which space each record of the log goes to, and holds it until the hub has it.

A subject travels in the space of its project if it is shared there, and otherwise between the
person's own devices. Call these inside a write.
"""

import time
from functools import partial

import msgspec

from memwell_daemon.backup import shareable
from memwell_daemon.backup.lines import as_line
from memwell_daemon.core.records import Fields
from memwell_daemon.ledger import events
from memwell_daemon.ledger.history import is_automatic
from memwell_daemon.projects import remotes
from memwell_daemon.store import changes, spaces
from memwell_daemon.store.changes import EVERY_STORE, Record
from memwell_daemon.store.database import EACH, SLICE_S, Db, each
from memwell_daemon.store.spaces import Shared, Space
from memwell_daemon.sync.rows import PAGE_BYTES, PAGE_RECORDS, Act, Row

_HOME = "SELECT coalesce(merged_into, seq) FROM projects WHERE id = ?"


class Outbox:
    def __init__(self, db: Db) -> None:
        self._db, self._role = db, spaces.role(db) or ""
        self._spaces = {space.id: space for space in spaces.select(db)}
        self._devices = self._spaces.get(spaces.DEVICES + self._role)
        self._homes = {db.execute(_HOME, (id,)).get: s for id, s in self._spaces.items()}
        self._homes.pop(None, None)
        self._source: str | None = None

    def scan(self, source: str | None = None, deadline: float | None = None) -> bool:
        """Routes the records that are new in the log, but not back to their `source`.

        Returns False if some are left at the deadline.
        """
        db, self._source = self._db, source
        start = scanned = db.execute("SELECT scanned FROM hub").get
        page = changes.select(db, "seq > ? ORDER BY seq LIMIT 100", scanned)
        while page and not (deadline and scanned > start and time.monotonic() > deadline):
            for record in page:
                self._route(record)
            page = changes.select(db, "seq > ? ORDER BY seq LIMIT 100", scanned := page[-1].seq)
        if scanned != start:
            db.execute("UPDATE hub SET scanned = ?", (scanned,))
        self._source = None
        return not page

    def offer(self, space: Space, firsts: list[Record]) -> None:
        """Shares those of these subjects that may leave, each given by its first record."""
        for first in firsts:
            if not spaces.shared(self._db, first.subject):
                self._share(space, first)

    def refill(self, space: Space) -> None:
        """Queues all that this person has for a space, whether or not it was sent before."""
        if space.is_devices:
            self._queue_for_devices("1")
            return
        self._db.execute(
            """INSERT OR IGNORE INTO outbox SELECT ?1, iif(is_withdrawn, -seq, seq)
            FROM space_subjects s CROSS JOIN changes c USING (subject)
            WHERE space = ?1 AND person NOT GLOB '@*' AND (is_own OR NOT is_withdrawn)""",
            (space.id,),
        )

    def release(self, space: Space) -> None:
        """Forgets a space. What this store had from it now travels between its own devices."""
        db = self._db
        db.execute("UPDATE space_subjects SET is_withdrawn = 1 WHERE space = ?", (space.id,))
        if self._devices and not space.is_devices:
            theirs = "subject IN (SELECT subject FROM space_subjects WHERE space = ?2)"
            self._queue_for_devices(theirs, space.id)
        for table in ("space_subjects", "outbox", "refused"):
            db.execute(f"DELETE FROM {table} WHERE space = ?", (space.id,))
        db.execute("DELETE FROM spaces WHERE id = ?", (space.id,))

    def page(self, space: Space) -> tuple[list[int], list[Row]]:
        """Gives the next entries to push, and their rows. A record that is erased has no row."""
        db, entries, rows, size = self._db, [], [], 0
        query = "SELECT seq FROM outbox WHERE space = ? ORDER BY seq LIMIT ?"
        deadline = time.monotonic() + 2 * SLICE_S
        for (entry,) in db.execute(query, (space.id, PAGE_RECORDS)).fetchall():
            entries.append(seq := int(str(entry)))
            for record in changes.select(db, "seq = ?", abs(seq)):
                rows.append(self._row(space, record, is_withdrawal=seq < 0))
                size += len(rows[-1].body or b"")
            if size > PAGE_BYTES or time.monotonic() > deadline:
                break
        update = f"UPDATE space_subjects SET has_left = 1 WHERE subject IN {EACH} AND NOT has_left"
        db.execute(update, (each(() if space.is_devices else (row.subject for row in rows)),))
        return entries, rows

    def _route(self, record: Record) -> None:
        standing = spaces.shared(self._db, record.subject)
        if not standing:
            is_now_shared = self._share_if_due(record)
        elif standing.is_withdrawn or not (space := self._spaces.get(standing.space)):
            is_now_shared = False
        elif record.is_teammates or self._source == space.id:
            is_now_shared = True
        else:
            is_now_shared = self._follow(space, standing, record)
        if not is_now_shared and self._devices and self._source != self._devices.id:
            self._queue_for_devices("seq = ?2", record.seq)

    def _share_if_due(self, record: Record) -> bool:
        """A subject is shared when it begins, or when its owner makes a note shareable."""
        db = self._db
        if not self._homes or record.is_teammates or record.action == "erase":
            return False
        space = self._homes.get(home := db.execute(_HOME, (record.project,)).get)
        if not space or space.members.get(self._role) == "read":
            return False
        if not record.parents:
            root = db.execute("SELECT id FROM projects WHERE seq = ?", (home,)).get
            is_new = record.project == root and record.recorded_at >= space.since
            is_about_notes = record.action in ("link", "merge", "feedback")
            is_due = is_new or is_about_notes or record.project in space.projects
            return is_due and self._share(space, record)
        if record.action != "revise":
            return False
        first = changes.history(db, record.subject)[0]
        is_theirs_to_have = record.project in space.projects or first.recorded_at >= space.since
        is_due = events.decode(record).personal is False or (
            is_theirs_to_have and not events.decode(first).is_shareable
        )
        return is_due and self._share(space, first)

    def _share(self, space: Space, first: Record) -> bool:
        db = self._db
        if first.is_teammates or not shareable.may_leave(db, first, partial(is_in, db, space)):
            return False
        spaces.note(db, first.subject, Shared(space.id, True, is_automatic(first)))
        insert = "INSERT OR IGNORE INTO outbox SELECT ?, seq FROM changes WHERE subject = ?"
        db.execute(f"{insert} AND person NOT GLOB '@*'", (space.id, first.subject))
        if first.action == "revise":
            self.offer(space, shareable.dependents(db, first.subject))
        return True

    def _follow(self, space: Space, standing: Shared, record: Record) -> bool:
        """Routes this person's change of a shared subject. False if it is not for the team."""
        db = self._db
        if record.action == "erase":
            is_admin = space.members.get(self._role) == "admin" and record.store != EVERY_STORE
            if not (standing.is_own or standing.is_open or is_admin):
                spaces.note(db, record.subject, standing._replace(is_withdrawn=True))
                return False
        elif standing.is_own and record.action == "revise" and _makes_personal(db, record):
            for first in [record, *shareable.dependents(db, record.subject)]:
                self._withdraw(space, first)
            return False
        db.execute("INSERT OR IGNORE INTO outbox VALUES (?, ?)", (space.id, record.seq))
        return record.action != "erase"  # it may once have travelled between devices

    def _withdraw(self, space: Space, record: Record) -> None:
        """Takes one of this person's subjects from the team, and keeps it here."""
        db, standing = self._db, spaces.shared(self._db, record.subject)
        if not (standing and standing.is_own):
            return
        own = "SELECT seq FROM changes WHERE subject = ?2"
        delete = f"DELETE FROM outbox WHERE space = ?1 AND seq IN ({own})"
        db.execute(delete, (space.id, record.subject))
        if standing.has_left:
            spaces.note(db, record.subject, standing._replace(is_withdrawn=True))
            db.execute("INSERT OR IGNORE INTO outbox VALUES (?, ?)", (space.id, -record.seq))
        else:
            db.execute("DELETE FROM space_subjects WHERE subject = ?", (record.subject,))
        self._queue_for_devices("subject = ?2", record.subject)

    def _queue_for_devices(self, where: str, value: str | int = 0) -> None:
        if self._devices:
            insert = f"INSERT OR IGNORE INTO outbox SELECT ?1, seq FROM changes WHERE {where}"
            parameters = self._devices.id, value, each(self._devices.projects)
            self._db.execute(f"{insert} AND {for_devices_sql(3)}", parameters)

    def _row(self, space: Space, record: Record, is_withdrawal: bool) -> Row:
        db, act = self._db, _act(record, is_withdrawal)
        if is_withdrawal:
            record = events.tombstone(record.subject)
        elif not space.is_devices:
            record = shareable.as_shared(db, record, space.id, partial(is_in, db, space))
        body = as_line(record)
        if record.action == "project" and (home := db.execute(_HOME, (record.subject,)).get):
            body = msgspec.json.encode(
                msgspec.json.decode(body) | {"remotes": remotes.of(db, home)}
            )
        return Row(record.subject, record.id, record.store, act, body)


def for_devices_sql(excluded: int) -> str:
    """Writes the condition that a row of `changes` travels between a person's own devices.

    The parameter of that number lists the ids of the projects that are left out.
    """
    homes = f"""SELECT coalesce(merged_into, seq) FROM projects
        WHERE id IN (SELECT value FROM json_each(?{excluded}))"""
    return f"""(action = 'erase' OR project NOT IN (
            SELECT id FROM projects WHERE coalesce(merged_into, seq) IN ({homes}))
        AND NOT EXISTS (SELECT 1 FROM space_subjects s
            WHERE s.subject = changes.subject AND NOT is_withdrawn))"""


def is_in(db: Db, space: Space, subject: str) -> bool:
    standing = spaces.shared(db, subject)
    return bool(standing and standing.space == space.id and not standing.is_withdrawn)


def _makes_personal(db: Db, record: Record) -> bool:
    """Only this edit counts: a teammate's change of kind does not take a note from the team."""
    fields: Fields = events.decode(record)
    if fields.is_shareable:
        return False
    revised = [r for r in changes.history(db, record.subject) if r.action == "revise"]
    before = [r for r in revised if r.clock < record.clock][-1:]
    is_asked = fields.personal is True or fields.private_to is not None
    return any(events.decode(r).is_shareable or (is_asked and r.is_teammates) for r in before)


def _act(record: Record, is_withdrawal: bool) -> Act:
    if is_withdrawal:
        return "withdraw"
    if record.action == "erase":
        return "erase"
    return "open" if record.id == record.subject and is_automatic(record) else "change"
