"""The machine's own Chromium, driven by Playwright."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

NAMES = (
    "google-chrome",  # first, as Ubuntu lets only this one make its sandbox
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := next(filter(None, map(shutil.which, NAMES)), None)):
        raise RuntimeError("Chromium is not installed; .ci/tools installs it")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--disable-quic"],
            chromium_sandbox=os.geteuid() != 0,  # as root, it will not start with one
        )
        yield browser
        browser.close()


def visit(page: Page, address: str) -> None:
    """Goes to a page of the viewer, such as `browse?kind=bug`, and waits until it is whole."""
    page.evaluate(
        """address => new Promise(changed => {
            addEventListener("hashchange", changed, {once: true});
            if (location.hash === `#/${address}`) dispatchEvent(new Event("hashchange"));
            else location.hash = `#/${address}`;
        }).then(() => {})""",
        address,
    )
    settle(page)


def settle(page: Page) -> None:
    page.wait_for_selector('main[aria-busy="false"]:not(:has([aria-busy="true"])), .door')
