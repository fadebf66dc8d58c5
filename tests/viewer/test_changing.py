"""Forgetting and reviewing."""

import random

import pytest
from playwright.sync_api import expect

from memwell.errors import MemwellError
from tests.support import aging
from tests.viewer.changing import click_twice, now, read_dialog

DEPLOYS = ("", "Capistrano"), ("now ", "Kamal"), ("now ", "Kamal and Docker")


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
    tab.button("Undo").first.click()
    tab.expect_toast("Undid 1 change")
    assert now(memory, taken)["state"] == "expired"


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


def test_the_second_half_of_a_double_click_on_a_link_does_nothing(memory, tab, changes):
    id = memory.remember("The ferry leaves at nine.")["id"]
    tab.visit(f"memory/{id}")
    tab.button("Archive").hover()
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    tab.button("Pin").click()
    tab.expect_toast("Pinned")
    assert changes == ["revise"]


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


@pytest.mark.parametrize("choice", ["Pin", "Archive", "Erase"])
def test_a_memory_that_was_revised_unseen_is_left_alone(memory, tab, choice):
    id = memory.remember("The ferry leaves at nine.")["id"]
    tab.visit(f"memory/{id}")
    if choice == "Erase":
        tab.button("Erase").click()
    memory.revise(id, content="The ferry leaves at ten.")
    tab.button(choice).last.click()
    expect(tab.page.locator("dialog ins")).to_have_text("ten")
    read_dialog(tab, "Nothing was done", "an-agent made revision 2")
    expect(tab.main.locator(".content")).to_have_text("The ferry leaves at ten.")
    assert [now(memory, id)[name] for name in ("state", "revision")] == ["active", 2]


@pytest.mark.parametrize("revised", [0, 1])
@pytest.mark.parametrize("choice", ["Keep the newer", "Keep both", "Merge"])
def test_a_conflict_that_changes_as_it_is_settled_is_left_alone(memory, tab, choice, revised):
    texts = "Backups are kept for 14 days.", "The backups are kept for 14 days"
    ids = [memory.remember(text)["id"] for text in texts]

    def overtake(route):
        memory.revise(ids[revised], tags=["checked"])
        route.continue_()

    tab.visit("review")
    tab.page.route("**/api/change", overtake, times=1)
    tab.button(choice).click()
    read_dialog(tab, "Nothing was done", "checked")
    assert memory.explore("conflicts")["total"] == 1
    tab.excuse(409)


def test_keeping_the_newer_spares_an_unseen_correction(memory, tab):
    older, newer = (memory.remember(f"Backups are kept for {n} days.")["id"] for n in (14, 30))
    tab.visit("review")
    latest = memory.remember("Backups are kept for 60 days.", supersedes=[older])["id"]
    tab.button("Keep the newer").click()
    read_dialog(tab, f"has been superseded by {latest}")
    with pytest.raises(MemwellError, match="has been superseded"):
        memory.link(newer, "supersedes", older, target_revision=1)
    assert now(memory, latest)["state"] == "active"


@pytest.mark.parametrize("choice", ["Still true", "Archive"])
def test_a_doubt_that_was_revised_unseen_gets_no_verdict(memory, tab, choice):
    id = memory.remember("Tickets are posted.")["id"]
    memory.feedback(id, "incorrect")
    tab.visit("review?show=doubts")
    memory.revise(id, content="Tickets are e-mailed.")
    tab.button(choice).click()
    read_dialog(tab, "Nothing was done", "e-mailed")
    assert now(memory, id)["state"] == "active"
    assert "verified" not in str(memory.explore("timeline", id=id))


def test_patrol_keeps_its_ticks_and_tells_what_it_left_out(memory, tab):
    rows = [{"content": text, "expires_at": aging.ago(60)} for text in aging.BILLING[:3]]
    spared, revised, taken = ids = aging.stored(memory, rows)
    boxes = {id: tab.main.locator(".action", has_text=id).get_by_role("checkbox") for id in ids}
    tab.visit("review?show=patrol")
    tab.button("Untick all").click()
    expect(tab.button("Apply the ticked ones")).to_be_disabled()
    tab.button("Tick all").click()
    boxes[spared].uncheck()
    tab.main.get_by_role("link", name=spared).click()
    expect(tab.button("Restore")).to_be_visible()
    tab.page.go_back()
    expect(boxes[taken]).to_be_checked()
    expect(boxes[spared]).not_to_be_checked()
    memory.revise(revised, content="Refunds take a week.", expires_at=aging.ago(60))
    tab.button("Apply the ticked ones").click()
    read_dialog(tab, "Left out 1 action", f"made revision 2 of {revised}", "week")
    assert [now(memory, id)["state"] for id in ids] == ["expired", "expired", "archived"]


