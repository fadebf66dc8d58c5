"""Takes the hub's records into the ledger. One that is bad is set aside, and blocks nothing."""

import time
from collections import deque
from collections.abc import Iterable
from functools import partial

import msgspec

from memwell.errors import MemwellError
from memwell_daemon import ledger
from memwell_daemon.backup import lines, settlement, shareable
from memwell_daemon.backup.lines import Read
from memwell_daemon.ledger import rebuild
from memwell_daemon.projects import remotes
from memwell_daemon.store import changes, spaces
from memwell_daemon.store.changes import EVERY_STORE, TEAMMATE
from memwell_daemon.store.database import SLICE_S, Db
from memwell_daemon.store.spaces import Shared, Space
from memwell_daemon.sync.outbox import Outbox, is_in
from memwell_daemon.sync.rows import Row


class _Remotes(msgspec.Struct):
    remotes: list[str] = []


class Arrivals:
    """One page. Call `store` in a write for as long as any are left."""

    def __init__(self, space: Space, rows: Iterable[Row]) -> None:
        """Reads the rows, which needs no database."""
        self.left = deque((row, _read(row)) for row in rows)
        self.count = 0  # of the records that were new
        self.has_erased = False
        self._space = space

    def store(self, db: Db) -> None:
        """Works for one slice of time, and saves the cursor with what it has stored."""
        if not (space := spaces.by_id(db, self._space.id)):
            self.left.clear()
            return
        outbox, role, subjects = Outbox(db), spaces.role(db) or "", []
        outbox.scan()
        deadline, taken = time.monotonic() + 2 * SLICE_S, 0
        for row, read in self.left:
            if taken and time.monotonic() > deadline:
                break
            taken += 1
            reason = read if not isinstance(read, Read) else self._take(db, role, row, read)
            if reason:
                db.execute(
                    "INSERT OR REPLACE INTO refused VALUES (?, ?, ?)",
                    (space.id, row.number, reason),
                )
            elif row.number <= space.cursor:
                db.execute(
                    "DELETE FROM refused WHERE (space, number) = (?, ?)", (space.id, row.number)
                )
            subjects.append(row.subject)
            if row.number > space.mark:
                space.mark, space.hash = row.number, row.hash
            space.cursor = max(space.cursor, row.number)
        spaces.save(db, space)
        outbox.scan(source=space.id)
        for project in settlement.projects_among(db, subjects) if space.is_devices else ():
            settlement.join_projects(db, project)
        settlement.settle_memories(db, subjects)
        for _ in range(taken):
            self.left.popleft()

    def _take(self, db: Db, role: str, row: Row, read: Read) -> str | None:
        """Returns why the record is refused, if it is."""
        record, space = read.record, self._space
        if not space.is_devices:
            is_own, standing = row.pushed_by == role, spaces.shared(db, record.subject)
            if standing and standing.space == space.id and standing.is_withdrawn:
                return None
            if not is_own or record.is_teammates:  # the hub's stamp counts, whatever the body says
                record.person = TEAMMATE + row.pushed_by if not is_own else ""
            is_shared = (lambda subject: True) if is_own else partial(is_in, db, space)
            if reason := shareable.objection(db, record, space.id, is_shared):
                return reason
            stays = is_own and row.act == "withdraw"
            if not standing or (is_own and (stays or standing.space != space.id)):
                standing = Shared(space.id, is_own, row.act == "open", True, stays)
                spaces.note(db, record.subject, standing)
            elif record.id == record.subject and not changes.knows(db, record.subject):
                # After a restore, an edit may come before the record that it follows.
                spaces.note(db, record.subject, Shared(space.id, is_own, row.act == "open", True))
            if stays:
                return None
        verdict = ledger.receive(db, record, read.entries)
        self.count += verdict == "new"
        self.has_erased |= verdict == "erased" or (verdict == "new" and record.action == "erase")
        if verdict == "new" and record.store == db.execute("SELECT id FROM store").get:
            rebuild.take_new_id(db)  # a copy of this store has written under its id
        if record.action == "project" and record.store != EVERY_STORE:
            told = msgspec.json.decode(row.body or b"", type=_Remotes).remotes
            remotes.learn(db, {record.subject: told})
        return None


def _read(row: Row) -> Read | str | None:
    """Gives the record, or the reason why the row holds none. An erased one needs no reason."""
    if row.body is None:
        return None
    try:
        read = lines.read(row.number, row.body)
    except MemwellError:
        return "It cannot be read as a record. A newer Memwell may have written it: upgrade."
    erases = row.act in ("erase", "withdraw")
    if (read.record.subject, read.record.action == "erase") != (row.subject, erases):
        return "Its body says something else than the hub was told."
    return read
