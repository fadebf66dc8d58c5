"""Editing, forgetting and reviewing."""

import random

import pytest
from playwright.sync_api import expect

from tests.support import aging


def now(memory, id):
    return memory.get(id)["memories"][0]


def test_an_edit_becomes_a_revision_and_a_diff(memory, tab):
    id = memory.remember("Holds last 15 minutes.", tags=["a,b"], kind="fact")["id"]
    tab.visit(f"memory/{id}")
    tab.press("e")
    expect(tab.main.get_by_label("Content")).to_be_focused()
    tab.main.get_by_label("Content").fill("Holds last 8 minutes.")
    tab.main.get_by_label("Importance").fill("5")
    tab.press("Control+Enter")
    latest = tab.main.locator(".timeline > li").first
    expect(latest.locator("del")).to_have_text(["15", "3", "agent"])
    expect(latest.locator("ins")).to_have_text(["8", "5", "user"])
    saved = now(memory, id)
    assert (saved["content"], saved["importance"]) == ("Holds last 8 minutes.", 5)
    assert (saved["tags"], saved["author"], saved["origin"]) == (["a,b"], "viewer", "user")


def test_an_overtaken_edit_loses_neither_side(memory, tab):
    id = memory.remember("The pool has 20 connections.")["id"]
    tab.visit(f"memory/{id}?edit=1")
    tab.main.get_by_label("Content").fill("The pool has 25 connections.")
    memory.revise(id, content="The pool has 50 connections.", tags=["theirs"])
    tab.visit("browse")
    tab.visit(f"memory/{id}")
    tab.button("Go on with it").click()
    tab.button("Save").click()
    expect(tab.main.locator(".notice ins")).to_have_text(["50", "theirs"])
    expect(tab.main.get_by_label("Content")).to_have_value("The pool has 25 connections.")
    assert now(memory, id)["revision"] == 2
    tab.button("Save mine over it").click()
    expect(tab.main.locator(".content")).to_have_text("The pool has 25 connections.")
    assert (now(memory, id)["revision"], now(memory, id)["tags"]) == (3, ["theirs"])
    tab.excuse(409)


def test_json_is_edited_exactly_and_a_refusal_keeps_the_text(memory, tab):
    id = memory.remember({"id": 9007199254740993, "ok": False})["id"]
    tab.visit(f"memory/{id}?edit=1")
    content = tab.main.get_by_label("Content")
    edited = content.input_value().replace("false", "true")
    content.fill("{broken")
    tab.button("Save").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("Your text is still here")
    tab.button("Cancel").click()
    tab.button("Cancel", tab.page.get_by_role("dialog")).click()
    expect(content).to_have_value("{broken")
    content.fill(edited)
    tab.button("Save").click()
    tab.expect_toast("Saved")
    assert now(memory, id)["content"] == {"id": 9007199254740993, "ok": True}
    tab.excuse(400)


def test_a_diff_gives_both_texts_back(tab):
    chance, pieces = random.Random(1), ["a", "bb", " ", " ", "\n", ".", "缓", "😀", "é"]
    sizes = [*range(30)] * 5 + [9000]
    pairs = [["".join(chance.choices(pieces, k=size + n)) for n in (0, 2)] for size in sizes]
    pairs += [["缓存在内存里", "缓存在磁盘里"], ["keep the old red box", "keep the new blue box"]]
    diffs = tab.page.evaluate(
        """async pairs => {
            const {diff} = await import(new URL("lib/diff.js", document.scripts[0].src));
            return pairs.map(([before, after]) => diff(before, after));
        }""",
        pairs,
    )
    for texts, runs in zip(pairs, diffs, strict=True):
        for text, without in zip(texts, ("added", "removed"), strict=True):
            assert "".join(run["text"] for run in runs if run["change"] != without) == text
    changed = [[run["text"] for run in runs if run["change"] != "same"] for runs in diffs[-2:]]
    assert changed == [["内存", "磁盘"], ["old red", "new blue"]]


def test_pin_archive_restore_and_erase(site, memory, tab):
    id = memory.remember("The quokka fixture is flaky.")["id"]
    tab.visit(f"memory/{id}")
    tab.press("p")
    expect(tab.button("Unpin")).to_be_visible()
    assert now(memory, id)["pinned"]
    for undo in "Undo", "Restore":
        tab.button("Archive").click()
        expect(tab.button("Restore")).to_be_visible()
        assert now(memory, id)["state"] == "archived"
        tab.button(undo).click()
        expect(tab.button("Archive")).to_be_visible()
        assert now(memory, id)["state"] == "active"

    tab.press("x", "Enter")  # Cancel has the focus
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    assert site.files_holding("quokka")
    tab.press("x")
    tab.button("Erase", tab.page.get_by_role("dialog")).click()
    tab.expect_toast("Erased")
    assert not site.files_holding("quokka")


