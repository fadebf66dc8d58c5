"""MCP as clients speak it, well and badly."""

import json
import re
import socket

import anyio
import mcp
import pytest
from mcp.client.stdio import StdioServerParameters

from memwell import MemwellError, wire
from tests.support.sandbox import BIN, eventually

FORBIDDEN = {"$ref", "$defs", "anyOf", "oneOf", "allOf", "const", "format", "exclusiveMinimum"}


def tools_of(shim):
    return shim.request("tools/list")["result"]["tools"]


@pytest.mark.parametrize(("mode", "era"), [("legacy", "2025"), ("auto", "2026")])
def test_the_official_client_in_both_eras(shared_with_models, project, mode, era):
    server = StdioServerParameters(
        command=str(BIN / "memwell-shim"), args=["--project", project], env=shared_with_models.env
    )

    async def converse():
        async with mcp.Client(server, mode=mode) as client:
            assert client.protocol_version.startswith(era)
            assert "remember" in {tool.name for tool in (await client.list_tools()).tools}
            stored = await client.call_tool("remember", {"content": "Backups run every night"})
            id = stored.content[0].text.split()[0]
            await anyio.to_thread.run_sync(shared_with_models.wait)
            found = await client.call_tool("search", {"query": "when is the data saved?"})
            assert id in found.content[0].text
            history = await client.read_resource(f"memwell://memory/{id}/history")
            assert len(json.loads(history.contents[0].text)["memories"][0]["history"]) == 1
            assert (await client.call_tool("get", {"ids": ["nothing"]})).is_error

    anyio.run(converse)


def test_initialize_is_accepted_after_a_probe_of_the_newer_era(shared):
    shim = shared.shim(handshake=False)
    meta = {wire.VERSION_KEY: wire.MODERN_VERSION, wire.CAPABILITIES_KEY: {}}
    assert "recall" in shim.request("server/discover", {"_meta": meta})["result"]["instructions"]
    assert shim.initialize()["result"]["serverInfo"]["name"] == "memwell"


def test_the_instructions_are_short_and_teach_the_habits(agent):
    instructions = agent.opening["result"]["instructions"]
    assert len(instructions.encode()) < 2048
    assert all(word in instructions[:512] for word in ("recall", "remember", "evidence"))
    assert all(word in instructions for word in ("preference", "key", "checkpoint"))


def test_the_default_tools_are_small(agent):
    tools = tools_of(agent)
    assert len(tools) <= 12
    assert len(json.dumps(tools, separators=(",", ":"))) <= 14_000


def test_every_schema_is_one_that_all_clients_take(shared):
    for tool in tools_of(shared.shim("--tools", "all")):
        assert re.fullmatch("[a-z0-9_]{1,30}", tool["name"])
        assert 0 < len(tool["description"]) <= 1024
        assert len(json.dumps(tool["inputSchema"])) < 5000
        assert len(tool["annotations"]) == 4
        assert tool["inputSchema"].keys() <= {"type", "properties", "required"}
        for name, schema in tool["inputSchema"]["properties"].items():
            assert not FORBIDDEN & schema.keys(), name
            assert schema["type"] in ("string", "integer", "number", "boolean", "array"), name
            assert schema["type"] != "array" or schema["items"]["type"] == "string", name


def test_read_only_offers_and_runs_no_write(shared, project):
    shim = shared.shim("--read-only", "--tools", "all", "--project", project)
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools_of(shim))
    assert shim.error("remember", content="x")["code"] == "unknown_tool"


def test_no_model_is_offered_the_operations_that_read_files(shared):
    assert shared.shim("--tools", "all").error("models")["code"] == "unknown_tool"


@pytest.mark.parametrize(
    "line",
    [
        b"not json",
        b"\xff\xfe\x00",
        b"[1, 2]",
        b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}',
        b'{"jsonrpc": "2.0", "id": "x"}',
        b'{"jsonrpc": "2.0", "id": "x", "method": "tools/call", "params": 7}',
        b'{"jsonrpc": "2.0", "id": "x", "method": "tools/call", "params": {"name": null}}',
        b'{"jsonrpc": "2.0", "id": "x", "method": "no/such"}',
        b'{"id": "x", "method": "ping"}',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_a_bad_line_gets_an_answer_and_the_connection_goes_on(agent, line):
    agent.send_line(line)
    eventually(lambda: len(agent.lines) == 2)
    reply = json.loads(agent.lines[1])
    assert "error" in reply or reply["result"]["isError"]
    assert agent.text("remember", content="still here").split()[1] == "created"


@pytest.mark.parametrize(
    ("tool", "arguments", "limit"),
    [
        ("remember", lambda: {"content": "x" * (2**20 + 1)}, "1 MiB"),
        ("remember", lambda: {"content": "x" * (17 * 2**20)}, "16 MiB"),
        ("remember", lambda: {"content": json.loads("[" * 65 + "]" * 65)}, "64 levels"),
        ("remember", lambda: {"content": "x", "tags": [f"t{n}" for n in range(65)]}, "64 items"),
        ("search", lambda: {"query": "word " * 4000}, "16 KiB"),
    ],
)
def test_each_limit_is_named(agent, tool, arguments, limit):
    error = agent.error(tool, **arguments())
    assert (error["code"], limit in error["message"]) == ("too_large", True)
    assert "Nothing relevant" in agent.text("search")


def test_the_limit_on_connections_is_named(box):
    box.set(daemon_max_connections=2)
    clients = [box.client() for _ in range(3)]
    clients[0].status(), clients[1].status()
    with pytest.raises(MemwellError, match="limit of 2 connections"):
        clients[2].status()
    clients[0].close()
    eventually(lambda: clients[1].status()["connections"] == 1)
    assert clients[2].status()["connections"] == 2


def test_a_client_that_never_reads_holds_up_nobody(shared, memory):
    id = memory.remember("word " * 40_000)["id"]
    meta = {wire.VERSION_KEY: wire.MODERN_VERSION, wire.CAPABILITIES_KEY: {}}
    params = {"name": "get", "arguments": {"ids": [id]}, "_meta": meta}
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(str(shared.home.socket))
        deaf.sendall(wire.encode({wire.HELLO: {"json": True}}))
        for number in range(100):
            request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
            deaf.sendall(wire.encode(request))
        eventually(lambda: len(deaf.recv(100_000, socket.MSG_PEEK)) > 5000)
        assert memory.remember("others carry on")["status"] == "created"
        assert memory.search("others")["results"]
