"""The consent page in real Chromium."""

import shlex

import pytest

from bench.browser import chromium
from tests.support.connector import App, query_of
from tests.support.provider import providing
from tests.support.sandbox import PATIENCE_S

MARKUP = "<img src=x onerror=alert(1)></bdi>"

pytestmark = pytest.mark.browser


def test_the_page_shows_a_command_and_returns_to_the_app_once_it_is_run(server, project):
    with providing() as other_site, chromium() as browser:
        callback, other_site.documents["/realm"] = other_site.issuer, "Back in the app"
        app = App(server, client_name=MARKUP, redirect_uris=[callback])
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        page.set_default_timeout(PATIENCE_S * 1000)
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        start = str(app.authorize(redirect_uri=callback).request.url)

        headers = page.goto(start).headers
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert page.inner_text("bdi") == MARKUP and not page.locator("img").count()
        page.get_by_text("Cancel").click()
        page.wait_for_url(f"{callback}?error=access_denied&*")

        page.goto(start)
        page.get_by_text("Copy").click()
        page.wait_for_selector("text=Copied")
        command = page.evaluate("navigator.clipboard.readText()")
        assert not [text for text in complaints if "Content Security Policy" in text]
        server.restart()
        done = server.run(*shlex.split(command.replace("PROJECT", project)), "--yes")
        assert done.returncode == 0, done.stderr
        page.wait_for_url(f"{callback}?code=*")
        app.code = query_of(page.url)["code"]
    assert app.redeem(redirect_uri=callback).is_success
