"""Whether and where the daemon listens."""

import json
import socket
import ssl
import subprocess
import sys

import anyio
import psutil
import pytest

from memwell.errors import MemwellError
from memwell_daemon.core.settings import Http
from memwell_daemon.transport.http import addresses
from tests.cli.commands import text
from tests.support.certificates import write_certificate
from tests.support.http import call, official, tool
from tests.support.sandbox import eventually


@pytest.mark.daemon_process
def test_without_a_port_nothing_listens_and_nothing_is_imported(shared):
    assert psutil.Process(shared.pid).net_connections("inet") == []
    assert shared.client().status()["url"] is None
    code = "import sys, memwell_daemon.transport.server; print(*sys.modules)"
    assert b"memwell_daemon.transport.http" not in subprocess.check_output(
        [sys.executable, "-c", code]
    )


def test_status_and_doctor_tell_of_it(served):
    assert served.url.startswith("http://127.0.0.1:") and served.url in text(served, "status")
    findings = json.loads(served.memctl("doctor", "--json").stdout)["findings"]
    assert [served.url in f["message"] for f in findings if f["check"] == "http"] == [True]


@pytest.mark.parametrize(
    ("settings", "blamed"),
    [
        ({"host": "0.0.0.0"}, "host"),
        ({"host": "memory.example", "auth": "oauth"}, "host"),
        ({"auth": "none", "host": "::", "tls_cert": "a.crt"}, "auth"),
        ({"auth": "none", "behind_proxy": True}, "auth"),
        ({"auth": "none", "public_url": "https://memory.example"}, "auth"),
        ({"auth": "none", "allowed_hosts": ["memory.example"]}, "auth"),
        ({"tls_key": "a.key"}, "tls_cert"),
        ({"allowed_origins": ["*"]}, "allowed_origins"),
        ({"allowed_hosts": ["*.example"]}, "allowed_hosts"),
        ({"tls_cert": "missing.crt"}, "tls_cert"),
        ({"tls_cert": "a.key", "tls_key": "a.crt"}, "tls_cert"),
        ({"tls_cert": "a.crt", "tls_key": "b.key"}, "tls_key"),
        ({"tls_cert": "locked.crt", "tls_key": "locked.key"}, "tls_key"),
    ],
)
def test_unsafe_or_broken_settings_are_named(tmp_path, settings, blamed):
    for name, passphrase in (("a", None), ("b", None), ("locked", b"open")):
        write_certificate(tmp_path, name, passphrase)
    with pytest.raises(MemwellError) as refused:
        addresses.check(http := Http(**settings))
        addresses.tls_context(http, tmp_path)
    assert refused.value.field == f"http.{blamed}"


@pytest.mark.parametrize("settings", [{"behind_proxy": True}, {"tls_cert": "a.crt"}])
def test_another_address_is_allowed_with_tls_or_a_proxy(settings):
    assert addresses.check(Http(host="0.0.0.0", **settings)) is None


def test_a_port_in_use_leaves_local_memory_up_and_is_served_once_it_is_free(web):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        web.set(http_port=(port := taken.getsockname()[1]))
        memory = web.client()
        assert memory.remember("The lift is out of order")["status"] == "created"
        assert memory.status()["url"] is None
        for command in "status", "doctor":
            done = web.memctl(command)
            assert f"`http.port` is {port}, which is in use" in done.stdout + done.stderr
    assert eventually(lambda: memory.status()["url"]) == f"http://127.0.0.1:{port}"
    assert call(web.http(web.token()), "search").status_code == 200
    assert memory.status()["warnings"] == []


def test_an_unsafe_address_stops_the_start(web):
    web.set(http_host="0.0.0.0", http_auth="none")
    assert "only for loopback" in web.run("memwelld").stderr
    assert "only for loopback" in web.memctl("config", "validate").stderr


def test_tls(web):
    web.home.create()
    write_certificate(web.home.folder, "own")
    web.set(http_host="localhost", http_tls_cert="own.crt", http_tls_key="own.key")
    trust = ssl.create_default_context(cafile=web.home.folder / "own.crt")
    http = web.http(web.token(), verify=trust)
    with socket.create_connection(("127.0.0.1", http.base_url.port)) as plain:
        plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
    assert web.url.startswith("https://localhost:")
    assert call(http, "remember", {"Origin": web.url}, content="Over TLS").status_code == 200
    web.stop()
    assert "ERROR" not in web.home.log.read_text()


def test_with_no_auth_programs_may_call_but_pages_and_proxies_may_not(web):
    web.set(http_auth="none")
    http, url = web.http(), web.url

    async def work():
        async with official(f"{url}/mcp?json=1", None, "legacy", name="cursor") as client:
            return await tool(client, "remember", content="No token")

    id = anyio.run(work)["id"]
    assert web.query("SELECT author FROM changes WHERE subject = ?", id) == [("cursor",)]
    refused = [
        {"Origin": "http://localhost:3000"},
        {"Host": "rebound.example"},
        {"X-Forwarded-For": "203.0.113.9"},
        {"Content-Type": "text/plain"},
        {},
    ]
    assert [call(http, "search", sent).status_code for sent in refused] == [403, 421, 403, 415, 200]
    for name in ("token", "backup", "import"):
        assert call(http, name, params={"tools": "all,local"}).status_code == 403
