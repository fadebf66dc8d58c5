"""Cuts a conversation into exchanges, and makes a row of each."""

from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

import msgspec

from memwell_daemon.core.records import CAPTURED_FROM, EXCHANGE
from memwell_daemon.importers.rows import Edge, Row
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.importers.transcripts.events import Edit, Event, Turn
from memwell_daemon.importers.transcripts.fixes import Fixes
from memwell_daemon.text.exchanges import Exchange

MAX_FILES = 20


class _Open(msgspec.Struct):
    first: Turn
    last: Turn
    files: list[str] = []
    fixes: Fixes = msgspec.field(default_factory=Fixes)
    has_grown: bool = False


class Exchanges(msgspec.Struct):
    """Sees a conversation's cleaned events in order, and holds only the exchange that is open."""

    project: str | None
    open: _Open | None = None

    def see(self, event: Event, is_new: bool = True) -> Iterator[Row]:
        """Yields the exchange that the event closes, if it has gained anything new."""
        if isinstance(event, Turn) and event.role == "user":
            yield from self.flush()
            self.open = _Open(event, event)
        if not (held := self.open):
            return
        held.has_grown |= is_new
        if isinstance(event, Edit):
            event = Edit(relative(event.path, held.first.conversation.folder))
            held.files = [*(f for f in held.files if f != event.path), event.path][-MAX_FILES:]
        elif isinstance(event, Turn):
            held.last = event
        held.fixes.see(event)

    def flush(self) -> Iterator[Row]:
        """Yields the open exchange as it stands. It may yet grow, under the same identity."""
        if not (held := self.open) or not held.has_grown or held.last.role != "assistant":
            return
        held.has_grown = False
        exchange = Exchange(held.first.text[:400], [], [held.last.text[:600]], held.fixes.found)
        given = {"content": msgspec.to_builtins(exchange), "kind": EXCHANGE, "files": held.files}
        identity = f"{EXCHANGE}/{conversations.identity_of(held.first)}"
        quoted = [conversations.identity_of(turn) for turn in (held.first, held.last)]
        row = conversations.row_at(held.last, identity, given, self.project)
        yield row._replace(ties=[Edge(identity, CAPTURED_FROM, turn) for turn in quoted])


def relative(path: str, folder: str | None) -> str:
    """Gives a file's path within the folder. The transcript may be from another system."""
    flavour = PureWindowsPath if PureWindowsPath(folder or path).drive else PurePosixPath
    file = flavour(path)
    if folder and file.is_relative_to(folder):
        return file.relative_to(folder).as_posix()
    return str(file) if file.is_absolute() else file.as_posix()
