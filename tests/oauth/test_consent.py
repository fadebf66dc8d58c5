"""Discovery, registration, and the way from an app's request to the owner's approval."""

import html
import json
import re

import pytest

from memwell.errors import MemwellError
from memwell_daemon.auth.oauth import clients, consents
from tests.support.connector import CALLBACK, App, approve, query_of
from tests.support.http import bearer, call


@pytest.mark.parametrize(("path", "own"), [("/mcp", "/mcp"), ("/sse", "/sse"), ("/tools/call", "")])
def test_a_401_leads_to_the_authorization_server(server, path, own):
    http = server.http()
    refused = http.request("GET" if path == "/sse" else "POST", path)
    assert refused.status_code == 401
    named = re.search(r'resource_metadata="(.*?)"', refused.headers["www-authenticate"])[1]
    resource = http.get(named).json()
    assert resource["resource"] == server.url + own
    metadata = http.get("/.well-known/oauth-authorization-server").json()
    assert [metadata["issuer"]] == resource["authorization_servers"] == [server.url]
    assert metadata["code_challenge_methods_supported"] == ["S256"]


@pytest.mark.parametrize(
    "uri",
    [
        "http://chat.example/callback",
        "http://localhost.chat.example/callback",
        "http://localhost:80@chat.example/",
        "https://good.example@chat.example/",
        "https://chat.example\\.good.example/",
        "https://chat.example/#part",
        "https://chat.example/\r\nSet-Cookie: a=b",
        "https://chat.example/\n",
        "https://chаt.example/",
        "javascript://chat.example/%0aalert(1)",
        "data:text/html,hello",
        "file:///notes.txt",
        "/callback",
    ],
)
def test_an_unsafe_redirect_uri_cannot_be_registered(server, uri):
    refused = App(server, redirect_uris=[CALLBACK, uri]).registration
    assert (refused.status_code, refused.json()["error"]) == (400, "invalid_redirect_uri")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"{}",
        b'{"redirect_uris": ["\xff"]}',
        b'{"x":' + b"[" * 30_000,
        json.dumps({"redirect_uris": [CALLBACK] * 11}),
        json.dumps({"redirect_uris": [CALLBACK], "client_name": "\ud800"}),
        json.dumps({"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "private_key_jwt"}),
    ],
    ids=lambda body: ascii(body[-24:]),
)
def test_a_malformed_registration_is_refused(server, body):
    refused = server.http().post("/register", content=body)
    assert (refused.status_code, refused.json()["error"]) == (400, "invalid_client_metadata")


@pytest.mark.parametrize(
    ("registered", "asked", "shown"),
    [
        ("https://claude.ai/api/mcp/auth_callback", None, "claude.ai"),
        ("https://chatgpt.com/connector/oauth/Ab-9_x", None, "chatgpt.com"),
        ("http://localhost/callback", "http://localhost:3118/callback", "(localhost:3118)"),
        ("cursor://anysphere.cursor-mcp/oauth/callback", None, "(cursor:)"),
        ("com.example.app:/callback", None, "(com.example.app:)"),
    ],
)
def test_the_page_says_where_access_goes(server, registered, asked, shown):
    app = App(server, redirect_uris=[registered])
    app.ask(redirect_uri=asked, resource=f"{server.url}/mcp", scope="openid anything")
    assert f"{shown}</dd>" in app.http.get(app.page_url).text


@pytest.mark.parametrize(
    "changes",
    [
        {"client_id": "unknown"},
        {"client_id": None},
        {"redirect_uri": CALLBACK + "/"},
        {"redirect_uri": CALLBACK + "?x=1"},
        {"redirect_uri": "https://chat.example:444/api/callback"},
        {"redirect_uri": [CALLBACK, "https://other.example/"]},
    ],
)
def test_an_unproven_redirect_is_never_offered(server, changes):
    page = App(server).authorize(**changes)
    assert page.status_code == 400
    assert "location" not in page.headers and "href" not in page.text


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"state": "s" * 5000}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_bad_request_is_explained_with_a_way_back(server, changes, error):
    page = App(server).authorize(**changes)
    assert page.status_code == 400
    assert query_of(html.unescape(re.search(r'href="(.*?)"', page.text)[1]))["error"] == error


