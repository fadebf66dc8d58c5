"""MCP over both HTTP transports, with the official client."""

import json
import os
import signal
from contextlib import closing

import anyio
import apsw
import pytest
from mcp.shared.exceptions import MCPError

from memwell.connection import is_locked
from memwell_daemon.text.times import now_ms
from tests.support.http import call, official, tool
from tests.support.sandbox import eventually

WAYS = [("mcp", "legacy"), ("mcp", "auto"), ("sse", "legacy"), ("sse", "auto")]
ACCEPT = {"Accept": "application/json, text/event-stream"}
PING = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
OPENING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "raw", "version": "1"},
}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": OPENING}


def open_session(http):
    """The headers of its later requests."""
    opened = http.post("/mcp", json=INITIALIZE, headers=ACCEPT)
    return ACCEPT | {"Mcp-Session-Id": opened.headers["mcp-session-id"]}


def next_data(lines):
    """None once the stream has ended."""
    return next((line[6:] for line in lines if line.startswith("data: ")), None)


@pytest.mark.parametrize(("path", "mode"), WAYS)
def test_the_official_client_works_through_a_session(served, project, path, mode):
    token = served.token(f"{project}=write", name=f"laptop-{project}")

    async def work():
        async with official(f"{served.url}/{path}?json=1", token, mode) as client:
            assert (client.protocol_version == "2026-07-28") == (mode == "auto")
            assert "recall" in client.instructions
            assert len((await client.list_tools()).tools) == 12
            stored = await tool(client, "remember", content="Builds use bazel", project=project)
            brief = await tool(client, "recall", project=project)
            found = await tool(client, "search", query="bazel", project=project)
            assert [hit["id"] for hit in found["results"]] == [stored["id"]]
            read = await client.read_resource(f"memwell://memory/{stored['id']}")
            assert "bazel" in read.contents[0].text
            with pytest.raises(MCPError) as missing:
                await client.read_resource("memwell://memory/nothing")
            assert missing.value.code == (-32602 if mode == "auto" else -32002)
            saved = await tool(client, "checkpoint", goal="Move to bazel")
            assert saved["session"] == brief["session"]
            assert (await tool(client, "get"))["error"]["code"] == "invalid_argument"

    anyio.run(work)
    sessions = served.client(project).call("explore", {"view": "sessions"})["sessions"]
    assert [(s["agent"], s["goal"]) for s in sessions] == [(f"laptop-{project}", "Move to bazel")]


def test_the_query_string_chooses_tools_form_and_project(served, project):
    token = served.token()

    async def names(query):
        async with official(f"{served.url}/mcp?{query}", token) as client:
            return {tool.name for tool in (await client.list_tools()).tools}, client.instructions

    async def work():
        assert {"status", "gate"} < (await names("tools=admin,chat"))[0]
        assert "remember" not in (await names("read_only=1"))[0]
        assert "token" not in (await names("tools=all,local"))[0]
        async with official(f"{served.url}/sse?project={project}", token, "legacy") as client:
            reply = await client.call_tool("remember", {"content": "Ports start at 7000"})
            assert project in reply.content[0].text and not reply.content[0].text.startswith("{")

    anyio.run(work)


def test_a_client_that_reconnects_for_each_call_keeps_its_session(served, project):
    token, url = served.token(), f"{served.url}/mcp?json=1"
    served.client(project).remember("The project exists")

    async def once(name, **arguments):
        async with official(url, token, "legacy") as client:
            return await tool(client, name, **arguments)

    opened = anyio.run(lambda: once("recall", project=project))
    saved = anyio.run(lambda: once("checkpoint", goal="Carry on"))
    assert (saved["session"], saved["project"]) == (opened["session"], project)


def test_two_windows_with_one_token_have_a_session_each(served, project):
    token, url = served.token(), f"{served.url}/sse?json=1&project={project}"
    served.client(project).remember("The project exists")

    async def work():
        async with official(url, token, "legacy") as one, official(url, token, "legacy") as two:
            opened = [(await tool(client, "recall"))["session"] for client in (one, two)]
            saved = [(await tool(c, "checkpoint", goal="Mine"))["session"] for c in (one, two)]
            assert opened == saved and len(set(opened)) == 2

    anyio.run(work)


def test_a_session_belongs_to_the_token_that_opened_it(served, http):
    other = served.http(served.token())
    session = open_session(http)
    assert other.post("/mcp", json=PING, headers=session).status_code == 404
    assert other.delete("/mcp", headers=session).status_code == 404
    assert http.post("/mcp", json=PING, headers=session).status_code == 200
    with http.stream("GET", "/sse") as stream:
        endpoint = next_data(lines := stream.iter_lines())
        assert other.post(endpoint, json=PING).status_code == 404
        assert http.post(endpoint, json=PING).status_code == 202
        assert json.loads(next_data(lines))["id"] == PING["id"]


def test_revoking_a_token_ends_its_streams_and_sessions(served, project):
    http = served.http(served.token(name=project))
    session = open_session(http)
    with http.stream("GET", "/sse") as sse, http.stream("GET", "/mcp", headers=session) as events:
        endpoint = next_data(lines := sse.iter_lines())
        assert events.status_code == 200
        served.revoke(project)
        assert http.post(endpoint, json=PING).status_code == 401
        assert http.post("/mcp", json=PING, headers=session).status_code == 401
        assert next_data(lines) is None and next_data(events.iter_lines()) is None
    again = served.http(served.token(name=project))
    assert again.post("/mcp", json=PING, headers=session).status_code == 404


def test_a_stream_ends_when_its_token_expires(served, project):
    http = served.http(served.token(name=project))
    served.query("UPDATE tokens SET expires_at = ? WHERE name = ?", now_ms() + 1500, project)
    with http.stream("GET", "/sse") as stream:
        stream.read()
    assert http.get("/sse").status_code == 401


@pytest.mark.daemon_process
def test_stopping_answers_a_call_in_flight_and_ends_the_streams(web):
    http = web.http(web.token())
    session, asked = open_session(http), {"name": "remember", "arguments": {"content": "Last"}}
    with (
        http.stream("GET", "/sse") as sse,
        http.stream("GET", "/mcp", headers=session) as events,
        closing(apsw.Connection(str(web.home.database))) as blocker,
    ):
        endpoint = next_data(lines := sse.iter_lines())
        http.post(endpoint, json=INITIALIZE), next_data(lines)
        blocker.set_busy_timeout(10_000)
        blocker.execute("BEGIN IMMEDIATE")
        http.post(endpoint, json=PING | {"method": "tools/call", "params": asked})
        http.post(endpoint, json=PING | {"id": 3}), next_data(lines)  # so the call has begun
        os.kill(web.pid, signal.SIGTERM)
        eventually(lambda: not web.home.socket.exists())
        blocker.execute("COMMIT")
        assert not json.loads(next_data(lines))["result"]["isError"]
        assert next_data(lines) is None and next_data(events.iter_lines()) is None
    eventually(lambda: not is_locked(web.home))
    assert "ERROR" not in web.home.log.read_text()
    web.start()
    assert call(http, "search", query="last").json()["results"]
