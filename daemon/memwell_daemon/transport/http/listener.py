"""One TCP port: its connections, the slow ones among them, and the drain at the end."""

import asyncio
import logging
import socket
import ssl
import time
from contextlib import suppress
from typing import Any

import anyio
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn import Config
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from memwell_daemon.transport.http.site import Site
from memwell_daemon.transport.unix_socket import DRAIN_S

MAX_CONNECTIONS = 256
REQUEST_TIMEOUT_S = 30  # for a connection to come up with its next request's headers
EVICTABLE_AFTER_S = 0.5
ACCEPT_GAP_S = 0.002  # so that a flood of connections leaves the daemon time for its work
POLL_S = 0.05

log = logging.getLogger(__name__)


class _Connection(H11Protocol):
    """uvicorn's, which by itself waits for ever for a request that never ends."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.life = anyio.CancelScope()
        self._waiting_since = time.monotonic()

    @property
    def idle_s(self) -> float:
        """Gives how long it has waited for its client to ask, or to read."""
        is_serving = self.cycle and not (self.cycle.response_complete or self.flow.write_paused)
        return 0 if is_serving else time.monotonic() - self._waiting_since

    def on_response_complete(self) -> None:
        self._waiting_since = time.monotonic()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._waiting_since = time.monotonic()
        super().pause_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.life.cancel()


class Listener:
    """uvicorn's own server takes over the signals, and wakes ten times a second."""

    def __init__(
        self, site: Site, app: ASGIApp, listening: socket.socket, tls: ssl.SSLContext | None
    ) -> None:
        self.site = site
        self._app = app
        self._listening = listening
        self._tls = tls
        self._config = Config(
            self._answer,
            interface="asgi3",
            http=_Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=REQUEST_TIMEOUT_S,
        )
        self._config.load()
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # or strangers fill the log
        self._state = ServerState()
        self._connections: set[_Connection] = set()
        self._requests: set[anyio.CancelScope] = set()
        self._accepting = anyio.CancelScope()

    async def serve(self) -> None:
        async with self.site.tasks as tasks:
            with self._listening, self._accepting:
                await self._accept()
            await self._finish()
            tasks.cancel_scope.cancel()

    def drain(self) -> None:
        self._accepting.cancel()

    async def _finish(self) -> None:
        """Calls are answered first, and then the streams that may carry the answers are ended."""
        for connection in self._connections:
            if connection.transport:
                connection.shutdown()
        with anyio.move_on_after(DRAIN_S - 1):
            while self.site.busy:
                await anyio.sleep(POLL_S)
        if self._requests:
            await anyio.sleep(POLL_S)
        for request in self._requests:
            request.cancel()
        with anyio.move_on_after(0.5):
            while any(connection.transport for connection in self._connections):
                await anyio.sleep(POLL_S)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        with anyio.CancelScope() as request:
            self._requests.add(request)
            try:
                await self._app(scope, receive, send)
            finally:
                self._requests.discard(request)

    async def _accept(self) -> None:
        while True:
            await anyio.wait_readable(self._listening)
            await self._make_room()
            try:
                accepted, _ = self._listening.accept()
            except (BlockingIOError, ConnectionError):
                continue
            except OSError as error:  # out of descriptors, say
                log.error("accepting an HTTP client failed: %s", error.strerror)
                await anyio.sleep(0.5)
                continue
            self._connections.add(connection := _Connection(self._config, self._state, {}))
            self.site.tasks.start_soon(self._keep, connection, accepted)
            await anyio.sleep(ACCEPT_GAP_S)

    async def _make_room(self) -> None:
        """So that connections which say nothing cannot keep out one that has a request."""
        while len(self._connections) >= MAX_CONNECTIONS:
            idlest = max(self._connections, key=lambda connection: connection.idle_s)
            if idlest.idle_s > EVICTABLE_AFTER_S:
                idlest.life.cancel()
                self._connections.discard(idlest)
            else:
                await anyio.sleep(POLL_S)

    async def _keep(self, connection: _Connection, accepted: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        try:
            with connection.life, suppress(OSError):  # a failed handshake is one
                accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                connection.life.deadline = anyio.current_time() + REQUEST_TIMEOUT_S
                await loop.connect_accepted_socket(lambda: connection, accepted, ssl=self._tls)
                connection.life.deadline = float("inf")
                while (left_s := REQUEST_TIMEOUT_S - connection.idle_s) > 0:
                    await anyio.sleep(left_s)
        finally:
            self._connections.discard(connection)
            if connection.transport:
                connection.transport.abort()
