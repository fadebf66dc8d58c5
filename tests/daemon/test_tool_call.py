"""`tools/call` on the socket, which the daemon answers without the SDK."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from memwell import wire
from memwell_daemon.transport import sdk, tool_call
from memwell_daemon.transport.peer import Peer
from tests.support.sandbox import PATIENCE_S

ENVELOPE = {wire.VERSION_KEY: wire.MODERN_VERSION, wire.CAPABILITIES_KEY: {}}
OPENING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "editor", "version": "1"},
}
METAS = [
    {},
    {"progressToken": "p"},
    {"progressToken": [1]},
    ENVELOPE,
    ENVELOPE | {"progressToken": 7, wire.CLIENT_INFO_KEY: {"name": "app", "version": "1"}},
    ENVELOPE | {wire.CLIENT_INFO_KEY: {"name": "app"}},
    ENVELOPE | {wire.VERSION_KEY: "2999-01-01"},
    {wire.VERSION_KEY: wire.MODERN_VERSION},
]


class Line:
    def __init__(self, box, closing):
        self._socket = closing.enter_context(socket.socket(socket.AF_UNIX))
        self._socket.settimeout(PATIENCE_S)
        self._socket.connect(str(box.home.socket))
        self._replies = closing.enter_context(self._socket.makefile("rb"))
        self._socket.sendall(wire.encode({wire.HELLO: {}}))
        self._replies.readline()

    def send(self, id, method, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self._socket.sendall(wire.encode(message | ({} if id is None else {"id": id})))

    def until(self, id):
        """Lists what comes, up to the reply with this id."""
        heard = [json.loads(self._replies.readline())]
        return heard if heard[0].get("id") == id else heard + self.until(id)

    def ask(self, method, **params):
        self.send(1, method, **params)
        return self.until(1)


@pytest.fixture
def dial(box):
    box.start()
    with ExitStack() as closing:
        yield lambda: Line(box, closing)


@pytest.mark.parametrize("opening", ["handshake", "modern call", "bad handshake", None])
def test_each_reply_is_the_one_that_the_sdk_would_give(dial, monkeypatch, opening):
    async def echo(peer, name, given, *, client_name, progress, **_):
        await progress(0.5, "halfway")
        if name == "fails":
            raise wire.keeps_crashing()
        return f"{client_name} {name} {given}"

    def converse(meta):
        line = dial()
        if opening == "modern call":
            line.ask("tools/call", name="first", _meta=ENVELOPE)
        elif opening:
            line.ask("initialize", **OPENING if opening == "handshake" else {})
        return [
            line.ask("tools/call", name="works", arguments={"é": 1}, _meta=meta),
            line.ask("tools/call", name="fails", _meta=meta),
            line.ask("tools/call", name="works", arguments=[], _meta=meta),
            line.ask("resources/list", _meta=meta),
            line.ask("initialize", **OPENING),
        ]

    monkeypatch.setattr(Peer, "call", echo)
    direct = list(map(converse, METAS))
    monkeypatch.setattr(tool_call, "read", lambda *_: None)
    assert direct == list(map(converse, METAS))


def test_a_cancelled_call_is_stopped_and_never_answered(dial, monkeypatch):
    has_stopped = threading.Event()

    async def wait(peer, name, given, **_):
        try:
            await asyncio.sleep(PATIENCE_S * 2 if name == "slow" else 0)
        except asyncio.CancelledError:
            has_stopped.set()
            raise
        return name

    monkeypatch.setattr(Peer, "call", wait)
    line = dial()
    line.send(5, "tools/call", name="slow", _meta=ENVELOPE)
    line.send(None, "notifications/cancelled", requestId=5)
    assert has_stopped.wait(PATIENCE_S)
    assert [reply["id"] for reply in line.ask("tools/call", name="next", _meta=ENVELOPE)] == [1]


def test_calls_sent_along_with_the_handshake_keep_their_order_and_author(box, dial):
    line = dial()
    line.send(0, "initialize", **OPENING)
    for number in range(1, 100):
        note = {"content": f"value {number}", "key": "counter", "project": "global"}
        line.send(number, "tools/call", name="remember", arguments=note)
    id = line.until(99)[-1]["result"]["content"][0]["text"].split()[0]
    [last] = box.client().get(id)["memories"]
    assert (last["content"], last["revision"], last["author"]) == ("value 99", 99, "editor")


def test_calls_are_answered_while_the_sdk_is_being_imported(box, dial, monkeypatch):
    is_answered, load = threading.Event(), sdk.load
    monkeypatch.setattr(sdk, "load", lambda: is_answered.wait(PATIENCE_S) and load())
    (line := dial()).send(0, "initialize", **OPENING)
    assert box.client().remember("Nothing waits for it")["status"] == "created"
    is_answered.set()
    assert "result" in line.until(0)[-1]


def test_the_daemon_starts_without_the_sdk():
    code = "import sys, memwell_daemon.main, memwell_daemon.app; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mcp", "mcp_types", "pydantic"} & set(imported)
