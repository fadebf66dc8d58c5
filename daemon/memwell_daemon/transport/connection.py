"""One client on the Unix socket: the hellos, and then MCP, a line at a time."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
import msgspec
from anyio.abc import SocketStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.server.runner import serve_dual_era_loop
from mcp.shared.message import SessionMessage

from memwell import __version__, wire
from memwell.errors import MemwellError
from memwell.roots import dig
from memwell_daemon.core.access import OWNER, Identity, parse_grants
from memwell_daemon.tools.services import Services
from memwell_daemon.transport import mcp_server
from memwell_daemon.transport.peer import Options, Peer

MAX_IN_FLIGHT = 64  # beyond this, a client's further requests wait in its socket
HELLO_TIMEOUT_S = 30
GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream)

log = logging.getLogger(__name__)


class Hello(Options):
    name: str | None = None
    grants: tuple[str, ...] = ()
    client: str | None = None  # as in the stamps of its calls
    pid: int | None = None

    def identity(self) -> Identity:
        """Gives the caller's identity. On the user's own socket, only one that asks is confined."""
        return Identity(name=self.name, grants=parse_grants(self.grants) or OWNER.grants)


class Connection:
    def __init__(self, stream: SocketStream) -> None:
        self._stream = stream
        self._sending = anyio.Lock(fast_acquire=True)
        self._unanswered: list[wire.RequestId] = []  # a careless client uses one id many times
        self._answered = anyio.Event()
        self._reading = anyio.CancelScope()
        self._is_draining = False

    async def serve(self, services: Services) -> None:
        lines = self._lines()
        hello = None
        with anyio.move_on_after(HELLO_TIMEOUT_S):
            hello = await self._greet(await anext(lines, b""))
        if not hello:
            return
        peer = Peer(services, hello.identity(), hello)
        server = mcp_server.serving(peer)
        to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception](
            MAX_IN_FLIGHT
        )
        replies, from_server = anyio.create_memory_object_stream[SessionMessage](1)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._read, lines, to_server)
            tasks.start_soon(self._write, from_server)
            with services.roster.presence.connected(peer.client_id(hello.client), hello.pid):
                await serve_dual_era_loop(server, requests, replies, lifespan_state=peer)

    def drain(self) -> None:
        """Takes no more requests, and ends once those that it has taken are answered."""
        self._is_draining = True
        self._reading.cancel()

    async def refuse(self, error: MemwellError) -> None:
        """Answers the client's hello with an error."""
        with anyio.move_on_after(1):
            await anext(self._lines(), b"")  # closing with the hello unread would reset the socket
            await self._answer_hello(error=error.as_dict())

    async def _greet(self, line: bytes) -> Hello | None:
        try:
            hello = msgspec.json.decode(line, type=dict[str, Hello])[wire.HELLO]
            hello.identity()
        except MemwellError as error:
            await self._answer_hello(error=error.as_dict())
        except (msgspec.DecodeError, ValueError, KeyError, RecursionError):
            bad = MemwellError("bad_message", "The first line is no hello.", "Use memwell-shim.")
            await self._answer_hello(error=bad.as_dict())
        else:
            await self._answer_hello(version=__version__, pid=os.getpid())
            return hello
        return None

    async def _answer_hello(self, **answer: object) -> None:
        await self._send(wire.encode({wire.HELLO: answer}))

    async def _lines(self) -> AsyncIterator[bytes]:
        splitter = wire.LineSplitter()
        with suppress(*GONE):
            while True:
                for line in splitter.feed(await self._stream.receive(wire.READ_BYTES)):
                    yield line

    async def _read(
        self,
        lines: AsyncIterator[bytes],
        to_server: MemoryObjectSendStream[SessionMessage | Exception],
    ) -> None:
        with to_server, suppress(*GONE):
            with self._reading:
                async for line in lines:
                    try:
                        await to_server.send(SessionMessage(self._parse(line)))
                    except wire.BadMessage as bad:
                        await self._send(wire.encode(bad.reply))
                    await self._until_unanswered(MAX_IN_FLIGHT - 1)
            if self._is_draining:
                await self._until_unanswered(0)

    def _parse(self, line: bytes) -> types.JSONRPCMessage:
        raw = wire.decode(line)
        try:
            message = types.jsonrpc_message_adapter.validate_python(raw, by_name=False)
        except ValueError:
            raise wire.not_json_rpc(line) from None
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered.append(message.id)
        elif raw.get("id") is not None and "method" in raw:
            raise wire.not_json_rpc(line)
        elif raw.get("method") == "notifications/cancelled":
            self._settle(dig(raw, "params", "requestId"))
        return message

    def _settle(self, request_id: Any) -> None:
        with suppress(ValueError):  # it was cancelled and answered at once
            self._unanswered.remove(request_id)
        self._answered.set()

    async def _until_unanswered(self, most: int) -> None:
        while len(self._unanswered) > most:
            self._answered = anyio.Event()
            await self._answered.wait()

    async def _write(self, from_server: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async with from_server:
            async for item in from_server:
                await self._send(_encode(item.message))
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    self._settle(item.message.id)

    async def _send(self, line: bytes) -> None:
        async with self._sending:
            with suppress(*GONE):  # reading finds that out too, and ends the connection
                await self._stream.send(line)


def _encode(message: types.JSONRPCMessage) -> bytes:
    try:
        return message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
    except ValueError:  # it echoes a lone surrogate
        return wire.encode(message.model_dump(by_alias=True, exclude_unset=True))