def test_a_patrol_run_has_one_number_of_changes(memory, tab):
    count = len(aging.stored(memory, aging.old(aging.BILLING)))
    tab.visit("review?show=patrol")
    expect(tab.main.locator(".verdict")).to_contain_text(f"{count} changes in 1 of 1 action")
    tab.button("Apply the ticked ones").click()
    tab.expect_toast(f"Applied {count} changes")
    expect(tab.main.locator(".run b").first).to_have_text(f"{count} changes")
    tab.button("Undo").first.click()
    tab.expect_toast(f"Undid {count} changes")


def test_an_elder_is_another_memory_and_outlasts_an_erasure(memory, tab):
    elder = memory.remember("The gate code is on the fridge.")["id"]
    id = memory.remember("The gate opens by badge.", supersedes=[elder])["id"]
    tab.visit(f"memory/{id}")
    expect(tab.main.locator(".timeline:not(.subject) > li > .line")).to_contain_text(
        ["Revision 1", f"Another memory, {elder}, which this one replaced"]
    )
    expect(tab.main.get_by_text("Revision 1")).to_have_count(1)
    tab.button("Erase").click()
    expect(tab.page.get_by_role("dialog")).not_to_contain_text("for good")
    read_dialog(tab, f"The memories that it replaced: {elder}", "Backups", then="Erase")
    read_dialog(tab, "A memory that it replaced", f"memctl forget --erase {elder}")


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_erasure_reaches_the_backups_if_it_is_asked_to(site, memory, tab, when):
    id = memory.remember(f"The numbat{when} fixture is flaky.")["id"]
    assert site.memctl("backup").returncode == 0
    tab.visit(f"memory/{id}")
    tab.button("Erase").click()
    tab.page.get_by_label("Memwell's own backups").set_checked(when == "before")
    read_dialog(tab, then="Erase")
    if when == "after":
        expect(tab.page.get_by_role("dialog")).to_contain_text("memctl backup --erase")
        assert site.files_holding(f"numbat{when}")
        with tab.page.expect_request("**/api/change"):
            read_dialog(tab, then="Erase from the backups")
    tab.expect_toast("Erased")
    assert not site.files_holding(f"numbat{when}")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)


def test_a_subject_is_settled_from_a_memory_and_from_review(site, memory, tab):
    texts = [f"We {when}deploy the shop with {what}." for when, what in DEPLOYS]
    first = memory.remember(texts[0], observed_at="2024-03-05T12:00:00Z")["id"]
    second, third = (site.client(tab.project, "other").remember(text)["id"] for text in texts[1:])
    memory.remember("Invoices are numbered by year.")
    site.wait()
    rows = tab.main.locator(".subject > li")
    tab.visit(f"memory/{first}")
    expect(rows.locator(".said")).to_have_text(texts)
    expect(rows.locator(".agent")).to_have_text(["an-agent", "other", "other"])
    expect(rows.first.locator("time")).to_contain_text("2024")
    tab.button("It replaces the open memory").first.click()
    tab.expect_toast("Replaced")
    assert now(memory, first)["superseded_by"] == second
    tab.button("Undo").click()
    tab.expect_toast("Undone")

    tab.visit("review?show=subjects")
    expect(rows.locator(".said")).to_have_text(texts)
    tab.button("Replace it with the latest").first.click()
    expect(tab.button("Bring it back")).to_be_visible()
    tab.button("Both are true").click()
    expect(tab.main).to_contain_text("No subject is unsettled")
    assert [now(memory, id).get("superseded_by") for id in (first, second)] == [third, None]

    tab.visit(f"memory/{third}")
    tab.button("Take that back").click()
    expect(tab.button("Both are true")).to_have_count(1)
    tab.button("Bring it back").click()
    expect(tab.button("Both are true")).to_have_count(2)


def test_undoing_an_archiving_does_not_bring_back_what_was_superseded_since(memory, tab):
    id = memory.remember("The gate code is on the fridge.")["id"]
    tab.visit(f"memory/{id}")
    tab.button("Archive").click()
    tab.expect_toast("Archived")
    later = memory.remember("The gate opens by badge.", supersedes=[id])["id"]
    tab.button("Undo").click()
    read_dialog(tab, "Nothing was done", f"has been superseded by {later}")
    assert now(memory, id)["state"] == "superseded"
