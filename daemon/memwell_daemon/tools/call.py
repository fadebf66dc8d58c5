"""One call of an operation: its caller, and its ways to the database."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable
from contextlib import asynccontextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import anyio
import msgspec

from memwell.errors import MemwellError
from memwell.gate import Profile
from memwell_daemon.core.access import Level
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice, Project, Revision
from memwell_daemon.projects import scope
from memwell_daemon.projects.permits import Permits
from memwell_daemon.projects.scope import Scope
from memwell_daemon.sessions import sessions
from memwell_daemon.sessions.attendance import Attendance
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import receipts, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.content import as_json
from memwell_daemon.tools.services import Services

T = TypeVar("T")
R = TypeVar("R", bound=msgspec.Struct)
OnProgress = Callable[[float, str], Awaitable[None]]


async def ignore_progress(share: float, message: str) -> None:
    pass


class Call(msgspec.Struct, frozen=True, dict=True):
    """Handlers reach projects, memories and sessions only through the methods that check access.

    Each asks for the level of the operation, unless it is given another.
    """

    services: Services
    caller: Caller
    as_json: bool = True
    progress: OnProgress = ignore_progress
    level: Level = "admin"  # that its operation needs
    may_write: bool = True
    profile: Profile | None = None  # the connection's, which goes before the setting
    is_local: bool = False  # a program of the user's, which may name any file; not a model

    @cached_property
    def attendance(self) -> Attendance:
        services = self.services
        return Attendance(services.roster, services.second_look, self.caller, self.as_json)

    @property
    def session(self) -> Session | None:
        """Gives the caller's session, which is looked up on its first visit to the database."""
        return self.attendance.session

    def permits(self, db: Db) -> Permits:
        return Permits(db, self.caller.identity)

    def scope(self, db: Db, project: str | None, level: Level | None = None) -> Scope:
        return scope.for_reading(db, self.caller, project, level or self.level)

    def readable(self, db: Db) -> list[int]:
        """Lists every project that the caller may read, archived or not."""
        return [project.seq for project in self.permits(db).select()]

    def target(self, db: Db, project: str | None) -> tuple[Project, list[Notice]]:
        return scope.for_writing(db, self.caller, project, self._level_to_write)

    def memory(self, db: Db, id: str, field: str) -> Revision:
        id, permits = id.strip().lower(), self.permits(db)
        if self.caller.identity.reads_everything:  # only such a caller is told of an erasure
            revision = revisions.require(db, id, field)
        elif (found := revisions.current(db, id)) and permits.allows(found.project):
            revision = found
        else:
            raise revisions.unknown(id, field)
        permits.check(revision.project, self.level, field)
        return revision

    def named_session(self, db: Db, id: str, level: Level | None = None) -> Session:
        session, permits = sessions.by_id(db, id), self.permits(db)
        if not session or not permits.allows(session.project):
            raise sessions.unknown(id)
        permits.check(session.project, level or self.level, "session")
        return session

    def use_session(self, db: Db, id: str | None) -> Session | None:
        """Joins the session that is named, or else returns the caller's own, if any."""
        if id:
            self.attendance.join(db, self.named_session(db, id, self._level_to_write))
        return self.session

    def open_session(
        self, db: Db, project: str | None, id: str | None = None
    ) -> tuple[Session, list[Notice]]:
        """Opens the named session, the caller's in that project, or a new one. Needs a write."""
        notices: list[Notice] = []
        if (session := self.use_session(db, id)) and (id or not project):
            seq = session.project
        else:
            target, notices = self.target(db, project)
            seq, session = target.seq, None
        return self.attendance.open(db, seq, session), notices

    def read(
        self, function: Callable[[Db], T], first: Callable[[], None] | None = None
    ) -> Awaitable[T]:
        future = self.services.database.read(self._in_session(function), first)
        self.services.calls.add(future)
        return asyncio.wrap_future(future)

    def in_thread(self, function: Callable[[], T]) -> Awaitable[T]:
        """Runs something that reads and writes by itself on a reader's thread."""
        self.services.calls.add(future := self.services.database.run(function))
        self.services.writes.add(future)
        return asyncio.wrap_future(future)

    def glance(self, function: Callable[[Db], T], first: Callable[[], None]) -> Awaitable[T]:
        """Reads without holding up background work, since it may be asking about that work."""
        return asyncio.wrap_future(self.services.database.read(self._in_session(function), first))

    def write(self, function: Callable[[Db], T]) -> Awaitable[T]:
        """Queues a write at once, so that writes keep the order in which their calls arrived."""
        if not self.may_write:
            hint = "Connect without --read-only."
            raise MemwellError("read_only", "This connection may not write.", hint)
        noting_changes = partial(self.attendance.noting_changes, write=function)
        future = self.services.database.write(self._in_session(noting_changes))
        self.services.writes.add(future)
        self.services.calls.add(future)
        return asyncio.wrap_future(future)

    def write_once(self, function: Callable[[Db], R], result: type[R]) -> Awaitable[R]:
        """Writes with a receipt, so that a call that is sent again only gets its first answer."""
        client, number = self.caller.client, self.caller.number
        if not client:
            return self.write(function)

        def once(db: Db) -> R:
            if receipt := receipts.find(db, client, number):
                return msgspec.json.decode(receipt, type=result)
            answer = function(db)
            receipts.issue(db, client, number, as_json(_without_quotes(answer)))
            return answer

        return self.write(once)

    def truncate_wal(self) -> Awaitable[object]:
        """Takes what has just been erased out of the write-ahead log."""
        return asyncio.wrap_future(self.services.database.truncate_wal())

    def count_uses(self, ids: Iterable[str]) -> None:
        """Counts uses where the caller may write, since they change what patrol does."""

        def count_own(db: Db, used: list[str]) -> None:
            found, permits = [revisions.current(db, id) for id in used], self.permits(db)
            uses.count(r.memory for r in found if r and permits.allows(r.project, "write"))

        uses = self.services.uses
        if self.may_write and self.caller.identity.is_confined:
            self.services.database.read(partial(count_own, used=list(ids)))
        elif self.may_write:
            uses.count(ids)

    def without_paths(self, text: str) -> str:
        """Keeps the daemon's home and its user's out of a message for a remote caller."""
        if self.caller.identity.sees_paths:
            return text
        homes = {str(self.services.home.folder): "$MEMWELL_HOME", os.path.expanduser("~"): "~"}
        for folder, name in homes.items():
            text = re.sub(rf"{re.escape(folder)}(?![\w-])", name, text) if folder != "/" else text
        return text

    def cost(self, item: T, line: Callable[[T], str]) -> int:
        """Counts an item's tokens, in the form that this caller gets."""
        return budget.tokens(as_json(item) if self.as_json else line(item)) + 1

    @property
    def _level_to_write(self) -> Level:
        """`recall` only reads, but it opens a session where it may."""
        return "write" if self.level == "read" else self.level

    def _in_session(self, function: Callable[[Db], T]) -> Callable[[Db], T]:
        def run(db: Db) -> T:
            # A reader joins no session and has no folder watched: both would lead to writes.
            if self.may_write and not self.attendance.has_looked:
                self.attendance.look(db)
                self.services.code.watcher.attend(db, self.caller)
                self.services.capture.notes.attend(self.caller)
            return function(db)

        return run


@asynccontextmanager
async def following(items: Generator[T, None, None]) -> AsyncIterator[AsyncIterator[T]]:
    """Reads a generator in a thread. Leaving the block closes it, which ends its process."""

    async def each() -> AsyncIterator[T]:
        while (item := await anyio.to_thread.run_sync(next, items, None)) is not None:
            yield item

    try:
        yield each()
    finally:
        items.close()


def _without_quotes(result: msgspec.Struct) -> Any:
    """A result lists in `QUOTES` the fields that hold a memory's text. No receipt keeps those."""
    return msgspec.structs.replace(result, **dict.fromkeys(getattr(result, "QUOTES", ())))
