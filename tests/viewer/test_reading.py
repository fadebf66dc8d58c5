"""The pages that only show: browsing, search, sessions, the brief and the graph."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.support.http import call
from tests.support.sandbox import eventually

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'></bdi>&amp;${x}`\u202e"


def test_browsing_narrows_pages_and_goes_back(site, memory, project, tab):
    site.import_rows([{"content": f"Turn {n}", "thread": "t"} for n in range(32)], project)
    memory.remember("Use tabs.", kind="preference", tags=["Style", "go"], pinned=True)
    memory.remember("Lint on save.", kind="decision", tags=["style"], private_to="m1")
    memory.forget(memory.remember("Use spaces.", kind="preference")["id"])
    tab.visit("browse")
    expect(tab.main.locator(".pager")).to_contain_text("1–30 of 34")
    tab.press("]")
    tab.expect_rows("Turn 3", "Turn 2", "Turn 1", "Turn 0")
    tab.main.locator(".kinds a", has_text="preference").click()
    tab.expect_rows("Use tabs.")
    tab.main.get_by_role("link", name="Archived").click()
    tab.expect_rows("Use spaces.")
    tab.page.go_back()
    tab.expect_rows("Use tabs.")

    tab.visit("browse")
    tab.main.locator(".cloud a", has_text="style").click()
    tab.expect_rows("Lint on save.", "Use tabs.")
    tab.page.reload()
    tab.main.get_by_label("Pinned only").check()
    tab.expect_rows("Use tabs.")
    tab.page.get_by_label("Project").select_option("global")
    expect(tab.main).to_contain_text("Nothing is remembered in global")


@pytest.fixture
def browse(site, project):
    http = site.http(site.token())
    asked = {"tools": "viewer", "project": project}
    return lambda arguments: call(http, "browse", params=asked, **arguments).json()


def test_the_counts_agree_with_the_lists(memory, browse):
    def stored(content, **fields):
        return memory.remember(content, kind="fact", **fields)["id"]

    memory.revise(stored("One, revised."), kind="note")
    memory.forget(archived := memory.revise(stored("Two, archived."), importance=5)["id"])
    memory.revise(stored("Three, no longer expired.", expires_at="-1d"), expires_at="never")
    memory.forget(stored("Four, expired and archived.", expires_at="-1d"))
    stored("Five, expired.", expires_at="-1d")
    stored("Six replaces seven.", supersedes=[stored("Seven.")])
    everything = browse({"state": "all"})
    assert everything["states"] == {"active": 3, "archived": 2, "expired": 1, "superseded": 1}
    assert archived in [hit["id"] for hit in everything["results"]]
    for state in "all", *everything["states"]:
        found = browse({"state": state})
        assert found["kinds"] == Counter(hit["kind"] for hit in found["results"])
        assert found["total"] == len(found["results"])


def test_the_most_important_are_paged_across_projects(memory, browse, project):
    for importance, suffix in (2, "a"), (5, "a"), (4, "a"), (1, "b"), (3, "b"):
        memory.remember(f"Level {importance}", importance=importance, project=project + suffix)
    asked = {"project": f"{project}a,{project}b", "order": "importance", "limit": 2}
    pages = [browse(asked | {"offset": offset}) for offset in (0, 2, 4)]
    assert "".join(hit["text"][-1] for page in pages for hit in page["results"]) == "54321"


def test_search_by_keyboard_explains_its_scores(site, memory, tab):
    memory.remember("The ferry timetable is cached for an hour.")
    memory.remember("The ferry timetable comes from the operator, who posts a new one in spring.")
    memory.remember("Invoices are sent on Fridays.")
    site.wait()
    expected = memory.search("ferry timetable", explain=True)
    id, _ = (hit["id"] for hit in expected["results"])  # other tests' words bear on the order
    tab.visit("browse")
    tab.press("/")
    tab.page.keyboard.type("ferry timetable\n")
    tab.expect_rows(*(hit["text"] for hit in expected["results"]))
    expect(tab.main).to_contain_text(f"{expected['confidence'].title()} confidence")
    expect(tab.main.locator("mark").first).to_have_text("ferry")
    for row, hit in zip(tab.main.locator(".hit").all(), expected["results"], strict=True):
        share = row.locator("[title=keyword] .share")
        if hit is not expected["results"][0]:
            expect(share).to_be_hidden()
            row.locator(".score").click()
        assert float(share.inner_text()) == pytest.approx(hit["explain"]["keyword"], abs=0.01)

    tab.press("k", "j", "k", "Enter")
    expect(tab.page).to_have_url(re.compile(f"memory/{id}"))
    expect(tab.main.locator(".content")).to_be_visible()
    tab.press("Escape")
    expect(tab.main.locator(".hit .open").first).to_be_focused()
    tab.press("?")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Next, previous item")
    tab.press("Escape", "g", "r")
    expect(tab.main.locator("h1")).to_have_text("Review")


def test_the_theme_can_be_switched_and_is_kept(tab):
    def background():
        return tab.page.evaluate("getComputedStyle(document.documentElement).backgroundColor")

    light = background()
    tab.press("d")
    tab.page.reload()
    expect(tab.main).to_be_visible()
    assert background() != light
    tab.button("Light or dark").click()
    assert background() == light


def test_sessions_show_who_is_live_and_each_checkpoint(site, memory, project, tab):
    with site.client(project, name="earlier-agent") as earlier:
        earlier.recall(task="Port the parser")
        earlier.checkpoint(pending=["Port the lexer"])
        earlier.remember("The parser is generated.")
        earlier.checkpoint(pending=[], summary="All ported", end=True)
    memory.recall(task="Tune the cache")
    memory.checkpoint(next_action="Measure it")
    tab.visit("sessions")
    expect(tab.main.locator(".live .card")).to_have_text(re.compile("an-agent.*Tune.*Measure it"))
    expect(tab.main.locator(".stretch")).to_have_count(2)
    tab.main.get_by_role("link", name="Port the parser").click()
    events = ["Ended", "All ported", "The parser is generated.", "Port the lexer", "Started"]
    expect(tab.main.locator(".timeline > li")).to_contain_text(events)


def test_looking_shows_an_agents_brief_and_leaves_no_trace(site, memory, project, tab):
    id = memory.remember("Releases are cut from main on Tuesdays.", pinned=True)["id"]
    tab.visit("brief")
    tab.main.get_by_label("Task").fill("cut a release")
    tab.press("Enter")
    expect(tab.page).to_have_url(re.compile("task=cut"))
    expect(tab.main.locator(".lines")).to_contain_text("Releases are cut from main")
    for address in f"memory/{id}", "search?q=releases+cut+from+main", "graph", "sessions":
        tab.visit(address)

    memory.get(used := memory.remember("An agent does use this.")["id"])
    eventually(lambda: site.query("SELECT 1 FROM uses WHERE memory = ?", used))
    assert not site.query("SELECT 1 FROM uses WHERE memory = ?", id)
    assert memory.explore("sessions")["sessions"] == []


def test_the_graph_is_explored_by_pointer_and_keyboard(site, memory, project, tab):
    memory.recall(task="Choose a cache")
    first = memory.remember("We chose Redis for the cache.", title="Cache")["id"]
    second = memory.remember("Sessions are kept in Redis.", title="Sessions")["id"]
    memory.link(second, "depends_on", first)
    with site.client(f"{project}-other") as other:
        far = other.remember("The dashboard is slow.", title="Far")["id"]
        other.link(far, "mentions_too", second)
    tab.visit("graph")

    def node(name):
        return tab.button(name).locator(".body")

    def place(name):
        box = node(name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(start, dx):
        tab.page.mouse.move(*start)
        tab.page.mouse.down()
        tab.page.mouse.move(start[0] + dx, start[1], steps=2)
        tab.page.mouse.up()

    expect(tab.main.locator(".node")).to_have_count(5)
    expect(tab.main.locator(".label.relation")).to_have_text("depends on")
    node("session: an-agent").click()
    expect(tab.main.locator(".panel")).to_contain_text("Choose a cache")
    tab.press("Escape")
    x, y = place("entity: Redis")
    drag((300, 650), 50)
    assert place("entity: Redis") == pytest.approx((x + 50, y), abs=1)
    width = place("memory: Cache")[0] - place("entity: Redis")[0]
    tab.press("+")
    assert place("memory: Cache")[0] - place("entity: Redis")[0] == pytest.approx(
        width * 1.3, abs=1
    )
    tab.press("0")
    drag((x, y), -80)
    assert place("entity: Redis") == pytest.approx((x - 80, y), abs=1)

    tab.button("memory: Sessions").focus()
    tab.press(" ")
    expect(node("memory: Far")).to_be_attached()
    visited = set()
    for arrow in "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown":
        tab.press(arrow)
        visited.add(tab.main.locator(".node:focus").get_attribute("aria-label"))
    assert len(visited) > 1
    tab.button("memory: Far").focus()
    tab.press("Enter")
    expect(tab.main.locator(".content")).to_have_text("The dashboard is slow.")
    tab.page.go_back()
    expect(node("memory: Far")).to_be_attached()


def test_stored_text_is_only_ever_text_and_fits_a_narrow_screen(site, project, tab):
    memory = site.client(project, name="<b>agent</b>")
    text, long = HOSTILE, f"{HOSTILE} {'W' * 300} 缓存保存在内存里 שלום עולם"
    session = memory.recall(task=long)["session"]
    lines = dict.fromkeys(("title", "key", "author", "speaker", "thread", "window"), text)
    lists = {name: [text, "__proto__", "constructor"] for name in ("tags", "sources")}
    fields = lines | lists | {"kind": "constructor", "metadata": {text: text}, "files": [text]}
    id = memory.remember(long, **fields)["id"]
    memory.revise(id, content=f"{long} {text}", title=f"{text}!")
    data = memory.remember({"onclick": text, "href": "javascript:alert(3)"}, private_to="<i>")["id"]
    for days in 14, 30:
        rival = memory.remember(f"Backups are kept for {days} days.", title=text)["id"]
    memory.link(id, "depends_on", rival)
    memory.fact(text, "names", f"{text}2", source=id)
    memory.feedback(id, "incorrect", note=long)
    memory.checkpoint(**dict.fromkeys(("task", "summary", "next_action"), long), blockers=[long])
    memory.call("instructions", {"add": text})
    memory.call("project", {"action": "describe", "project": project, "description": text})

    tab.page.set_viewport_size({"width": 380, "height": 800})
    for address in (
        *("browse", "browse?tag=__proto__", "search?q=onerror+(alert)+[", "review", "sessions"),
        *(f"memory/{id}", f"memory/{id}?edit=1", f"memory/{data}", f"session/{session}"),
        *("review?show=doubts", "brief", "graph", f"graph?memory={id}"),
    ):
        tab.visit(address)
        for node in tab.main.locator(".node").all():
            node.focus()
        assert "<img src=x" in tab.main.text_content(), address
        injected = "main img, body script, [onerror], [onclick], [href^=javascript]"
        assert tab.page.locator(injected).count() == 0, address
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 380, address
    tab.visit(f"memory/{id}")
    assert tab.main.locator(".content").text_content() == f"{long} {text}"
    memory.close()
