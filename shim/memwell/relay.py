"""Carries MCP between one client and whichever daemon is current, losing no call."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from memwell import wire
from memwell.connection import Connection, connect, connect_if_running
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell.roots import Roots, dig
from memwell.stamp import Stamper

REPLAYED = "memwell-replayed-handshake"
TICK_S = 0.5


class Request:
    """A request that has had no answer yet."""

    def __init__(self, message: wire.Message) -> None:
        self.method: str = message["method"]
        self.line = wire.encode(message)
        self.sends = 0


class Relay:
    """Other threads only post events; all state belongs to the thread in `run`."""

    def __init__(
        self, home: Home, hello: wire.Message, project: str | None, write: Callable[[bytes], None]
    ) -> None:
        self._home = home
        self._write = write
        self._stamper = Stamper(project, is_for_model=True)
        self._hello = hello | {"client": self._stamper.client, "pid": os.getpid()}
        self._roots = Roots()
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._connection: Connection | None = None
        self._handshake: list[wire.Message] = []
        self._unanswered: dict[wire.RequestId, Request] = {}
        self._awaiting_roots: list[wire.Message] = []
        self._client_done = False
        self.on_hook: Callable[[object], str] = lambda given: ""

    def post(self, line: bytes) -> None:
        self._events.put(partial(self._from_client, line))

    def post_end(self) -> None:
        self._events.put(partial(setattr, self, "_client_done", True))

    def run(self) -> None:
        """Returns when the client has sent its last request and had every answer."""
        while not self._client_done or self._unanswered or self._awaiting_roots:
            settled = self._connection and not self._awaiting_roots
            try:
                self._events.get(timeout=None if settled else TICK_S)()
            except Empty:
                self._rejoin()
            while self._awaiting_roots and not self._roots.awaited:
                self._forward_call(self._awaiting_roots.pop(0))
            if self._unanswered and not self._connection:
                self._reconnect()

    def leave(self) -> None:
        """Says goodbye before the process ends. A socket needs none, since closing says it all."""

    def _from_client(self, line: bytes) -> None:
        try:
            message = wire.decode(line)
        except wire.BadMessage as bad:
            return self._reply(bad.reply)
        if "method" not in message and ("result" in message or "error" in message):
            return self._roots.take(message.get("result"))  # the only thing a client is asked
        if not isinstance(message.get("method"), str):
            return self._reply(wire.not_json_rpc(line).reply)
        if message.get("id") is None:
            return self._notify(message)
        if message["method"] == "initialize":
            return self._initialize(message)
        if message["method"] == "tools/call" and isinstance(message.get("params"), dict):
            if message["params"].get("name") == wire.HOOK:
                return threading.Thread(target=self._hook, args=[message], daemon=True).start()
            if self._stamper.needs_roots and (question := self._roots.counter_question(message)):
                return self._reply(question)
            return self._awaiting_roots.append(message)
        return self._forward(message)

    def _hook(self, call: wire.Message) -> None:
        printed = self.on_hook(call["params"].get("arguments")) or "{}"
        result = {"content": [{"type": "text", "text": printed}], "resultType": "complete"}
        reply = {"jsonrpc": "2.0", "id": call["id"], "result": result}
        self._events.put(partial(self._reply, reply))

    def _initialize(self, message: wire.Message) -> None:
        # A connection keeps the era of its first request, and that may have been a probe.
        self._disconnect()
        for request_id in list(self._unanswered):
            self._fail(request_id, MemwellError("cancelled", "A handshake began.", "Ask again."))
        self._roots.offered = dig(message, "params", "capabilities", "roots") is not None
        self._handshake = [{**message, "id": REPLAYED}]
        self._forward(message)

    def _notify(self, message: wire.Message) -> None:
        method = message["method"]
        if method == "notifications/initialized":
            self._handshake[1:] = [message]
        elif method == "notifications/cancelled":
            cancelled = dig(message, "params", "requestId")
            self._awaiting_roots = [c for c in self._awaiting_roots if c["id"] != cancelled]
            if isinstance(cancelled, wire.RequestId):
                self._unanswered.pop(cancelled, None)
        self._send(wire.encode(message))
        roots_due = method in ("notifications/initialized", "notifications/roots/list_changed")
        if roots_due and self._roots.offered and self._stamper.needs_roots:
            self._reply(self._roots.question())

    def _forward_call(self, call: wire.Message) -> None:
        self._stamper.root = self._roots.folder
        self._stamper.stamp(call["params"])
        self._forward(call)

    def _forward(self, message: wire.Message) -> None:
        request = self._unanswered[message["id"]] = Request(message)
        self._send(request.line)

    def _from_daemon(self, connection: Connection, line: bytes) -> None:
        if connection is not self._connection:
            return
        message = json.loads(line)
        if wire.was_cut_off(message):
            self._disconnect()
        elif message.get("id") is None:
            self._write(line)
        elif message["id"] in self._unanswered:
            del self._unanswered[message["id"]]
            self._write(line)

    def _listen(self, connection: Connection) -> None:
        with suppress(OSError, ValueError):
            while True:
                self._events.put(partial(self._from_daemon, connection, connection.receive()))
        self._events.put(partial(self._lost, connection))

    def _lost(self, connection: Connection) -> None:
        if connection is self._connection:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _reconnect(self) -> None:
        try:
            self._resume(connect(self._home, self._hello))
        except MemwellError as error:
            for request_id in list(self._unanswered):
                self._fail(request_id, error)

    def _rejoin(self) -> None:
        """An idle shim joins a daemon that came back, but leaves a stopped one stopped."""
        if not self._connection:
            with suppress(MemwellError):
                if connection := connect_if_running(self._home, self._hello):
                    self._resume(connection)

    def _resume(self, connection: Connection) -> None:
        self._connection = connection
        threading.Thread(target=self._listen, args=[connection], daemon=True).start()
        if self._handshake and not self._is_shaking_hands():
            self._send(b"".join(map(wire.encode, self._handshake)))
        for request_id, request in list(self._unanswered.items()):
            request.sends += 1
            if request.sends > wire.MAX_SENDS:
                self._fail(request_id, wire.keeps_crashing())
            else:
                self._send(request.line)

    def _is_shaking_hands(self) -> bool:
        return any(request.method == "initialize" for request in self._unanswered.values())

    def _send(self, line: bytes) -> None:
        if self._connection:
            with suppress(OSError):  # `_listen` reports the loss, and the request is sent again
                self._connection.send(line)

    def _fail(self, request_id: wire.RequestId, error: MemwellError) -> None:
        if self._unanswered.pop(request_id).method == "tools/call":
            self._reply(wire.tool_error_reply(request_id, error))
        else:
            self._reply(wire.error_reply(request_id, wire.INTERNAL_ERROR, error))

    def _reply(self, message: wire.Message) -> None:
        self._write(wire.encode(message))
