"""One client on the Unix socket: the hellos, and then MCP, a line at a time."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import suppress

import anyio
import msgspec
from anyio.abc import TaskGroup

from memwell import __version__, wire
from memwell.errors import MemwellError
from memwell.roots import dig
from memwell_daemon.core.access import OWNER, Identity, parse_grants
from memwell_daemon.tools.services import Services
from memwell_daemon.transport import sdk, tool_call
from memwell_daemon.transport.peer import Options, Peer
from memwell_daemon.transport.tool_call import ToolCall

MAX_IN_FLIGHT = 64  # beyond this, a client's further requests wait in its socket
HELLO_TIMEOUT_S = 30

# The SDK takes a connection's era from the first request that it sees, which a call may not be.
_MODERN_OPENING: wire.Message = {
    "jsonrpc": "2.0",
    "id": "memwell-opening",
    "method": "ping",
    "params": {"_meta": {wire.VERSION_KEY: wire.MODERN_VERSION, wire.CAPABILITIES_KEY: {}}},
}


class Hello(Options):
    name: str | None = None
    grants: tuple[str, ...] = ()
    client: str | None = None  # as in the stamps of its calls
    pid: int | None = None

    def identity(self) -> Identity:
        """Gives the caller's identity. On the user's own socket, only one that asks is confined."""
        return Identity(name=self.name, grants=parse_grants(self.grants) or OWNER.grants)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._unanswered: list[wire.RequestId] = []  # a careless client uses one id many times
        self._running: dict[str, anyio.CancelScope] = {}  # the calls, by their ids as text
        self._answered = asyncio.Event()
        self._reading = anyio.CancelScope()
        self._is_draining = False
        self._is_modern: bool | None = None  # its first request decides
        self._handshake: wire.Message | None = None  # until that is answered
        self._client_name: str | None = None  # once the SDK has accepted the handshake
        self._sdk: sdk.Session | None = None

    async def serve(self, services: Services) -> None:
        lines = self._lines()
        hello = None
        with anyio.move_on_after(HELLO_TIMEOUT_S):
            hello = await self._greet(await anext(lines, b""))
        if not hello:
            return
        peer = Peer(services, hello.identity(), hello)
        with services.roster.presence.connected(peer.client_id(hello.client), hello.pid):
            async with anyio.create_task_group() as tasks:
                with self._reading:
                    async for line in lines:
                        try:
                            await self._take(line, peer, tasks)
                        except wire.BadMessage as bad:
                            await self._send(bad.reply)
                        # What follows a handshake waits for it, so that calls keep their order.
                        while self._handshake or len(self._unanswered) >= MAX_IN_FLIGHT:
                            await self._next_answer()
                while self._is_draining and self._unanswered:
                    await self._next_answer()
                tasks.cancel_scope.cancel()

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
        await self._send({wire.HELLO: answer})

    async def _lines(self) -> AsyncIterator[bytes]:
        splitter = wire.LineSplitter()
        with suppress(OSError):
            while chunk := await self._reader.read(wire.READ_BYTES):
                for line in splitter.feed(chunk):
                    yield line

    async def _take(self, line: bytes, peer: Peer, tasks: TaskGroup) -> None:
        """Starts a tool's call, or hands the message to the SDK. Raises: BadMessage."""
        message = wire.decode(line)
        method, is_modern = message.get("method"), self._is_modern
        if is_modern is None:
            is_modern = method != "initialize" and tool_call.has_envelope(message)
        if call := tool_call.read(message, is_modern, self._client_name):
            self._is_modern = is_modern
            self._unanswered.append(call.id)
            scope = self._running[str(call.id)] = anyio.CancelScope()
            tasks.start_soon(self._answer, call, peer, scope)
            return
        session = self._sdk = self._sdk or await self._start_sdk(peer, tasks)
        if not (parsed := sdk.parse(message)):
            raise wire.not_json_rpc(line)
        if method == "notifications/cancelled":
            self._cancel(dig(message, "params", "requestId"))
        elif method is not None and message.get("id") is not None:
            self._is_modern = is_modern
            self._unanswered.append(message["id"])
            self._handshake = message if method == "initialize" else None
        with anyio.CancelScope(shield=True):  # a drain now would wait for its answer in vain
            await session.inbox.send(parsed)

    async def _start_sdk(self, peer: Peer, tasks: TaskGroup) -> sdk.Session:
        await sdk.loaded()
        session = sdk.Session(peer, self._from_sdk, tasks, MAX_IN_FLIGHT)
        if self._is_modern and (opening := sdk.parse(_MODERN_OPENING)):
            session.inbox.send_nowait(opening)
        return session

    async def _answer(self, call: ToolCall, peer: Peer, scope: anyio.CancelScope) -> None:
        with scope:
            reply = await call.answer(peer, self._send)
        if self._running.get(str(call.id)) is scope:
            del self._running[str(call.id)]
        if not scope.cancel_called:
            await self._send(reply)
        self._settle(call.id)

    async def _from_sdk(self, message: wire.Message) -> None:
        if message.get("id") == _MODERN_OPENING["id"]:
            return
        await self._send(message)
        if "method" in message:
            return
        if self._handshake and message.get("id") == self._handshake["id"]:
            if "result" in message:
                self._client_name = dig(self._handshake, "params", "clientInfo", "name")
            self._handshake = None
        self._settle(message.get("id"))

    def _cancel(self, request_id: object) -> None:
        if scope := self._running.get(str(request_id)):
            scope.cancel()
        else:
            self._settle(request_id)  # the SDK will not answer it

    def _settle(self, request_id: object) -> None:
        if request_id in self._unanswered:  # or it was cancelled and answered at once
            self._unanswered.remove(request_id)
        self._answered.set()

    async def _next_answer(self) -> None:
        self._answered.clear()
        await self._answered.wait()

    async def _send(self, message: wire.Message) -> None:
        if not self._writer.is_closing():
            self._writer.write(wire.encode(message))
            with suppress(OSError):  # reading finds that out too, and ends the connection
                await self._writer.drain()
