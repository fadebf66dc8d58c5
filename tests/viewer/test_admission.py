"""Who gets into the viewer, and what everyone else can do."""

import json
import stat
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from bench.browser import visit
from memwell.errors import MemwellError
from memwell_daemon.auth.admission import IDLE_MS, LINK_MS, Admission
from tests.support.http import HttpSandbox, call


def token_of(tab):
    return tab.page.evaluate("localStorage.getItem('memwell.token')")


@contextmanager
def other_site():
    """On another port of the same host. It gives the headers that it was sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<!doctype html><body>Another site</body>")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", heard
        server.shutdown()


def test_links_and_tokens_expire():
    admission = Admission()
    late, timely = admission.invite(0), admission.invite(0)
    with pytest.raises(MemwellError, match="expired"):
        admission.enter(late, LINK_MS)
    token = admission.enter(timely, LINK_MS - 1)
    admission.check(token, IDLE_MS)
    admission.check(token, 2 * IDLE_MS - 1)
    for secret, at in (token, 3 * IDLE_MS), (admission.invite(0), 0), ("", 0):
        with pytest.raises(MemwellError, match="signed out"):
            admission.check(secret, at)


def test_a_raised_rate_limit_holds_for_the_viewers_own_port(box):
    box.set(http_rate_limit=10**6)
    url = box.memctl("ui", "--no-open").stdout.strip().partition("#")[0]
    with httpx2.Client(trust_env=False) as http:
        assert {http.get(url).status_code for _ in range(600)} == {200}


def test_memctl_opens_an_empty_home_without_a_port_or_a_secret_in_argv(box, new_tab):
    opener = box.folder / "browser"
    opener.write_text(f'#!/bin/sh\necho "$@" > "{box.folder}/argv"\n')
    opener.chmod(0o700)
    assert box.memctl("ui", "--no-open", env={"BROWSER": str(opener)}).stdout.startswith("http://")
    assert not (box.folder / "argv").exists()
    printed = box.memctl("ui", env={"BROWSER": str(opener)}).stdout.strip()
    opened = (box.folder / "argv").read_text().strip()
    assert printed.rpartition("/")[2] not in opened
    assert stat.S_IMODE(Path(unquote(urlsplit(opened).path)).stat().st_mode) == 0o600

    (tab := new_tab()).load(opened)
    assert tab.page.url.endswith("/ui/#/browse")
    for address, advice in {
        "browse": "memctl setup",
        "search?q=anything": "Nothing relevant",
        "review": "No open conflicts",
        "review?show=doubts": "Nothing is in doubt",
        "review?show=patrol": "Nothing to tidy",
        "sessions": "No sessions yet",
        "brief": "No memories yet",
        "graph": "Nothing to draw yet",
        "nowhere": "no such page",
    }.items():
        visit(tab.page, address)
        expect(tab.main).to_contain_text(advice)

    box.stop()
    visit(tab.page, "browse")
    expect(tab.main).to_contain_text("Run memctl ui for a new link")
    tab.excuse("ERR_CONNECTION_REFUSED")


def test_a_link_works_once_and_its_browser_stays_in(site, memory, project, new_tab):
    memory.remember("The first browser may read this.")
    url = json.loads(site.memctl("ui", "--json", "--project", project).stdout)["url"]
    (first := new_tab()).load(url)
    first.page.reload()
    first.expect_rows("The first browser may read this.")
    (second := new_tab(beside=first)).load(url)
    second.expect_rows("The first browser may read this.")
    second.excuse(401)

    (stranger := new_tab()).load(url)
    expect(stranger.page.locator("body")).to_contain_text("has been used, or has expired")
    stranger.excuse(401)
    stranger.load(first.page.url)
    expect(stranger.page.locator("body")).to_contain_text("Open the viewer from a terminal")

    token = token_of(first)
    first.button("Sign out").click()
    for tab in first, second:
        expect(tab.page.locator(".door")).to_be_visible()
    assert site.http(token).post("/ui/api/look", json={"name": "overview"}).status_code == 401


def test_a_restart_signs_out_and_auth_none_lets_nobody_in(tmp_path, new_tab, request):
    box = HttpSandbox(tmp_path, http_auth="none")
    request.addfinalizer(box.close)
    assert box.http().post("/ui/api/look", json={"name": "overview"}).status_code == 401
    (tab := new_tab()).load(box.client().call("ui")["url"])
    expect(tab.main).to_contain_text("Nothing is remembered")
    box.restart()
    tab.page.reload()
    expect(tab.main).to_contain_text("the daemon has restarted")
    tab.page.wait_for_load_state("networkidle")
    tab.excuse(401)


def test_each_token_opens_only_its_own_door(site, tab):
    viewer, agent = site.http(token_of(tab)), site.http(site.token())
    assert agent.post("/ui/api/look", json={"name": "overview"}).status_code == 401
    assert call(agent, "ui", params={"tools": "local"}).status_code == 403
    assert call(viewer, "status").status_code == 401
    for route, name in ("look", "forget"), ("change", "project"), ("change", "token"):
        assert viewer.post(f"/ui/api/{route}", json={"name": name}).status_code in (403, 404)
    assert viewer.post("/ui/api/look", json={"name": "overview"}).status_code == 200
    assert viewer.get("/ui/static/%2e%2e/calls.py").status_code == 404


def test_another_site_can_neither_change_nor_frame_it(site, memory, tab):
    id = memory.remember("No other site may erase this.")["id"]
    other = tab.page.context.browser.new_context(storage_state=tab.page.context.storage_state())
    page = other.new_page()
    erasing = json.dumps({"name": "forget", "arguments": {"ids": [id], "action": "erase"}})
    with other_site() as (url, heard):
        page.goto(url)
        outcomes = page.evaluate(
            """([url, body, token]) => Promise.allSettled([
                {mode: "no-cors", credentials: "include"},
                {headers: {"Content-Type": "application/json", Authorization: `Bearer ${token}`}},
            ].map(options => fetch(url, {method: "POST", body, ...options}).then(r => r.ok)))""",
            [f"{site.url}/ui/api/change", erasing, token_of(tab)],
        )
        assert [outcome.get("value", False) for outcome in outcomes] == [False, False]
        assert page.evaluate("localStorage.length") == 0
        page.evaluate(
            """src => new Promise(onload => document.body.append(
                Object.assign(document.createElement("iframe"), {src, onload: () => onload()})))""",
            f"{site.url}/ui/#/memory/{id}",
        )
        assert page.frames[1].title() != "Memwell"
        assert not page.frames[1].locator("main").count()
    other.close()
    assert heard and token_of(tab) not in "".join(heard)
    assert not tab.page.context.cookies()
    assert memory.get(id)["memories"][0]["state"] == "active"


def test_the_browser_enforces_the_policy(site, tab):
    assert "frame-ancestors 'none'" in site.http().get("/ui/").headers["content-security-policy"]
    answer = site.http(token_of(tab)).post("/ui/api/look", json={"name": "overview"})
    assert answer.headers["cache-control"] == "no-store"
    with pytest.raises(Exception, match="TrustedHTML"):
        tab.page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    tab.page.evaluate("document.body.setAttribute('style', 'display: none')")
    expect(tab.main).to_be_visible()
    tab.excuse("Trusted")
    tab.excuse("style-src")
