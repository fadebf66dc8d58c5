"""`memwell-shim --url` and `Client(url=)`, on a good network and a bad one."""

import json
import socket
import ssl
import subprocess
import sys
from contextlib import closing

import anyio
import mcp
import pytest

from memwell import Client, MemwellError
from memwell_daemon.sessions import presence
from tests.support.certificates import write_certificate
from tests.support.machines import Gateway, refusal
from tests.support.sandbox import BIN, PATIENCE_S, eventually


@pytest.fixture
def gateway(server):
    with closing(Gateway(server.url)) as gateway:
        yield gateway


def state_of(server, session):
    return server.query("SELECT state FROM sessions WHERE id = ?", session)[0][0]


def test_it_is_light():
    code = """if True:
        import sys
        before = set(sys.modules)
        import memwell.shim, memwell.hook
        assert not {"memwell.remote", "ssl", "http.client"} & set(sys.modules)
        import memwell.remote.relay, memwell.remote.hook
        print(*{name.split(".")[0] for name in sys.modules.keys() - before})"""
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(imported) - sys.stdlib_module_names == {"memwell"}


@pytest.mark.parametrize("options", [[], ["--read-only"], ["--profile", "chat"]])
def test_it_is_the_same_server(server, laptop, options):
    near, far = server.shim(*options), laptop.shim(*options)
    for key in ("protocolVersion", "serverInfo", "instructions"):
        assert far.opening["result"][key] == near.opening["result"][key]
    for method in ("tools/list", "resources/templates/list", "ping"):
        assert far.request(method)["result"] == near.request(method)["result"]
    assert far.error("nö such\ntool") == near.error("nö such\ntool")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_in_both_eras(laptop, project, mode):
    async def use():
        options = ["--json", "--project", project]
        command = mcp.StdioServerParameters(
            command=str(BIN / "memwell-shim"), args=options, env=laptop.env
        )
        async with mcp.Client(mcp.stdio_client(command), mode=mode) as client:
            stored = await client.call_tool("remember", {"content": "Zoë ships on Fridays"})
            id = json.loads(stored.content[0].text)["id"]
            return (await client.read_resource(f"memwell://memory/{id}")).contents[0].text

    assert "Zoë ships" in anyio.run(use)


def test_a_lost_reply_writes_once_and_writes_keep_their_order(server, gateway, machine, project):
    faults = iter([Gateway.LOSE_REPLY, refusal(502), refusal(429, "Retry-After: 1"), None] * 2)
    gateway.interfere = lambda request: next(faults, None) if b'"remember"' in request else None
    shim = machine(url=gateway.url).shim("--json", "--project", project)
    calls = [shim.post("remember", key="count", content=f"It is {n}") for n in range(1, 9)]
    replies = [json.loads(shim.answer(call)) for call in calls]
    assert [reply["revision"] for reply in replies] == list(range(1, 9))
    assert [reply["status"] for reply in replies[:2]] == ["created", "revised"]
    assert next(faults, "spent") == "spent"


def test_a_slow_call_holds_up_no_other_and_can_be_cancelled(gateway, machine, project):
    gateway.interfere = lambda request: Gateway.HOLD if b"tortoise" in request else None
    shim = machine(url=gateway.url).shim("--project", project)
    slow = shim.post("search", query="tortoise")
    eventually(lambda: any(b"tortoise" in request for request in gateway.requests))
    assert shim.text("remember", content="a hare").split()[1] == "created"
    shim.send({"method": "notifications/cancelled", "params": {"requestId": slow}})
    assert gateway.hung_up.wait(PATIENCE_S)
    shim.text("search", query="hare")
    assert slow not in [json.loads(line).get("id") for line in shim.lines]
    assert sum(b"tortoise" in request for request in gateway.requests) == 1


def test_progress_comes_through(machine, project):
    laptop, told = machine(), []
    client, shim = laptop.client(project), laptop.shim("--tools", "admin", "--project", project)
    asked = {"action": "archive", "dry_run": False}
    client.remember("One to go")
    client.call("forget_matching", asked, on_progress=lambda *progress: told.append(progress))
    assert told == [(1, "1 archived")]
    client.remember("Another to go")
    call = {"name": "forget_matching", "arguments": asked, "_meta": {"progressToken": "p"}}
    shim.request("tools/call", call)
    assert json.loads(shim.lines[-2])["params"]["progressToken"] == "p"


@pytest.mark.daemon_process
def test_a_killed_daemon_loses_no_call_and_no_session(own_server, machine):
    shim = machine(server=own_server).shim("--json", "--project", "shop")
    session = shim.json("recall")["session"]
    calls = [shim.post("remember", key="count", content=f"It is {n}") for n in range(40)]
    first = shim.answer(calls[0])
    own_server.kill()
    own_server.start()
    replies = [json.loads(text) for text in [first, *map(shim.answer, calls[1:])]]
    assert [reply["revision"] for reply in replies] == list(range(1, 41))
    assert shim.json("recall")["session"] == session
    assert state_of(own_server, session) == "open"
    shim.process.terminate()
    eventually(lambda: state_of(own_server, session) == "interrupted", 30)


