"""Filters and their counts, search's pages, and how lists meet the keyboard and a small screen."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from bench.browser import visit
from tests.support.sandbox import Sandbox

PAGES = (
    *("browse", "search?q=ferry", "captured", "new", "review", "review?show=subjects"),
    *("sessions", "brief", "graph", "sync"),
)


def texts(tab):
    return tab.main.locator(".hit .open .text").all_text_contents()


@pytest.mark.parametrize("narrowing", ["tag=red", "tag=red&kind=fact", "pinned=1", "kind=bug"])
def test_every_count_is_the_length_of_the_list_behind_it(memory, tab, narrowing):
    for n in range(12):
        fields = {"kind": ("fact", "bug", "note")[n % 3], "pinned": n % 4 < 2}
        fields |= {"expires_at": "-1d"} if n == 6 else {}
        id = memory.remember(f"Thing {n}", tags=["red"] * (n < 8) + ["odd"] * (n % 2), **fields)
        if n in (3, 4, 10):
            memory.forget(id["id"])
    tab.visit(f"browse?{narrowing}")
    counts = tab.main.locator(":is(.tabs, .facets) a:not(.facets [aria-current])").evaluate_all(
        "links => links.map(a => [a.hash, Number(a.querySelector('.count')?.textContent ?? 0)])"
    )
    assert sum(count > 0 for _, count in counts) >= 4
    for address, count in counts:
        visit(tab.page, address.removeprefix("#/"))
        assert len(texts(tab)) == count, address


def test_search_is_narrowed_and_paged(site, project, tab):
    rows = [
        {
            "content": f"The ferry to island {n} has {n * 7} seats.",
            "kind": "fact",
            "tags": [f"t{n % 2}"],
        }
        for n in range(45)
    ]
    site.import_rows([*rows, {"content": "We chose the ferry.", "kind": "decision"}], project)
    tab.visit("search?q=ferry&weak=1")
    seen = texts(tab)
    for label in "21–40", "41–46":
        tab.press("]")
        expect(tab.main.locator(".pager")).to_contain_text(label)
        seen += texts(tab)
    assert len(set(seen)) == 46
    expect(tab.main.get_by_text("Next")).to_have_attribute("aria-disabled", "true")

    tab.main.get_by_label("Kind").select_option("decision")
    tab.expect_rows("We chose the ferry.")
    tab.main.get_by_label("With the tag").fill("t1")
    tab.press("Enter")
    expect(tab.main).to_contain_text("Nothing relevant")
    tab.main.get_by_label("Kind").select_option("fact")
    expect(tab.main.locator(".hit .tag")).to_have_text(["#t1"] * 20)
    tab.main.get_by_role("link", name="Next").click()
    expect(tab.main.locator(".hit .tag")).to_have_text(["#t1"] * 2)


def test_a_result_shows_the_later_note_that_an_agent_is_told_of(memory, tab):
    old = "The API rate limit is 100 requests a minute."
    memory.remember(old, kind="fact", observed_at="2025-03-04T12:00:00Z")
    new = "We raised the API rate limit, and it is now 500 requests a minute."
    later = memory.remember(new, kind="decision", observed_at="2025-06-07T12:00:00Z")["id"]
    [hit] = memory.search("API rate limit", kind="fact")["results"]
    assert hit["later"] == [later]
    tab.visit("search?q=API+rate+limit&kind=fact")
    tab.expect_rows(old)
    note = tab.main.locator(".hit .later a")
    expect(note).to_contain_text(re.compile(f"Later on this subject, Jun [78], 2025: {new}"))
    note.click()
    expect(tab.main.locator(".content")).to_have_text(new)


def test_an_inferred_link_is_not_told_as_a_fact(site, memory, tab):
    memory.remember("We decided to keep carts in cart_store", kind="decision")
    memory.remember("Implemented cart_store with a daily sweep", kind="milestone")
    site.wait()
    tab.visit("search?q=daily+sweep")
    expect(tab.main.locator(".hit", has_text="We decided")).to_contain_text("also names cart_store")


def test_a_teammates_notes_are_named_and_can_be_listed(site, memory, project, tab, tmp_path):
    memory.remember("The ferry is mine.")
    with closing(Sandbox(tmp_path)) as other, other.client(f"{project}-theirs") as ana:
        other.env["LOGNAME"] = "ana"
        ana.remember("The ferry leaves at nine.", tags=[project])
        made = other.memctl(
            "export",
            "--shareable",
            "--project",
            f"{project}-theirs",
            str(file := tmp_path / "ana.jsonl"),
        )
        assert made.returncode == 0, made.stderr
    assert site.memctl("import", str(file)).returncode == 0
    both = f"project={project},{project}-theirs"
    for address in f"search?q=ferry&weak=1&{both}", f"browse?{both}":
        visit(tab.page, address)
        expect(tab.main.locator(".hit", has_text="nine")).to_contain_text("by ana")
        expect(tab.main.locator(".hit", has_text="mine")).not_to_contain_text("by ")
    tab.main.locator(".facets").get_by_role("link", name="ana 1").click()
    tab.expect_rows("The ferry leaves at nine.")


def test_the_filters_and_the_list_are_a_few_presses_away(site, project, tab):
    rows = [{"content": f"Ferry {n}", "tags": [f"t{n}"], "kind": "fact"} for n in range(40)]
    site.import_rows(rows, project)

    def presses_to(selector):
        for presses in range(12):
            if tab.page.evaluate("s => document.activeElement.matches(s)", selector):
                return presses
            tab.press("Tab")
        pytest.fail(f"{selector} is too far away")

    tab.visit("search?q=ferry&weak=1")
    presses_to(".filters select")
    tab.press("Escape")
    tab.visit("browse")
    presses_to(".facets a")
    tab.press("Shift+Tab")
    expect(tab.main.get_by_role("button", name="Skip to the list")).to_be_in_viewport()
    tab.press("Enter")
    presses_to(".selection .skip")
    tab.press("Enter")
    assert presses_to(".pager a") == 1
    tab.press("f")
    expect(tab.main.locator(".facets a").first).to_be_focused()

    first = tab.main.locator(".open").first.get_attribute("href")[2:].split("?")[0]
    for address, targets in {
        "browse": {"page": "main", "filters": ".facets a", "list": "#select-all"},
        first: {"page": "main", "details": ".details"},
        "review": {"page": "main"},
    }.items():
        tab.visit(address)
        skips = tab.page.locator(".shell > .skip:visible")
        for name, selector in targets.items():
            skips.filter(has_text=name).press("Enter")
            assert presses_to(selector) == 0
        assert address == first or skips.count() == len(targets)


def test_at_320_pixels_no_word_breaks_and_nothing_scrolls_sideways(site, memory, project, tab):
    session = memory.recall(task="Time the ferry")["session"]
    id = memory.remember(f"The ferry runs `{'x' * 90}`.\n```\n{'y' * 200}\n```", tags=["z" * 60])[
        "id"
    ]
    memory.forget(memory.remember("Archived.")["id"])
    memory.capture(text="user: We decided to run the ferry hourly in summer.")
    tab.page.set_viewport_size({"width": 320, "height": 700})
    broken = """() => [...document.querySelectorAll(".sections .name, .tabs a, label > span")]
        .filter(each => {
            const range = new Range();
            range.selectNode(each.firstChild);
            const [line, ...more] = range.getClientRects();
            return more.length || line.right > 320 || each.clientWidth < line.width - 1;
        }).map(each => each.textContent)"""
    for address in (
        *PAGES,
        "browse?state=all",
        "review?show=patrol",
        f"memory/{id}",
        f"session/{session}",
    ):
        tab.visit(address)
        assert tab.page.evaluate(broken) == [], address
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320, address


def test_code_is_monospaced_and_every_character_stays(memory, tab):
    text = "Run `make <b>` first, then:\n```sh\nmake test\n```\nA lone ` is prose."
    cases = {
        memory.remember(text)["id"]: ["`make <b>`", "```sh\nmake test\n```"],
        memory.remember("x = make(1)", kind="snippet")["id"]: ["x = make(1)"],
        memory.remember({"make": 4})["id"]: None,
    }
    monospaced = """element => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        let text = "";
        while (walker.nextNode())
            if (getComputedStyle(walker.currentNode.parentElement).fontFamily.includes("monospace"))
                text += walker.currentNode.data;
        return text;
    }"""
    for id, code in cases.items():
        row = f".open[href*='{id}'] .text"
        for address, selector in (
            ("browse", row),
            ("search?q=make&weak=1", row),
            (f"memory/{id}", ".content"),
        ):
            tab.visit(address)
            drawn = tab.main.locator(selector)
            expected = "".join(code) if code else drawn.text_content()
            assert drawn.evaluate(monospaced) == expected, address
    tab.visit("browse")
    assert text in texts(tab)
