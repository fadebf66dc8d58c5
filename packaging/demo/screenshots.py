"""Plays a made-up history into a scratch home, and takes a picture of each page of the viewer.

Run it as `python packaging/demo/screenshots.py FOLDER`.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from playwright.sync_api import Page, expect
from story import daemon_with_slow_clock, play

from bench.browser import chromium, settle, visit
from bench.harness import Memwell
from tests.support import postgres

ROUTINE_NOTES = 260  # with the story, about 300 memories
WIDE, NARROW = 1280, 320
PATIENCE_MS = 60_000


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="where the pictures go")
    arguments.add_argument("--many", action="store_true", help="make about 300 memories")
    arguments.add_argument("--only", nargs="+", metavar="NAME", help="take only these pictures")
    arguments.add_argument("--stay", action="store_true", help="then keep the demo running")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        home = Memwell(Path(scratch).resolve())
        lag = stack.enter_context(daemon_with_slow_clock(home))
        home.wait()
        if not options.only:
            take_pictures(home, options.folder / "empty", empty_pages())
        named = play(home, lag, stack, ROUTINE_NOTES if options.many else 0)
        home.wait()
        take_pictures(home, options.folder, chosen(pages(named), options.only))
        # Last, as sync then shows in the side bar of every page.
        if addresses := chosen({"sync": "sync"}, options.only):
            share(home, stack)
            take_pictures(home, options.folder, addresses)
        if options.stay:
            print(f"Open it with: memctl ui --home {home.home.folder}", flush=True)
            time.sleep(86_400)


def share(home: Memwell, stack: ExitStack) -> None:
    """Starts a hub, and shares two projects with a team."""
    if not postgres.program("initdb"):
        print("PostgreSQL is not installed, so the page of sync has no hub.", file=sys.stderr)
        return
    server = stack.enter_context(closing(postgres.Postgres()))
    server.start("fsync=off")
    url = server.url("owner", server.add_database())
    for action in "init", "connect":
        home.memctl("sync", action, url)
    for project, members in {
        "booking-api": {"ana": "write", "ben": "read"},
        "platform": {"ben": "admin"},
    }.items():
        home.memctl("sync", "share", project, "--yes")
        for role, level in members.items():
            server.add_role(role)
            home.memctl("sync", "grant", project, role, level)


def empty_pages() -> dict[str, str]:
    names = "browse", "search", "captured", "review", "sessions", "brief", "graph", "sync"
    return {name: name for name in names}


def pages(named: dict[str, str]) -> dict[str, str]:
    return {
        "browse": "browse?project=booking-api",
        "search": "search?q=why+were+passengers+charged+twice%3F",
        "memory": f"memory/{named['holds']}",
        "edit": f"memory/{named['holds']}?edit=1",
        "corrected": f"memory/{named['scanners']}",
        "new": "new?project=booking-api",
        "captured": "captured",
        "conflicts": "review",
        "subjects": "review?show=subjects",
        "doubts": "review?show=doubts",
        "patrol": "review?show=patrol",
        "sessions": "sessions",
        "session": f"session/{named['fix-double-charge']}",
        "told": f"session/{named['extend-holds']}?show=told",
        "brief": "brief?project=booking-api",
        "graph": "graph",
        "graph-memory": f"graph?memory={named['holds']}",
        "graph-find": "graph?project=booking-api",
        "graph-node": "graph?project=platform",
        "graph-all": "graph",
    }


def chosen(addresses: dict[str, str], only: list[str] | None) -> dict[str, str]:
    return {name: address for name, address in addresses.items() if not only or name in only}


def take_pictures(home: Memwell, folder: Path, addresses: dict[str, str]) -> None:
    with chromium() as browser:
        page = browser.new_page(locale="en-GB", device_scale_factor=1.5, reduced_motion="reduce")
        page.on("pageerror", lambda error: print(error, file=sys.stderr))
        page.goto(home.memctl("ui")["url"])
        settle(page)
        for name, address in addresses.items():
            for width, looks in (WIDE, ("dark", "light")), (NARROW, ("narrow",)):
                page.set_viewport_size({"width": width, "height": 800})
                visit(page, address)
                if page.get_by_role("button", name="Try again").count():
                    raise RuntimeError(f"{name} failed: {page.inner_text('main')}")
                if act := ACTS.get(name):
                    act(page)
                for look in looks:
                    page.emulate_media(color_scheme="dark" if look == "dark" else "light")
                    page.screenshot(path=folder / f"{name}-{look}.png")


def show_all(page: Page) -> None:
    more, tally = page.get_by_role("button", name="Show more"), page.locator(".tally")
    while more.is_visible():
        before = tally.inner_text()
        more.click()
        expect(tally).not_to_have_text(before, timeout=PATIENCE_MS)


def find(page: Page) -> None:
    page.get_by_label("Find in the graph").fill("Redis")
    page.wait_for_selector(".finder a, .finder button")


def select_a_node(page: Page) -> None:
    page.get_by_role("button", name="entity: Kubernetes").focus()


ACTS = {"graph-all": show_all, "graph-find": find, "graph-node": select_a_node}

if __name__ == "__main__":
    main()