@pytest.mark.parametrize(
    ("newer", "choice", "states"),
    [
        ("Backups are kept for 30 days.", "Keep the newer", ["superseded", "active"]),
        ("Backups are kept for 30 days.", "Keep the older", ["active", "superseded"]),
        ("Backups are kept for 30 days.", "Keep both", ["active", "active"]),
        ("The backups are kept for 14 days", "Merge", ["active", "archived"]),
    ],
)
def test_a_conflict_is_settled_and_undone(memory, tab, newer, choice, states):
    texts = ["Backups are kept for 14 days.", newer]
    ids = [memory.remember(text)["id"] for text in texts]
    tab.visit("review")
    expect(tab.main.locator(".sides .diff")).to_have_text(texts)
    tab.button(choice).click()
    expect(tab.main).to_contain_text("No open conflicts")
    assert [now(memory, id)["state"] for id in ids] == states
    tab.button("Undo").click()
    expect(tab.main.locator(".sides .diff")).to_have_text(texts)


def test_stale_and_doubted_memories_are_judged_as_the_user(site, project, tab):
    code = site.repository(project) / "fares.py"
    code.write_text("def fare():\n    return 1\n")
    memory = site.client(str(code.parent))
    stale = memory.remember("A fare is flat.", files=["fares.py::fare"])["id"]
    doubted = memory.remember("Tickets are posted.")["id"]
    memory.feedback(doubted, "incorrect", note="They are e-mailed")
    code.write_text("def fare(length):\n    return 2 * length\n")
    tab.visit("review?show=doubts")
    expect(tab.main.locator(".doubt p")).to_contain_text(["They are e-mailed", "fare changed"])
    tab.button("Archive").first.click()
    tab.expect_rows("A fare is flat.")
    tab.button("Still true").click()
    expect(tab.main).to_contain_text("Nothing is in doubt")
    assert now(memory, doubted)["state"] == "archived"
    assert now(memory, stale)["review"] == ["user says verified"]


def test_patrol_applies_what_is_ticked_and_undoes_it(memory, tab):
    rows = [{"content": text, "expires_at": aging.ago(60)} for text in aging.BILLING[:2]]
    spared, taken = aging.stored(memory, rows)
    tab.visit("review?show=patrol")
    tab.main.locator(".action", has_text=spared).get_by_role("checkbox").uncheck()
    tab.button("Apply the ticked ones").click()
    tab.expect_toast("Applied 1 change")
    assert [now(memory, id)["state"] for id in (spared, taken)] == ["expired", "archived"]
    tab.button("Undo").click()
    tab.expect_toast("Undid 1 change")
    assert now(memory, taken)["state"] == "expired"


def click_twice(tab, button, between):
    """A double click, so slow that the page is drawn anew between its halves."""
    button.hover()
    for count in 1, 2:
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        between()


@pytest.fixture
def changes(tab):
    """The names of the changes that the page has asked for."""
    asked = []

    def note(request):
        if request.url.endswith("/change"):
            asked.append(request.post_data_json["name"])

    tab.page.on("request", note)
    yield asked
    tab.page.remove_listener("request", note)


@pytest.mark.parametrize("gesture", ["double click", "a", "Enter"])
def test_one_gesture_archives_and_does_no_more(memory, tab, changes, gesture):
    id = memory.remember("The ferry leaves at nine.")["id"]
    tab.visit(f"memory/{id}")
    if gesture == "double click":
        click_twice(tab, tab.button("Archive"), expect(tab.button("Restore")).to_be_visible)
    else:
        tab.button("Archive").focus()
        for _ in range(2):
            tab.page.keyboard.down(gesture)
            expect(tab.button("Restore")).to_be_visible()
        tab.page.keyboard.up(gesture)
    tab.visit(f"memory/{id}")
    assert (changes, now(memory, id)["state"]) == (["forget"], "archived")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)


def test_a_double_click_settles_one_conflict(memory, tab, changes):
    for text in "Backups are kept for {} days.", "The pool has {} connections.":
        for number in 14, 30:
            memory.remember(text.format(number))
    tab.visit("review")
    conflicts = expect(tab.main.locator(".conflict"))
    conflicts.to_have_count(2)
    click_twice(tab, tab.button("Keep the newer").first, lambda: conflicts.to_have_count(1))
    tab.visit("review")
    assert changes == ["link"]