def test_a_silent_shim_is_gone_and_its_pid_is_never_looked_up(monkeypatch):
    for lookup in ("host_of", "is_running"):
        monkeypatch.setattr(presence, lookup, None)
    present, now = presence.Presence(), presence.now_ms()
    hold = presence.Hold("session", "laptop/1", presence.remote_process("laptop/m", "1"), now)
    present.hear_from(hold.client, hold.pid, "codex")
    for silence, is_alive in [(presence.SILENCE_MS - 5000, True), (presence.SILENCE_MS * 2, False)]:
        monkeypatch.setattr(presence, "now_ms", lambda silence=silence: now + silence)
        present.drop_silent()
        assert present.is_alive(hold) == is_alive
    assert present.is_alive(hold._replace(client=presence.LEASE))


def test_a_revoked_token_is_told_and_a_new_one_is_picked_up(server, laptop, project):
    (file := laptop.folder / "token").write_text(f"\ufeff{(old := server.token(name=project))}\r\n")
    shim = laptop.shim("--token-file", file, "--project", project)
    shim.text("search")
    server.revoke(project)
    assert shim.error("search")["code"] == "unauthorized"
    file.write_text(server.token())
    shim.text("search")
    assert old.encode() not in b"".join(shim.lines)
    assert "needs a token" in laptop.shim(env={"MEMWELL_TOKEN": ""}).opening["error"]["message"]


def test_a_host_that_is_not_there(laptop):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        error = laptop.shim("--url", url).opening["error"]
    assert f"{url} cannot be reached: Connection refused" in error["message"]


def test_a_redirect_is_not_followed(server, gateway, machine):
    with closing(Gateway(server.url)) as elsewhere:
        gateway.interfere = lambda _: refusal(307, f"Location: {elsewhere.url}/mcp")
        with pytest.raises(MemwellError, match="redirects"):
            machine(url=gateway.url).client().search()
        assert not elsewhere.requests


@pytest.mark.parametrize(
    ("url", "token", "words"),
    [
        ("http://memory.invalid", "hunter2", "plain HTTP"),
        ("http://127.0.0.1.invalid", "hunter2", "plain HTTP"),
        ("https://me:hunter2@memory.invalid", "t", "has a password"),
        ("https://memory.invalid/?token=hunter2", "t", "has a password or a query"),
        ("https://memory.invalid/mcp?project=shop", "t", "such as --project"),
        ("https://memory.invalid:hunter2", "t", "not a URL"),
        ("hunter2", "t", "not an http or https URL"),
        ("https://memory.invalid", "hunter2\r\nX: y", "odd characters"),
    ],
)
def test_what_is_refused_before_anything_is_sent(url, token, words):
    with pytest.raises(MemwellError, match=words) as raised:
        Client(url=url, token=token)
    assert "hunter2" not in str(raised.value)


@pytest.fixture
def tls(tmp_path):
    write_certificate(tmp_path, "own", hosts=("127.0.0.1", "memory.invalid"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "own.crt", tmp_path / "own.key")
    return tls


def test_tls_is_verified(server, machine, tls, tmp_path):
    with closing(Gateway(server.url, tls=tls)) as gateway:
        laptop = machine(url=gateway.url)
        assert "SSL_CERT_FILE" in laptop.shim().opening["error"]["message"]
        assert not gateway.requests
        assert "result" in laptop.shim(env={"SSL_CERT_FILE": str(tmp_path / "own.crt")}).opening


def test_a_proxy_sees_only_the_host(server, machine, tls, tmp_path):
    with closing(Gateway(server.url, tls=tls, is_proxy=True)) as proxy:
        laptop = machine(url="https://memory.invalid/mcp")
        laptop.env = {
            name: text for name, text in laptop.env.items() if "PROXY" not in name.upper()
        }
        laptop.env["HTTPS_PROXY"] = f"http://me:p%40ss@127.0.0.1:{proxy.port}"
        laptop.env["SSL_CERT_FILE"] = str(tmp_path / "own.crt")
        assert "result" in laptop.shim().opening
    assert proxy.tunnels[0].startswith(b"CONNECT memory.invalid:443 ")
    assert b"Basic bWU6cEBzcw==" in proxy.tunnels[0]
    assert b"Bearer" not in proxy.tunnels[0]


def test_a_proxys_size_limit_is_named(gateway, machine):
    gateway.interfere = lambda _: refusal(413)
    with pytest.raises(MemwellError, match="over the limit"):
        machine(url=gateway.url).client().remember("much")


def test_a_grant_is_not_silently_ignored(laptop):
    done = laptop.run("memwell-shim", "--grant", "shop=read")
    assert (done.returncode, "drop --as and --grant" in done.stderr) == (2, True)
