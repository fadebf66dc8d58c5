"""Decides which space each record of the log goes to, and holds it until the hub has it.

A subject travels in the space of its project if it is shared there, and otherwise between the
person's own devices. Call these inside a write.
"""

import time
from functools import partial

import msgspec

from memwell_daemon.backup import shareable
from memwell_daemon.backup.lines import as_line
from memwell_daemon.ledger import events
from memwell_daemon.ledger.history import is_automatic
from memwell_daemon.memories import sharing
from memwell_daemon.projects import remotes
from memwell_daemon.store import changes, spaces
from memwell_daemon.store.changes import EVERY_STORE, Record
from memwell_daemon.store.database import EACH, SLICE_S, Db, each
from memwell_daemon.store.spaces import Shared, Space
from memwell_daemon.sync.rows import PAGE_BYTES, PAGE_RECORDS, Act, Row

_HOME = "SELECT coalesce(merged_into, seq) FROM projects WHERE id = ?"


class Outbox:
    def __init__(self, db: Db) -> None:
        self._db, self.role = db, spaces.role(db) or ""
        self._spaces = {space.id: space for space in spaces.select(db)}
        self._devices = self._spaces.get(spaces.DEVICES + self.role)
        self._homes = {db.execute(_HOME, (id,)).get: s for id, s in self._spaces.items()}
        self._homes.pop(None, None)
        self._store = db.execute("SELECT id FROM store").get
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
            """INSERT OR IGNORE INTO outbox
            SELECT ?1, iif(is_withdrawn AND action != 'erase', -seq, seq)
            FROM space_subjects s CROSS JOIN changes c USING (subject)
            WHERE space = ?1 AND (is_own OR NOT is_withdrawn)
            AND (person NOT GLOB '@*' OR store = '' AND action != 'erase'
                OR is_own AND action = 'erase')""",
            (space.id,),
        )

    def catch_up(self, space: Space, subject: str) -> None:
        """Routes what this person did to a subject before this store knew it to be shared."""
        for record in changes.select(self._db, "subject = ? AND person NOT GLOB '@*'", subject):
            if (standing := spaces.shared(self._db, subject)) and not standing.is_withdrawn:
                self._follow(space, standing, record)

    def withdraw(self, space: Space, subject: str, has_left: bool = False) -> None:
        """Takes this person's subject from the team, with what they rested on it. It stays here."""
        db = self._db
        for id in [subject, *(first.subject for first in shareable.dependents(db, subject))]:
            standing = spaces.shared(db, id)
            if not standing or not (standing.is_own or id == subject):
                continue
            seqs = "SELECT seq FROM changes WHERE subject = ?2"
            db.execute(f"DELETE FROM outbox WHERE space = ?1 AND seq IN ({seqs})", (space.id, id))
            if standing.has_left or has_left:
                spaces.note(db, id, standing._replace(is_own=True, is_withdrawn=True))
                insert = f"INSERT OR IGNORE INTO outbox SELECT ?1, -seq FROM ({seqs} LIMIT 1)"
                db.execute(insert, (space.id, id))
            else:
                db.execute("DELETE FROM space_subjects WHERE subject = ?", (id,))
            self._queue_for_devices("subject = ?2", id)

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
        space = self._spaces.get(standing.space) if standing else None
        if not standing:
            if record.parents:  # devices that have a note must hear that it is no longer personal
                self._pass_to_devices(record)
            self._share_if_due(record)
        elif space and not record.is_teammates and self._is_news_to(space, record):
            self._follow(space, standing, record)
        self._pass_to_devices(record)

    def _pass_to_devices(self, record: Record) -> None:
        if self._devices and self._is_news_to(self._devices, record):
            self._queue_for_devices("seq = ?2", record.seq)

    def _is_news_to(self, space: Space, record: Record) -> bool:
        """What the ledger makes of an arrival goes back too: its cause may be erased there."""
        return self._source != space.id or record.store == EVERY_STORE

    def _share_if_due(self, record: Record) -> None:
        """A subject is shared when it begins, or when its owner makes a note shareable."""
        db = self._db
        if not self._homes or record.is_teammates or record.action == "erase":
            return
        space = self._homes.get(home := db.execute(_HOME, (record.project,)).get)
        if not space or space.members.get(self.role) == "read":
            return
        if not record.parents:
            root = db.execute("SELECT id FROM projects WHERE seq = ?", (home,)).get
            is_later = record.store == self._store or record.recorded_at >= space.since
            is_new = record.project == root and is_later
            is_about_notes = record.action in ("link", "merge", "feedback")
            is_due = is_new or is_about_notes or record.project in space.projects
            if is_due:
                self._share(space, record)
            return
        if record.action != "revise":
            return
        first = changes.history(db, record.subject)[0]
        is_theirs_to_have = record.project in space.projects or first.recorded_at >= space.since
        is_due = events.decode(record).personal is False or (
            is_theirs_to_have and not events.decode(first).is_shareable
        )
        if is_due:
            self._share(space, first)

    def _share(self, space: Space, first: Record) -> None:
        db = self._db
        if first.is_teammates or not shareable.may_leave(db, first, partial(is_in, db, space)):
            return
        spaces.note(db, first.subject, Shared(space.id, True, is_automatic(first)))
        insert = "INSERT OR IGNORE INTO outbox SELECT ?, seq FROM changes WHERE subject = ?"
        db.execute(f"{insert} AND person NOT GLOB '@*'", (space.id, first.subject))
        if first.action == "revise":
            self.offer(space, shareable.dependents(db, first.subject))

    def _follow(self, space: Space, standing: Shared, record: Record) -> None:
        """Routes this person's change of a subject that is or was shared."""
        db, level = self._db, space.members.get(self.role)
        is_derived = record.store == EVERY_STORE
        if record.action == "erase":
            is_open = standing.is_open and not is_derived
            if not (standing.is_own or is_open or (level == "admin" and not is_derived)):
                spaces.note(db, record.subject, standing._replace(is_withdrawn=True))
                return
        elif standing.is_withdrawn or (is_derived and level == "read"):
            return
        elif standing.is_own and sharing.makes_personal(db, record):
            self.withdraw(space, record.subject)
            return
        db.execute("INSERT OR IGNORE INTO outbox VALUES (?, ?)", (space.id, record.seq))

    def _queue_for_devices(self, where: str, value: str | int = 0) -> None:
        if self._devices:
            insert = f"INSERT OR IGNORE INTO outbox SELECT ?1, seq FROM changes WHERE {where}"
            left_out = spaces.left_out(self._db, self._devices.projects)
            parameters = self._devices.id, value, each(left_out)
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
        return Row(record.subject, record.id, record.store.replace("\0", ""), act, body)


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


def _act(record: Record, is_withdrawal: bool) -> Act:
    if is_withdrawal:
        return "withdraw"
    if record.action == "erase":
        return "erase"
    return "open" if record.id == record.subject and is_automatic(record) else "change"
