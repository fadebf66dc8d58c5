"""Takes the hub's records into the ledger. One that is bad is set aside, and blocks nothing."""

import logging
import time
from collections import deque
from collections.abc import Iterable
from functools import partial
from itertools import islice

import msgspec

from memwell_daemon import ledger
from memwell_daemon.backup import lines, settlement, shareable
from memwell_daemon.backup.lines import Read
from memwell_daemon.ledger import rebuild
from memwell_daemon.projects import remotes
from memwell_daemon.store import changes, spaces
from memwell_daemon.store.changes import EVERY_STORE, TEAMMATE, Record
from memwell_daemon.store.database import SLICE_S, Database, Db
from memwell_daemon.store.spaces import Shared, Space
from memwell_daemon.sync.outbox import Outbox
from memwell_daemon.sync.rows import Row

FAILED = "It could not be stored. `memctl logs` shows where that failed."

_NOT_THE_RECORDS_FAULT = ("storage", "damaged_database", "busy")

log = logging.getLogger(__name__)


class _Remotes(msgspec.Struct):
    remotes: list[str] = []


class Arrivals:
    """One page of the hub's rows."""

    def __init__(self, space: Space, rows: Iterable[Row]) -> None:
        """Reads the rows, which needs no database."""
        self.count = 0  # of the records that were new
        self.has_erased = False
        self.has_adopted = False  # a subject that was here already has turned out to be shared
        self._left = deque((row, _read(row)) for row in rows)
        self._space = space

    def store(self, database: Database) -> None:
        """Stores them in slices. After a failure it goes one by one, to find the cause."""
        most = len(self._left)
        while self._left:
            try:
                taken, new = database.write(partial(self._store_some, most=most)).result()
            except Exception as error:
                row, read = self._left[0]
                if getattr(error, "code", None) in _NOT_THE_RECORDS_FAULT or read is FAILED:
                    raise
                if most == 1:
                    log.error("a record from the hub was set aside", exc_info=error)
                    self._left[0] = row, FAILED
                most = 1
            else:
                self.count += new
                for _ in range(taken):
                    self._left.popleft()

    def _store_some(self, db: Db, most: int) -> tuple[int, int]:
        """Saves the cursor with what it stores. Counts the rows, and those that were new."""
        if not (space := spaces.by_id(db, self._space.id)):
            return len(self._left), 0
        outbox, subjects, new = Outbox(db), [], 0
        outbox.scan()
        deadline = time.monotonic() + 2 * SLICE_S
        for row, read in islice(self._left, most):
            reason = read if isinstance(read, str) else None
            if not reason:
                try:
                    new += self._take(db, outbox, row, read if isinstance(read, Read) else None)
                except _Refusal as refusal:
                    reason = str(refusal)
            if reason:
                insert = "INSERT OR REPLACE INTO refused VALUES (?, ?, ?)"
                db.execute(insert, (space.id, row.number, reason))
            elif row.number <= space.cursor:
                delete = "DELETE FROM refused WHERE space = ? AND number = ?"
                db.execute(delete, (space.id, row.number))
            subjects.append(row.subject)
            if row.number > space.mark:
                space.mark, space.hash = row.number, row.hash
            space.cursor = max(space.cursor, row.number)
            if time.monotonic() > deadline:
                break
        spaces.save(db, space)
        outbox.scan(source=space.id)
        for project in settlement.projects_among(db, subjects) if space.is_devices else ():
            settlement.join_projects(db, project)
        settlement.settle_memories(db, subjects)
        return len(subjects), new

    def _take(self, db: Db, outbox: Outbox, row: Row, read: Read | None) -> bool:
        """Returns whether its record was new. Raises: _Refusal."""
        record = read.record if read else None
        if self._space.is_devices:
            is_wanted = not (record and _is_stray_tombstone(db, record))
        else:
            is_wanted = self._place(db, outbox, row, record)
        if not (read and record and is_wanted):
            return False
        verdict = ledger.receive(db, record, read.entries)
        self.has_erased |= verdict == "erased" or (verdict == "new" and record.action == "erase")
        if verdict == "new" and record.store == db.execute("SELECT id FROM store").get:
            rebuild.take_new_id(db)  # a copy of this store has written under its id
        if record.action == "project" and record.store != EVERY_STORE:
            told = msgspec.json.decode(row.body or b"", type=_Remotes).remotes
            remotes.learn(db, {record.subject: told})
        return verdict == "new"

    def _place(self, db: Db, outbox: Outbox, row: Row, record: Record | None) -> bool:
        """Notes that a row's subject is in the shared project. False if its record is unwanted."""
        space, is_own = self._space, row.pushed_by == outbox.role
        standing = spaces.shared(db, row.subject)
        is_placed = bool(standing and standing.space == space.id)
        if standing and is_placed and standing.is_withdrawn:
            return False
        if record:
            if not is_own or record.is_teammates:  # the hub's stamp counts, whatever the body says
                record.person = "" if is_own else TEAMMATE + row.pushed_by
            record.project = space.id
            belongs = (lambda subject: True) if is_own else partial(_belongs, db, space)
            if reason := shareable.objection(db, record, space.id, belongs):
                raise _Refusal(reason)
        elif not is_own:  # its body is erased
            return False
        first = _first(db, row.subject) if not is_placed or row.id == row.subject else None
        # After a restore an edit may come before what it follows, and then says who began it.
        if not is_placed or (row.id == row.subject and not first):
            is_first = row.id == row.subject or row.act == "withdraw"
            is_mine = is_own and is_first and not (first and first.is_teammates)
            if first and first.action != "erase":
                is_mine = not first.is_teammates
            is_open = row.act == "open" and row.id == row.subject
            spaces.note(db, row.subject, Shared(space.id, is_mine, is_open, has_left=True))
            if first:
                self.has_adopted = True
                outbox.catch_up(space, row.subject)
        if is_own and row.act == "withdraw":
            outbox.withdraw(space, row.subject, has_left=True)
            return False
        if record and record.action == "erase" and not _may_erase(db, row, record):
            raise _Refusal("Only a note's author or an admin erases it for all.")
        return True


