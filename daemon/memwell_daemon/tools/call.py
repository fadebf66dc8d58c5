"""One call of an operation: its caller, and its ways to the database."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgspec

from memwell_daemon.core import budget
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.content import as_json
from memwell_daemon.core.records import Notice, Project, Revision
from memwell_daemon.store import receipts, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.tools.services import Services
from memwell_daemon.workspace import scope
from memwell_daemon.workspace.scope import Scope

T = TypeVar("T")
R = TypeVar("R", bound=msgspec.Struct)
OnProgress = Callable[[float, str], Awaitable[None]]


async def _ignore_progress(share: float, message: str) -> None:
    pass


class Call(msgspec.Struct):
    """Handlers reach projects and memories only through `scope`, `target` and `memory`."""

    services: Services
    caller: Caller
    as_json: bool = True
    progress: OnProgress = _ignore_progress

    def scope(self, db: Db, project: str | None) -> Scope:
        return scope.for_reading(db, self.caller, project)

    def target(self, db: Db, project: str | None) -> tuple[Project, list[Notice]]:
        return scope.for_writing(db, self.caller, project)

    def memory(self, db: Db, id: str, field: str) -> Revision:
        return revisions.require(db, id.strip().lower(), field)

    def read(
        self, function: Callable[[Db], T], first: Callable[[], None] | None = None
    ) -> Awaitable[T]:
        return asyncio.wrap_future(self.services.database.read(function, first))

    def write(self, function: Callable[[Db], T]) -> Awaitable[T]:
        """Queued at once, so that writes keep the order in which their calls arrived."""
        future = self.services.database.write(function)
        future.add_done_callback(lambda _: self.services.indexer.wake())
        return asyncio.wrap_future(future)

    def write_once(self, function: Callable[[Db], R], result: type[R]) -> Awaitable[R]:
        """A call that is sent again gets its first answer, and changes nothing."""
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

    def cost(self, item: T, line: Callable[[T], str]) -> int:
        """In tokens, in the form that this caller gets."""
        return budget.tokens(as_json(item) if self.as_json else line(item)) + 1


def _without_quotes(result: msgspec.Struct) -> Any:
    """A result lists in `QUOTES` the fields that hold a memory's text. No receipt keeps those."""
    return msgspec.structs.replace(result, **dict.fromkeys(getattr(result, "QUOTES", ())))
