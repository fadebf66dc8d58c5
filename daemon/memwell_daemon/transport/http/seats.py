"""A client id for each caller that sends none, so that `checkpoint` follows its `recall`.

An MCP session cannot be that id: the newer protocol has none, and some clients open one for
every call. So a caller keeps one seat, and gets another only for a second stream at the same time.
"""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count

from memwell_daemon.sessions.presence import LEASE_MS
from memwell_daemon.text.times import now_ms
from memwell_daemon.transport.peer import Peer

MAX_SEATS = 64


@dataclass
class _Seat:
    kind: int
    conversation: str | None = None
    used_at: int = 0
    presence: ExitStack = field(default_factory=ExitStack)


class Seats:
    """Of one credential."""

    def __init__(self) -> None:
        self._seats: dict[str, _Seat] = {}  # the latest used comes last
        self._streams: Counter[str | None] = Counter()

    def take(self, peer: Peer, purpose: str, conversation: str | None) -> str:
        """`purpose` tells apart the programs and default projects that share a token."""
        kind = zlib.crc32(purpose.encode(errors="replace"))
        alike = [(id, seat) for id, seat in reversed(self._seats.items()) if seat.kind == kind]
        own = (id for id, seat in alike if seat.conversation == conversation)
        free = (id for id, seat in alike if seat.conversation not in self._streams)
        new = (id for n in count(1) if (id := f"http-{kind:08x}-{n}") not in self._seats)
        id = next(own, None) or next(free, None) or next(new)
        if not (seat := self._seats.pop(id, None)):
            seat = _Seat(kind)
            presence = peer.services.roster.presence
            seat.presence.enter_context(presence.connected(peer.client_id(id), None))
        seat.conversation, seat.used_at = conversation, now_ms()
        self._seats[id] = seat
        if len(self._seats) > MAX_SEATS:
            self._leave(next(iter(self._seats)))
        return id

    @contextmanager
    def streaming(self, conversation: str) -> Iterator[None]:
        self._streams[conversation] += 1
        try:
            yield
        finally:
            self._streams -= Counter([conversation])

    def leave_unused(self) -> None:
        for id, seat in list(self._seats.items()):
            if seat.conversation not in self._streams and now_ms() - seat.used_at > LEASE_MS:
                self._leave(id)

    def leave_all(self) -> None:
        for id in list(self._seats):
            self._leave(id)

    def _leave(self, id: str) -> None:
        self._seats.pop(id).presence.close()