class _Refusal(Exception):
    """Its message is the reason."""


def _first(db: Db, subject: str) -> Record | None:
    return next(iter(changes.select(db, "subject = ? ORDER BY seq LIMIT 1", subject)), None)


def _belongs(db: Db, space: Space, subject: str) -> bool:
    """Tells whether a subject is or was in the space, perhaps before this store left it once."""
    if standing := spaces.shared(db, subject):
        return standing.space == space.id
    first = _first(db, subject)
    return bool(
        first and (first.action == "erase" or (first.is_teammates and first.project == space.id))
    )


def _may_erase(db: Db, row: Row, grave: Record) -> bool:
    """The hub checks this too, but cannot where a restore has lost the subject's first record."""
    first, standing = _first(db, row.subject), spaces.shared(db, row.subject)
    if not first or first.action == "erase" or row.by_admin or (standing and standing.is_open):
        return True
    return first.person == grave.person or not (first.is_teammates or grave.is_teammates)


def _is_stray_tombstone(db: Db, record: Record) -> bool:
    """Another device takes a teammate's tombstone on trust if it does not know the subject."""
    if not (record.action == "erase" and record.is_teammates):
        return False
    query = "SELECT coalesce(merged_into, seq) FROM projects WHERE id = ?"
    first = _first(db, record.subject)
    return bool(
        first
        and db.execute(query, (first.project,)).get != db.execute(query, (record.project,)).get
    )


def _read(row: Row) -> Read | str | None:
    """Gives the record, or the reason why the row holds none. An erased one needs no reason."""
    if row.body is None:
        return None
    try:
        read = lines.read(row.number, row.body)
    except Exception:  # whatever a body does, it must not stop the round
        return "It cannot be read as a record. A newer Memwell may have written it: upgrade."
    erases = row.act in ("erase", "withdraw")
    if (read.record.subject, read.record.id, read.record.action == "erase") != (*row[:2], erases):
        return "Its body says something else than the hub was told."
    return read
