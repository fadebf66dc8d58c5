"""Codes, access tokens and refresh tokens of the built-in server."""

import time
from contextlib import closing

import httpx2
import pytest

from memwell_daemon.auth.oauth import connectors
from memwell_daemon.auth.tokens import digest
from tests.support.connector import CALLBACK, App, approve, query_of
from tests.support.http import HttpSandbox, bearer


def error_of(reply):
    assert reply.status_code == (401 if reply.json()["error"] == "invalid_client" else 400)
    return reply.json()["error"]


def listed(server):
    return {token["name"]: token for token in server.client().call("token", {})["tokens"]}


def outlast_the_grace(server):
    server.query("UPDATE oauth_tokens SET replaced_at = replaced_at - ?", connectors.GRACE_MS + 1)


def test_a_code_needs_its_client_verifier_redirect_and_resource(server):
    app = App(server).get_code()
    for changes, error in [
        ({"code": "wrong"}, "invalid_grant"),
        ({"code_verifier": "é" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": CALLBACK + "/"}, "invalid_grant"),
        ({"client_id": App(server).id}, "invalid_grant"),
        ({"client_id": None}, "invalid_client"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ]:
        assert error_of(app.redeem(**changes)) == error, changes
    assert error_of(app.post("/token", grant_type="password")) == "unsupported_grant_type"
    assert error_of(app.http.post("/token", json={})) == "invalid_request"
    issued = app.redeem(resource=f"{server.url}/mcp/")
    assert issued.headers["cache-control"] == "no-store"
    assert app.search() == 200
    assert app.search(app.refresh_token) == app.search(app.code) == 401


def test_a_code_that_is_used_twice_revokes_what_it_gave(server):
    app = App(server).connect()
    assert app.http.get(app.page_url).status_code == 400
    assert error_of(app.redeem(code_verifier="a bystander's guess")) == "invalid_grant"
    assert app.search() == 200
    assert error_of(app.redeem()) == "invalid_grant"
    assert app.search() == 401 and app.name not in listed(server)


def test_a_code_is_short_lived_and_its_approval_goes_with_it(server):
    app = App(server).get_code()
    shift = "UPDATE oauth_consents SET expires_at = expires_at - 121000 WHERE code = ?"
    server.query(shift, digest(app.code))
    assert error_of(app.redeem()) == "invalid_grant"
    app.ask()
    assert app.name not in listed(server)


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic", None])
def test_a_client_with_a_secret_must_show_it(server, method):
    app = App(server, token_endpoint_auth_method=method).get_code()
    assert error_of(app.redeem(client_secret=None)) == "invalid_client"
    assert error_of(app.redeem(client_secret=None, auth=(app.id, "wrong"))) == "invalid_client"
    assert app.redeem(client_id=None, client_secret=None, auth=(app.id, app.secret)).is_success
    assert app.refresh().is_success


@pytest.mark.parametrize("later_refreshes", [0, connectors.MAX_KEPT + 2])
def test_a_refresh_token_that_comes_back_revokes_the_connector(server, later_refreshes):
    app = App(server).connect()
    stolen = app.refresh_token
    for _ in range(1 + later_refreshes):
        assert app.refresh().is_success
    kept = "SELECT 1 FROM oauth_tokens t JOIN tokens ON connector = tokens.digest WHERE name = ?"
    assert len(server.query(kept, app.name)) <= 2 * connectors.MAX_KEPT
    outlast_the_grace(server)
    assert error_of(app.refresh(stolen, client_id=App(server).id)) == "invalid_grant"
    assert app.search() == 200
    assert error_of(app.refresh(stolen)) == "invalid_grant"
    assert app.search() == 401 and error_of(app.refresh()) == "invalid_grant"
    assert f"revoked {app.name}:" in server.home.log.read_text()


@pytest.mark.parametrize("kept", [0, 1])
def test_after_two_refreshes_at_once_either_answer_works_but_not_both(server, kept):
    app = App(server).connect()
    first = app.refresh_token
    answers = [app.refresh(first).json()["refresh_token"] for _ in range(2)]
    outlast_the_grace(server)
    assert app.refresh(answers[kept]).is_success and app.search() == 200
    outlast_the_grace(server)
    assert error_of(app.refresh(answers[1 - kept])) == "invalid_grant"
    assert app.search() == 401


def test_tokens_expire(server):
    app = App(server).connect()
    expire = "UPDATE oauth_tokens SET expires_at = 1 WHERE digest = ?"
    server.query(expire, digest(app.access_token))
    assert app.search() == 401
    assert app.refresh().is_success and app.search() == 200
    for token in (app.access_token, app.refresh_token):
        server.query(expire, digest(token))
    assert error_of(app.refresh()) == "invalid_grant"


def test_refreshing_does_not_outlast_the_days_that_the_owner_gave(server):
    app = App(server).connect(days=1)
    (expires_at,) = server.query("SELECT expires_at FROM tokens WHERE name = ?", app.name)[0]
    assert 0 < expires_at / 1000 - time.time() <= 86_400
    server.query("UPDATE tokens SET expires_at = 1 WHERE name = ?", app.name)
    assert app.search() == 401 and error_of(app.refresh()) == "invalid_grant"


@pytest.mark.parametrize("by", ["owner", "access_token", "refresh_token"])
def test_revoking_ends_both_tokens_and_an_open_stream(server, project, by):
    app = App(server).connect(f"{project}=read")
    assert listed(server)[app.name]["grants"] == {project: "read"}
    assert App(server).post("/revoke", token=app.access_token).is_success  # not its own
    with app.http.stream("GET", "/sse", headers=bearer(app.access_token)) as stream:
        assert stream.status_code == 200
        if by == "owner":
            server.revoke(app.name)
        else:
            assert app.post("/revoke", token=getattr(app, by)).is_success
        stream.read()
    assert app.search() == 401 and error_of(app.refresh()) == "invalid_grant"
    assert app.name not in listed(server)
    assert app.connect().search() == 200


def test_an_approval_can_be_revoked_before_its_code_is_used(server):
    app = App(server).get_code()
    server.revoke(app.name)
    assert error_of(app.redeem()) == "invalid_grant"


def test_a_token_from_memctl_still_works(server):
    assert App(server).search(server.token()) == 200


@pytest.mark.daemon_process
def test_every_step_survives_a_crash_and_no_secret_is_kept(server):
    apps = [App(server, token_endpoint_auth_method="client_secret_post") for _ in range(5)]
    registered, asking, approved, with_code, connected = apps
    code = asking.ask()
    approve(server, approved.ask(), "*=read")
    with_code.get_code()
    connected.connect()
    server.kill()
    server.start()
    assert connected.search() == 200 and connected.refresh().is_success
    registered.get_code()
    approve(server, code, "*=read")
    asking.come_back()
    approved.come_back()
    for app in apps[:-1]:
        assert app.redeem().is_success and app.search() == 200
    ticket, lineage = query_of(connected.page_url)["ticket"], connected.refresh_token[:-65]
    for secret in (ticket, lineage, connected.secret, connected.code, connected.access_token):
        assert not server.files_holding(secret)


def test_behind_a_tunnel_tokens_are_bound_to_the_public_url(tmp_path):
    class Tunnelled(HttpSandbox):
        def http(self):
            """As a tunnel does, it calls on loopback under the public name."""
            headers = {"Host": "memory.example", "X-Forwarded-Proto": "https"}
            self._opened.append(httpx2.Client(base_url=local, headers=headers, trust_env=False))
            return self._opened[-1]

    with closing(
        Tunnelled(tmp_path, http_auth="oauth", http_allowed_hosts="memory.example")
    ) as box:
        local = box.url
        app = App(box).connect()
        box.set(http_public_url="https://Memory.example:443/")
        box.restart()
        assert app.search() == 401 and error_of(app.refresh()) == "invalid_grant"
        metadata = app.http.get("/.well-known/oauth-authorization-server").json()
        assert metadata["token_endpoint"] == "https://memory.example/token"
        assert app.get_code().redeem(resource="https://memory.example/mcp").is_success
        assert app.search() == 200


def test_no_kind_of_token_ends_up_in_a_memory(server, project):
    app, memory = App(server).connect(), server.client(project)
    content = f"Saw {app.access_token} and {app.refresh_token} and {server.token()} go by"
    stored = memory.call("remember", {"content": content})
    kept = memory.call("get", {"ids": [stored["id"]]})["memories"][0]["content"]
    assert kept == "Saw {0} and {0} and {0} go by".format("[redacted:memwell-token]")
