"""What is refused on every route: other sites, strangers, large bodies and floods."""

import socket
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from memwell_daemon.transport.http.listener import MAX_CONNECTIONS
from memwell_daemon.transport.http.site import BURST_S, MAX_OPEN
from tests.support.http import call
from tests.support.sandbox import PATIENCE_S

PROTECTED = ["GET /sse", "GET /openapi.json", "GET /mcp", "DELETE /mcp", "POST /mcp"]
PROTECTED += ["POST /messages", "POST /tools/call", "POST /tools/search"]
ROUTES = [*PROTECTED, "GET /healthz", "GET /readyz", "GET /", "OPTIONS /nothing"]
MCP = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def statuses(http, routes, **headers):
    return {http.request(*route.split(), headers=headers).status_code for route in routes}


def connected(url):
    return socket.create_connection((urlsplit(url).hostname, urlsplit(url).port), PATIENCE_S)


def test_the_probes_need_no_token_and_tell_nothing(served):
    stranger = served.http()
    assert [stranger.get(path).json() for path in ("/healthz", "/readyz")] == [{"status": "ok"}] * 2


@pytest.mark.parametrize(
    "sent", [None, "Bearer", "Bearer memwell_00", "Basic YTpi", b"Bearer \xff"]
)
def test_all_else_needs_a_token(served, sent):
    stranger, headers = served.http(), {"Authorization": sent} if sent else {}
    assert statuses(stranger, PROTECTED, **headers) == {401}
    challenge = stranger.post("/mcp", headers=headers).headers["WWW-Authenticate"]
    assert challenge.startswith("Bearer ") and ("invalid_token" in challenge) == bool(sent)


@pytest.mark.parametrize(
    "host", ["rebound.example", "localhost.example", "a.example@localhost", "0.0.0.0", "[", ""]
)
def test_a_foreign_host_is_refused_everywhere(http, host):
    assert statuses(http, ROUTES, Host=host) == {421}


@pytest.mark.parametrize(
    "origin", ["https://other.example", "null", "http://127.0.0.1:1", "http://notes.example", ""]
)
def test_a_foreign_origin_is_refused_everywhere(http, origin):
    assert statuses(http, ROUTES, Origin=origin) == {403}


def test_its_own_names_and_pages_are_let_in(served, http):
    for host in ("LOCALHOST:80", "[::1]:9", "memory.example"):
        assert statuses(http, ["GET /healthz"], Host=host) == {200}
    assert statuses(http, ["GET /healthz"], Origin=served.url) == {200}
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}
    assert statuses(http, ROUTES, **embedded) == {403}
    assert statuses(http, ["GET /healthz"], **embedded | {"Sec-Fetch-Dest": "document"}) == {200}


def test_an_allowed_page_may_call_and_read_refusals(served, http):
    page = {"Origin": "https://notes.example"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "a, b"}
    preflight = served.http().options("/mcp", headers=page | asking)
    replies = [preflight, call(http, "search", page), call(served.http(), "search", page)]
    assert [reply.status_code for reply in replies] == [204, 200, 401]
    assert {reply.headers["Access-Control-Allow-Origin"] for reply in replies} == {page["Origin"]}
    assert preflight.headers["Access-Control-Allow-Headers"] == "a, b"
    assert "Access-Control-Allow-Origin" not in call(http, "search").headers


@pytest.mark.parametrize("path", ["/mcp", "/tools/call", "/messages"])
def test_a_body_that_says_it_is_too_large_is_refused_unread(served, http, path):
    headers = MCP | {"Host": "localhost", "Content-Length": 10**10, **http.headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with connected(served.url) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", ["/mcp", "/tools/call"])
def test_a_chunked_body_is_refused_at_the_limit(http, project, path):
    reply = http.post(path, content=(b" " * (1 << 20) for _ in range(17)), headers=MCP)
    assert reply.status_code == 413 and "16 MiB" in reply.text
    assert call(http, "remember", content="word " * 20_000, project=project).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/tools/call"])
def test_millions_of_tiny_values_are_refused_before_they_are_parsed(http, path):
    reply = http.post(path, content=b"[" + b"0," * 3_000_000 + b"0]", headers=MCP)
    assert reply.status_code == 413 and "million values" in reply.text


def test_a_caller_has_only_so_many_requests_open(served, http):
    with ExitStack() as streams:
        for _ in range(MAX_OPEN):
            assert streams.enter_context(http.stream("GET", "/sse")).status_code == 200
        assert call(http, "search").status_code == 429
        assert call(served.http(served.token()), "search").status_code == 200


def test_connections_that_never_finish_a_request_make_way(served):
    url, token = served.url, served.token()
    with ExitStack() as stack:
        slow = [stack.enter_context(connected(url)) for _ in range(MAX_CONNECTIONS + 8)]
        slow[-1].sendall(b"POST /mcp HTTP/1.1\r\nHost: local")
        assert served.client().status()["pid"]
        with closing(served.http(token, timeout=20)) as http:  # sooner than they would time out
            assert call(http, "search").status_code == 200
        assert slow[0].recv(1) == b""


def test_a_flood_is_refused_and_others_are_served(web):
    web.set(http_rate_limit=1)
    flooder, stranger = web.http(web.token()), web.http()
    for http, first in ((flooder, 200), (stranger, 401)):
        replies = [call(http, "search") for _ in range(BURST_S * 8)]
        assert [reply.status_code for reply in replies[:BURST_S]] == [first] * BURST_S
        refused = next(reply for reply in replies if reply.status_code == 429)
        assert refused.headers["Retry-After"] and "http.rate_limit" in refused.text
    assert call(web.http(web.token()), "search").status_code == 200
    assert stranger.get("/healthz").status_code == 200
    assert web.client().remember("Local agents are served")["status"] == "created"