def test_no_code_is_given_until_the_owner_approves(server, project):
    app = App(server, redirect_uris=[uri := CALLBACK + "?tenant=7"])
    code = app.ask(redirect_uri=uri)
    status = app.page_url.replace("?", "/status?")
    assert app.http.get(app.page_url).status_code == 200
    assert app.http.get(status).json() == {"waiting": True}
    assert app.http.post(app.page_url).status_code == 405
    approve(server, f" {code.lower().replace('-', ' ')}", f"{project}=read")
    assert app.http.get(status).json() == {"waiting": False}
    back = query_of(app.http.get(app.page_url).headers["location"])
    assert back.pop("code")
    assert back == {"tenant": "7", "state": "a b&c", "iss": server.url}
    with pytest.raises(MemwellError, match="No app is waiting"):
        approve(server, code, "*=admin")


def test_no_caller_over_http_can_approve(server):
    app = App(server)
    asked = {"action": "approve", "code": app.ask(), "grants": ["*=admin"]}
    headers = bearer(server.token("*=admin"))
    assert call(app.http, "token", headers, {"tools": "all,local"}, **asked).is_client_error
    assert app.http.get(app.page_url).status_code == 200


def test_an_expired_request_cannot_be_approved(server):
    app = App(server)
    code = app.ask()
    server.query("UPDATE oauth_consents SET expires_at = 1 WHERE user_code = ?", code)
    assert "has expired" in app.http.get(app.page_url).text
    with pytest.raises(MemwellError, match="No app is waiting"):
        approve(server, code, "*=read")


def test_the_terminal_shows_who_asks_and_waits_for_a_yes(server, project):
    app = App(server, client_name="Chat\x1b[2J\naccess goes to  good.example\u202e" + "!" * 500)
    code = app.ask()
    asked = server.memctl("token", "approve", code, "--grant", f"{project}=write")
    name, destination, grants, warning, refusal = asked.stderr.splitlines()
    assert name.startswith("calls itself    Chat [2J access") and name.isascii() and len(name) < 100
    assert (destination, grants) == (
        "access goes to  chat.example",
        f"{'grants':16}{project}=write",
    )
    assert f"No project is named {project}" in warning and "--yes" in refusal
    with pytest.raises(MemwellError, match="still says PROJECT"):
        approve(server, code, "PROJECT=read")
    with pytest.raises(MemwellError, match="is empty"):
        approve(server, code)
    assert app.http.get(app.page_url).status_code == 200


def test_an_app_never_takes_a_name_that_is_in_use_or_the_owners(server, project):
    server.token(name=project)
    given = [App(server, client_name=name).get_code().name for name in (project, "MemCtl", "記憶")]
    assert given == [f"{project}-2", "memctl-2", "app"]


def test_strangers_cannot_fill_the_database_or_push_out_an_approved_app(server):
    connected, approved, stranger = App(server).connect(), App(server).get_code(), App(server)
    stranger.ask()
    for _ in range(clients.MAX_UNAPPROVED + 5):
        assert stranger.http.post("/register", json={"redirect_uris": [CALLBACK]}).is_success
        assert stranger.authorize().is_redirect
    waiting = server.query("SELECT 1 FROM oauth_consents WHERE connector IS NULL")
    assert len(waiting) == consents.MAX_WAITING
    unapproved = server.query("SELECT 1 FROM oauth_clients WHERE NOT is_approved")
    assert len(unapproved) <= clients.MAX_UNAPPROVED + 1
    assert connected.refresh().is_success and approved.redeem().is_success
