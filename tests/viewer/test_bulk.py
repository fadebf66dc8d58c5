"""Selecting rows, changing them together, and the queue of what was captured."""

import re

import pytest
from playwright.sync_api import expect

from bench.browser import settle
from tests.support import agents
from tests.support.http import call

FRUIT = ["Apples keep.", "Bananas bruise.", "Cherries stain.", "Dates stick.", "Elders ferment."]


@pytest.fixture
def fruit(memory):
    """Their ids, in the order in which Browse lists them."""
    return [memory.remember(text, tags=["a, b"])["id"] for text in reversed(FRUIT)][::-1]


def box_of(tab, text):
    return tab.main.locator(".hit", has_text=text).get_by_role("checkbox")


def expect_selected(tab, count):
    expect(tab.main.locator(".hit :checked")).to_have_count(count)
    expect(tab.main.locator(".selection")).to_contain_text(f"{count} selected")


def stored(memory, ids, field):
    return [each.get(field) for each in memory.call("get", {"ids": ids})["memories"]]


def test_a_page_is_archived_with_two_keys_and_the_filter_stays(site, memory, project, tab):
    site.import_rows([{"content": f"Junk {n}", "tags": ["junk"]} for n in range(32)], project)
    memory.remember("Worth keeping.")
    tab.visit("browse?tag=junk")
    tab.press("*", "a")
    tab.expect_toast("Archived 30 memories.")
    tab.expect_rows("Junk 1", "Junk 0")
    tab.press("u")
    expect(tab.main.locator(".pager")).to_contain_text("1–30 of 32")

    tab.press("]")
    tab.expect_rows("Junk 1", "Junk 0")
    tab.press("*", "a")
    expect(tab.main.locator(".hit")).to_have_count(30)  # the page that is now the last
    tab.main.get_by_role("link", name="Archived").click()
    tab.expect_rows("Junk 1", "Junk 0")
    tab.press("*", "r")
    tab.expect_toast("Restored 2 memories.")
    assert len(memory.search(tags=["junk"], limit=50)["results"]) == 32


def test_ticks_come_by_range_and_by_key_and_outlast_a_visit(fruit, tab):
    tab.visit("browse")
    expect(tab.button("Archive")).to_be_disabled()
    box_of(tab, "Bananas").click()
    box_of(tab, "Dates").click(modifiers=["Shift"])
    expect_selected(tab, 3)
    tab.press("j", "s")
    expect_selected(tab, 4)
    tab.press("Enter")
    expect(tab.main.locator(".content")).to_have_text("Elders ferment.")
    tab.page.go_back()
    expect_selected(tab, 4)
    tab.button("Archive").dblclick()
    tab.expect_toast("Archived 4 memories.")
    tab.expect_rows("Apples keep.")


def test_tags_are_added_and_removed_and_an_undo_touches_no_other(memory, fruit, tab):
    memory.revise(fruit[0], tags=["Ripe"])
    tab.visit("browse")
    tab.press("*", "t")
    tab.page.keyboard.type("ripe\n")
    tab.expect_toast("Tagged 4 memories, and left out 1.")
    expect(tab.main.locator(".left-out")).to_have_text("Apples keep.It has that tag already.")
    assert stored(memory, fruit, "tags") == [["Ripe"], *[["a, b", "ripe"]] * 4]
    tab.press("u")
    tab.expect_toast("Undone.")
    assert stored(memory, fruit, "tags") == [["Ripe"], *[["a, b"]] * 4]

    expect_selected(tab, 4)
    tab.press("t")
    tab.button("a, b").click()
    tab.button("Remove the tag").click()
    tab.expect_toast("Untagged 4 memories.")
    assert [tags or [] for tags in stored(memory, fruit, "tags")] == [["Ripe"], [], [], [], []]


@pytest.mark.parametrize("action", ["Archive", "Erase"])
def test_what_changed_unseen_is_left_out_and_named(memory, fruit, tab, action):
    tab.visit("browse")
    tab.press("*")
    memory.revise(fruit[1], content="Bananas must never be chilled.")
    memory.forget(fruit[2], action="erase")
    expect(tab.button("Something has changed. Refresh")).to_be_visible()
    tab.expect_rows(*FRUIT[:2], *FRUIT[3:])
    tab.button(action).click()
    if action == "Erase":
        expect(dialog := tab.page.get_by_role("dialog")).to_contain_text("Erase 5 memories?")
        assert FRUIT[2] not in dialog.inner_text()
        tab.button("Erase", dialog).click()
    tab.expect_toast(f"{action}d 3 memories")
    tab.expect_rows("Bananas must never be chilled.")
    expect(tab.main.locator(".left-out li")).to_have_text(
        [re.compile("Bananas.*revised since"), re.compile(f"{fruit[2]}.*erased")]
    )
    expect(tab.main.locator(".hit :checked")).to_have_count(0)
    left = memory.search(state="all")["results"]
    assert len(left) == (4 if action == "Archive" else 1)


