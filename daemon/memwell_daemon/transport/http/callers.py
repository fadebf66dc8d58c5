"""Those who call with a credential: what is kept for each, and the `Peer` of each request."""

import secrets
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated, Any

import anyio
from anyio.abc import TaskStatus
from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request

from memwell import wire
from memwell_daemon.core import arguments
from memwell_daemon.core.access import Identity
from memwell_daemon.sessions.presence import LEASE_MS
from memwell_daemon.text.times import now_ms
from memwell_daemon.transport.http.site import MAX_OPEN, Site, credential_of, too_many_at_once
from memwell_daemon.transport.peer import Options, Peer

SSE_MESSAGES = "/messages"
MAX_MCP_SESSIONS = 1000
TIDY_EVERY_S = 60

MAX_SEATS = 64


class Query(Options):
    project: Annotated[str, arguments.about("The default project", max_length=256)] | None = None


class Guest:
    """One credential's. Its MCP sessions are kept apart, so no other can find them."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.seats = Seats()
        self.sse = SseServerTransport(SSE_MESSAGES, max_request_body_size=wire.MAX_MESSAGE_BYTES)
        # Its further calls wait, which leaves a reader for the others.
        at_once = max(1, site.services.settings.daemon.readers - 1)
        self.running = anyio.Semaphore(at_once, fast_acquire=True)
        self.has_arrived = anyio.Event()
        self.is_leaving = False
        self.visits = 0
        self.seen_at = now_ms()
        self._managers: dict[Server[Peer], StreamableHTTPSessionManager] = {}
        self._starting = anyio.Lock(fast_acquire=True)
        self._tasks = anyio.create_task_group()

    async def stay(self) -> None:
        """Runs until the guest has been away for as long as a lease lasts."""
        try:
            async with self._tasks:
                self.has_arrived.set()
                while self.visits or now_ms() - self.seen_at < LEASE_MS:
                    await anyio.sleep(TIDY_EVERY_S)
                    self.seats.leave_unused()
                self.is_leaving = True
                self._tasks.cancel_scope.cancel()
        finally:
            self.seats.leave_all()

    @contextmanager
    def visiting(self) -> Iterator[None]:
        """Counts a request as under way, for as long as the block lasts."""
        self.visits += 1
        try:
            yield
        finally:
            self.visits, self.seen_at = self.visits - 1, now_ms()

    async def sessions(self, server: Server[Peer]) -> StreamableHTTPSessionManager:
        """Gives this guest's manager of MCP sessions, which is started at first use."""
        async with self._starting:
            if server not in self._managers:
                self._managers[server] = await self._tasks.start(_manage_sessions, server)
        return self._managers[server]


class HttpPeer(Peer):
    def __init__(self, guest: Guest, identity: Identity, query: Query) -> None:
        super().__init__(guest.site.services, identity, query)
        self.guest = guest
        self.conversation: str | None = None  # its MCP session or stream, if it has one
        self.number: int | None = None  # of a call that may be a resend
        self._project = query.project or None

    async def call(self, name: str, given: dict[str, Any], **options: Any) -> str:
        guest = self.guest
        if guest.running.statistics().tasks_waiting >= MAX_OPEN:  # SSE answers a POST at once
            raise too_many_at_once()
        options["stamp"] = options.get("stamp") or self._stamp(options.get("client_name", ""))
        with guest.site.working():
            async with guest.running:
                return await super().call(name, given, **options)

    def _stamp(self, client_name: str) -> wire.Message:
        purpose = f"{client_name}/{self._project}"
        client = self.guest.seats.take(self, purpose, self.conversation)
        number = secrets.randbits(63) if self.number is None else self.number
        return {"client": client, "number": number, "project": self._project}


class Callers:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._guests: dict[str, Guest] = {}

    async def peer(self, request: Request, has_all_tools: bool = False) -> HttpPeer:
        """Returns the peer for a request.

        Raises: MemwellError, without a good token or with a bad query string.
        """
        credential, query = credential_of(request.scope), _query(request)
        if has_all_tools and not query.profile:  # a profile withholds tools on purpose
            query.tools = [*query.tools, "all"]
        return HttpPeer(await self.guest(request), credential.identity, query)

    async def guest(self, request: Request) -> Guest:
        """Gives what is kept for the request's credential, and sets that up if need be."""
        id = credential_of(request.scope).id
        if not (guest := self._guests.get(id)) or guest.is_leaving:
            guest = self._guests[id] = Guest(self._site)
            self._site.tasks.start_soon(self._host, id, guest)
        guest.seen_at = now_ms()
        await guest.has_arrived.wait()
        return guest

    async def _host(self, id: str, guest: Guest) -> None:
        with self._site.until_revoked(id):
            await guest.stay()
        if self._guests.get(id) is guest:
            del self._guests[id]


@dataclass
class _Seat:
    kind: int
    conversation: str | None = None
    used_at: int = 0
    presence: ExitStack = field(default_factory=ExitStack)


async def _manage_sessions(
    server: Server[Peer], task_status: TaskStatus[StreamableHTTPSessionManager]
) -> None:
    manager = StreamableHTTPSessionManager(
        server, max_request_body_size=wire.MAX_MESSAGE_BYTES, max_sessions=MAX_MCP_SESSIONS
    )
    async with manager.run():
        task_status.started(manager)
        await anyio.sleep_forever()


def _query(request: Request) -> Query:
    given = request.query_params
    return arguments.parse(Query, {name: ",".join(given.getlist(name)) for name in given})


class Seats:
    """Client ids for one credential's callers that send none, so `checkpoint` follows `recall`.

    An MCP session cannot be that id: the newer protocol has none, and some clients open one for
    every call. So a caller keeps one seat, and gets another only for a second, concurrent stream.
    """

    def __init__(self) -> None:
        self._seats: dict[str, _Seat] = {}  # the latest used comes last
        self._streams: Counter[str | None] = Counter()

    def take(self, peer: Peer, purpose: str, conversation: str | None) -> str:
        """Returns a client id for a caller that sends none.

        `purpose` tells apart the programs and default projects that share a token.
        """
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
        """Keeps a conversation from counting as unused while its stream is open."""
        self._streams[conversation] += 1
        try:
            yield
        finally:
            self._streams -= Counter([conversation])

    def leave_unused(self) -> None:
        """Gives up the seats whose lease has run out, unless they have a stream open."""
        for id, seat in list(self._seats.items()):
            if seat.conversation not in self._streams and now_ms() - seat.used_at > LEASE_MS:
                self._leave(id)

    def leave_all(self) -> None:
        for id in list(self._seats):
            self._leave(id)

    def _leave(self, id: str) -> None:
        self._seats.pop(id).presence.close()
