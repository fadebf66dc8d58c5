"""One Chromium and one daemon for all of these tests. Each test has a tab and a project."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from bench import browser as browsing
from tests.support.http import HttpSandbox

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


class Tab:
    """A page of the viewer. Whatever it writes to its console fails the test."""

    def __init__(self, page, project):
        self.page, self.project, self.complaints = page, project, []
        self.main = page.locator("main")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._note)

    def _note(self, message):
        # The pulse is taken at any moment, also while a test has the daemon stopped.
        if not message.location["url"].endswith("/api/pulse"):
            self.complaints.append(message.text)

    def load(self, url):
        self.page.goto(url)
        browsing.settle(self.page)

    def visit(self, address):
        """In the test's project."""
        browsing.visit(
            self.page, f"{address}{'&' if '?' in address else '?'}project={self.project}"
        )

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def expect_rows(self, *texts):
        expect(self.main.locator(".hit .open .text")).to_have_text(list(texts))

    def expect_toast(self, text):
        expect(self.page.locator(".toast")).to_contain_text(text)
        browsing.settle(self.page)

    def excuse(self, status):
        """The browser itself reports each refusal."""
        assert any(str(status) in complaint for complaint in self.complaints)
        self.complaints = [each for each in self.complaints if str(status) not in each]


# Not for the session: while Playwright runs, its thread can run no other event loop.
@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with closing(HttpSandbox(tmp_path_factory.mktemp("viewer"))) as sandbox:
        sandbox.start()
        yield sandbox


@pytest.fixture
def memory(site, project):
    with site.client(project, name="an-agent") as client:
        yield client


@pytest.fixture
def new_tab(browser, project):
    """Opens a tab in a browser profile of its own, or beside another tab."""
    tabs = []

    def opened(beside=None):
        context = beside.page.context if beside else browser.new_context()
        tabs.append(Tab(context.new_page(), project))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.page.context.close()
    assert [complaint for tab in tabs for complaint in tab.complaints] == []


@pytest.fixture(scope="module")
def signed_in(browser, site):
    tab = Tab(browser.new_page(), None)
    tab.load(site.client().call("ui")["url"])
    yield tab
    tab.page.context.close()


@pytest.fixture
def tab(signed_in, project):
    signed_in.project = project
    signed_in.page.set_viewport_size({"width": 1280, "height": 800})
    signed_in.page.mouse.move(0, 0)
    signed_in.page.evaluate("""() => {
        document.querySelector("dialog")?.close();
        document.querySelector(".toast")?.remove();
        document.querySelector("main").focus();
    }""")
    yield signed_in
    browsing.visit(signed_in.page, "search")
    complaints, signed_in.complaints = signed_in.complaints, []
    assert complaints == []