def test_a_refresh_keeps_only_the_ticks_of_what_is_unchanged(memory, fruit, tab):
    tab.visit("browse")
    tab.press("*")
    memory.revise(fruit[1], content="Bananas must never be chilled.")
    tab.button("Something has changed. Refresh").click()
    expect_selected(tab, 4)
    expect(box_of(tab, "chilled")).not_to_be_checked()


def test_erasing_search_results_tells_where_the_words_remain(memory, tab):
    memory.remember("The staging password rota is pinned by the kettle.", kind="fact")
    memory.remember("Ada said: The staging password rota is pinned by the kettle.", thread="t")
    tab.visit("search?q=staging+rota&kind=fact")
    tab.press("*", "x")
    tab.button("Cancel").click()
    expect_selected(tab, 1)
    tab.press("x")
    tab.button("Erase", tab.page.get_by_role("dialog")).click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("A turn of a conversation")
    tab.button("Close").click()
    expect(tab.main).to_contain_text("Nothing relevant")


@pytest.mark.parametrize("key", ["a", "x"])
def test_a_memorys_page_leads_back_to_the_filtered_list(memory, fruit, tab, key):
    memory.remember("Trains leave on the hour.")
    tab.visit("browse?tag=a,+b")
    tab.press("j", "Enter")
    expect(tab.main.locator(".content")).to_be_visible()
    tab.press(key)
    if key == "x":
        tab.button("Erase", tab.page.get_by_role("dialog")).click()
    tab.expect_rows(*FRUIT[1:])


def test_what_the_hooks_captured_is_kept_or_dropped(site, memory, project, tab, request):
    (folder := site.folder / project).mkdir()
    request.addfinalizer((agent := agents.Agent(site, "claude-code", folder)).crash)
    agent.start()
    rules = ["Always use pnpm in this repository.", "We decided to use SQLite for the cache."]
    for rule in rules:
        agent.say("user", rule)
        agent.say("assistant", "I have changed the build to match, and its tests pass.")
    agent.fire("stop")
    agents.settle(site)
    memory.remember("An agent stored this by itself.")
    tab.visit("browse")
    count = tab.page.locator(".sections a", has_text="Captured").locator(".count")
    expect(count).to_have_text("2")
    tab.press("g", "c")
    tab.expect_rows(*reversed(rules))
    expect(tab.main.locator(".aside").first).to_contain_text(f"You said: {rules[1]}")

    def state():
        [hit] = memory.search("pnpm", kind="preference", state="all")["results"]
        return hit["state"], hit.get("review")

    for key, outcome in ("y", ("active", ["user says verified"])), ("a", ("archived", None)):
        box_of(tab, "pnpm").check()
        tab.press(key)
        tab.expect_rows(rules[1])
        expect(count).to_have_text("1")
        assert state() == outcome
        tab.press("u")
        tab.expect_rows(*reversed(rules))
        settle(tab.page)
        assert state() == ("active", None)

    tab.main.get_by_role("link", name="In a session of claude-code").first.click()
    expect(tab.page).to_have_url(re.compile("#/session/"))
    expect(tab.main).to_contain_text("SQLite")
    for hit in memory.search(kind="preference,decision")["results"]:
        memory.feedback(hit["id"], "verified")  # an agent's word does not count
    tab.visit("captured")
    tab.press("*", "y")
    expect(tab.main).to_contain_text("Nothing captured awaits you")
    expect(count).to_be_empty()
    assert site.memctl("reindex").returncode == 0
    assert site.query(
        "SELECT count(*) FROM feedback WHERE origin = 'user' AND memory = ?", hit["id"]
    ) == [(1,)]


def test_what_was_captured_from_text_or_activity_is_in_the_queue_too(memory, tab):
    said = ["We decided to use SQLite for the cache.", "We decided to host the shop in Porto."]
    memory.capture(said[0], source="text")
    memory.capture(said[1], source="activity", flush=True)
    memory.remember("An agent stored this by itself.", personal=True)
    tab.visit("captured")
    tab.expect_rows(*reversed(said))
    box_of(tab, "SQLite").check()
    tab.press("y")
    tab.expect_rows(said[1])


def test_bulk_refuses_what_makes_no_sense_and_changes_nothing(site, memory, project, fruit):
    http, asked = site.http(site.token()), {"tools": "viewer", "project": project}
    seen = [{"id": id, "revision": 1} for id in fruit]
    for arguments, field in (
        ({"action": "tag", "memories": seen, "tag": " "}, "tag"),
        ({"action": "archive", "memories": []}, "memories"),
        ({"action": "archive", "memories": [*seen, {"id": "none", "revision": 1}]}, "memories"),
    ):
        assert call(http, "bulk", params=asked, **arguments).json()["error"]["field"] == field
    assert stored(memory, fruit, "state") == ["active"] * 5


def test_an_undo_leaves_out_what_was_superseded_since(memory, fruit, tab):
    tab.visit("browse")
    tab.press("*", "a")
    tab.expect_toast("Archived 5 memories.")
    memory.remember("Apples rot.", supersedes=[fruit[0]])
    tab.press("u")
    tab.expect_toast("Undone for 4 of 5 memories.")
    assert stored(memory, fruit, "state") == ["superseded", *["active"] * 4]
