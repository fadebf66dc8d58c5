"""One round with the hub: for each space, pull what is new there, and push what is new here."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TypeVar

import msgspec

from memwell_daemon.store import changes, spaces
from memwell_daemon.store.database import EACH, SLICE_S, Database, Db, each
from memwell_daemon.store.spaces import Space
from memwell_daemon.sync import membership
from memwell_daemon.sync.arrivals import Arrivals
from memwell_daemon.sync.hub import Hub
from memwell_daemon.sync.outbox import Outbox
from memwell_daemon.sync.rows import PAGE_RECORDS, Listed, Pushed, Row

T = TypeVar("T")

REVOKED = "You are no longer a member. Ask an admin for a grant, or run `memctl sync leave`."
READMITTED = (
    "The hub was restored to before a member was revoked. Nothing is sent until an admin has "
    "synced, or has run `memctl sync grant` or `revoke`."
)


class Round(msgspec.Struct):
    """What a round has done so far."""

    pulled: int = 0
    pushed: int = 0
    done: int = 0  # of the records that it knows to be due
    due: int = 0
    is_whole: bool = True  # or else another round is due at once


class Replica:
    """This store's side of the hub. One thread at a time may use it."""

    def __init__(
        self,
        database: Database,
        hub: Hub,
        scrub: Callable[[], None],
        in_bulk: Callable[[], AbstractContextManager[None]],
        is_stopping: Callable[[], bool],
    ) -> None:
        self.hub = hub
        self.round = Round()
        self.unshared: list[str] = []  # the spaces that were closed while this store was in them
        self._database = database
        self._scrub = scrub
        self._in_bulk = in_bulk
        self._is_stopping = is_stopping
        self._retried: set[str] = set()  # the spaces whose refused records have been tried again

    def write(self, function: Callable[[Db], T]) -> T:
        return self._database.write(function).result()

    def read(self, function: Callable[[Db], T]) -> T:
        with self._database.reading() as db:
            return function(db)

    def scan(self) -> None:
        """Brings the outbox up to date, which needs no hub."""

        def some(db: Db) -> bool:
            return Outbox(db).scan(deadline=time.monotonic() + SLICE_S)

        behind = "SELECT scanned < (SELECT max(seq) FROM changes) FROM hub"
        if self.read(lambda db: db.execute(behind).get):
            while not (self.write(some) or self._is_stopping()):
                pass

    def run(self) -> Round:
        """Does a round. With nothing new on either side, it is one query and no write."""
        self.round = Round()
        self.scan()
        known = self.read(spaces.select)
        listed = {each.id: each for each in self.hub.spaces(known)}
        if any(space.is_devices for space in known) and self._follow_devices(known, listed):
            known = self.read(spaces.select)
            listed = {each.id: each for each in self.hub.spaces(known)}
        self.round.due = sum(max(listed[s.id].head - s.cursor, 0) for s in known if s.id in listed)
        closed = (each for each in listed.values() if each.is_closed and each.joined_at)
        self.unshared = [each.id for each in closed if each.joined_at == self._joined_at(each.id)]
        for space in known:
            if agreed := self._agree(space, listed.get(space.id)):
                self._pull(agreed, listed[space.id].head if space.id in listed else 0)
                if not agreed.problem:
                    self._push(agreed.id)
        return self.round

    def acknowledge(self, id: str) -> None:
        """Notes that the user knows of a space's closing, by counting their join as outdated."""
        update = "UPDATE joins SET at = at + 1 WHERE space = ?"
        self.write(lambda db: db.execute(update, (id,)).get)
        self.unshared = [each for each in self.unshared if each != id]

    def _follow_devices(self, known: list[Space], listed: dict[str, Listed]) -> bool:
        """Joins and leaves as this person has on another machine. True if anything changed."""
        own = {space.id: space for space in known}
        teams = [each for each in listed.values() if not each.id.startswith(spaces.DEVICES)]
        new = [t for t in teams if t.joined_at and not t.is_closed and t.id not in own]
        undone = [t for t in new if (t.joined_at or 0) <= self._joined_at(t.id)]
        to_join = [t for t in new if t not in undone]
        to_join = [t for t in to_join if not self.read(partial(changes.is_erased, subject=t.id))]
        to_leave = [own[team.id] for team in teams if team.joined_at == 0 and team.id in own]
        for team in undone:  # a restored hub has forgotten that they left
            self.hub.attend(team.id, False)
        for team in to_join:
            self.write(partial(membership.join, listed=team))
        for space in to_leave:
            self.write(partial(membership.leave, space=space))
        return bool(to_join or to_leave)

    def _joined_at(self, id: str) -> int:
        query = "SELECT at FROM joins WHERE space = ?"
        return int(self.read(lambda db: db.execute(query, (id,)).get) or 0)

    def _agree(self, space: Space, listed: Listed | None) -> Space | None:
        """Settles how the space stands on the hub, which may have been restored from a backup."""
        role = self.read(spaces.role) or ""
        if listed and listed.is_closed:
            self.write(partial(membership.leave, space=space))
            return None
        if not listed:
            remotes = self.read(partial(membership.remotes_of, space=space))
            if (
                space.is_founder
                and not space.problem
                and self.hub.found(space.id, space.name, remotes)
            ):
                self.round.is_whole = False
            elif not space.problem:
                self._change(space.id, problem=REVOKED)
            return None
        changed: dict[str, object] = {}
        members, problem = listed.members or {}, None
        is_older = listed.members_at < space.members_at
        if is_older and members.get(role) == "admin":
            self.hub.admit(space.id, space.members, space.members_at)
            changed["members_at"], self.round.is_whole = -1, False  # it is read again
        elif is_older and members.keys() - space.members.keys():
            problem = READMITTED
        elif members:
            changed |= {"members": members, "members_at": listed.members_at}
        if problem != space.problem:
            changed["problem"] = problem
        if listed.joined_at is None and not space.is_devices:
            self.hub.attend(space.id, True)
        elif (at := listed.joined_at) and at != self._joined_at(space.id):
            insert = "INSERT OR REPLACE INTO joins VALUES (?, ?)"
            self.write(lambda db: db.execute(insert, (space.id, at)).get)
        if not listed.is_intact:
            self.write(partial(_start_again, space=space))
            self.round.due += space.cursor
        return self._change(space.id, **changed) if changed or not listed.is_intact else space

    def _change(self, id: str, **changed: object) -> Space | None:
        def write(db: Db) -> Space | None:
            if space := spaces.by_id(db, id):
                spaces.save(db, space := msgspec.structs.replace(space, **changed))
            return space

        return self.write(write)

    def _pull(self, space: Space, head: int) -> None:
        with self._in_bulk() if head - space.cursor > PAGE_RECORDS else nullcontext():
            while space.cursor < head and not self._is_stopping():
                if not (rows := self.hub.pull(space)):
                    self.round.is_whole = False  # it was restored just now
                    return
                self._store(space, rows)
                self.round.done += len(rows)
                space = self.read(partial(spaces.by_id, id=space.id)) or space
        if space.id not in self._retried:
            query = "SELECT number FROM refused WHERE space = ? ORDER BY number"
            numbers = self.read(lambda db: [n for (n,) in db.execute(query, (space.id,))])
            for start in range(0, len(numbers), 20):
                self._store(space, self.hub.fetch(space, numbers[start : start + 20]))
            self._retried.add(space.id)

    def _store(self, space: Space, rows: list[Row]) -> None:
        arrivals = Arrivals(space, rows)
        try:
            arrivals.store(self._database)
        finally:
            self.round.pulled += arrivals.count
            if arrivals.has_adopted:  # what was refused may concern it
                self._retried.discard(space.id)
            if arrivals.has_erased:
                self._scrub()

    def _push(self, id: str) -> None:
        def pending(db: Db) -> tuple[Space, int] | None:
            space = spaces.by_id(db, id)
            if not space or space.members.get(spaces.role(db) or "") == "read":
                return None
            count = db.execute("SELECT count(*) FROM outbox WHERE space = ?", (id,)).get
            return (space, count) if count else None

        def next_page(db: Db) -> tuple[list[int], list[Row]]:
            (outbox := Outbox(db)).scan()  # a note may have been made personal meanwhile
            return outbox.page(space)

        if not (found := self.read(pending)):
            return
        space, self.round.due = found[0], self.round.due + found[1]
        while not self._is_stopping():
            entries, rows = self.write(next_page)
            if not entries:
                return
            if not (pushed := self.hub.push(space, rows)):
                self.round.is_whole = False
                return
            space = self.write(partial(_mark_sent, id=id, entries=entries, pushed=pushed))
            self.round.pushed += pushed.head - pushed.before
            self.round.done += len(entries)
            if not self.read(lambda db: db.execute(_ANY_PENDING, (id,)).get):
                return


_ANY_PENDING = "SELECT 1 FROM outbox WHERE space = ? LIMIT 1"


def _mark_sent(db: Db, id: str, entries: list[int], pushed: Pushed) -> Space:
    """The mark moves to the new head, so that a restore which loses these records is noticed."""
    [space] = spaces.select(db, "id = ?", id)
    db.execute(f"DELETE FROM outbox WHERE space = ? AND seq IN {EACH}", (id, each(entries)))
    space.mark, space.hash = pushed.head, pushed.hash
    if space.cursor == pushed.before:  # nobody else wrote meanwhile, so there is nothing to pull
        space.cursor = pushed.head
    spaces.save(db, space)
    return space


def _start_again(db: Db, space: Space) -> None:
    """A restored hub gives its numbers out again, so all is pulled and offered once more."""
    db.execute("UPDATE spaces SET cursor = 0, mark = 0, hash = NULL WHERE id = ?", (space.id,))
    db.execute("DELETE FROM refused WHERE space = ?", (space.id,))
    Outbox(db).refill(space)
