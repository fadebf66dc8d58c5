"""What is erased leaves the open page, and a failure to clean the backups is told."""

import errno
from unittest import mock

import pytest
from playwright.sync_api import expect

from memwell_daemon.backup import erasure
from tests.support import aging
from tests.viewer.changing import now, read_dialog


def expect_gone(tab, word):
    expect(tab.main).to_contain_text("has been erased")
    assert word not in tab.page.content()


def test_a_search_loses_the_erased_row_and_nothing_else_moves_or_changes(memory, tab):
    secret = memory.remember("The ferry to Zanzibar is a ferry.", title="Zanzibar")["id"]
    plain = memory.remember("Tickets for a ferry are sold at the quay until nine.")["id"]
    tab.visit("search?q=ferry")
    row = tab.main.locator(f".hit:has(.open[href*='{plain}'])")
    row.get_by_label("Select").check()
    before = row.bounding_box()
    memory.revise(plain, content="Tickets for a ferry are sold at the quay until ten.")
    memory.forget(secret, action="erase")
    expect_gone(tab, "Zanzibar")
    expect(row).to_contain_text("until nine")
    assert row.bounding_box() == pytest.approx(before, abs=1)
    expect(row.get_by_label("Select")).to_be_checked()


def test_a_conflict_goes_with_its_buttons(memory, tab):
    older, _ = (memory.remember(f"Zanzibar keeps backups for {n} days.")["id"] for n in (14, 30))
    tab.visit("review")
    expect(tab.button("Keep the newer")).to_be_visible()
    memory.forget(older, action="erase")
    expect_gone(tab, "Zanzibar")
    expect(tab.button("Keep the newer")).to_have_count(0)


@pytest.mark.parametrize("show", ["doubts", "patrol"])
def test_the_other_tabs_of_review(memory, tab, show):
    ends = {"expires_at": aging.ago(60)} if show == "patrol" else {}
    [id] = aging.stored(memory, [{"content": "Zanzibar is shut.", **ends}])
    memory.feedback(id, "incorrect")
    tab.visit(f"review?show={show}")
    expect(tab.main).to_contain_text("Zanzibar")
    memory.forget(id, action="erase")
    expect_gone(tab, "Zanzibar")


@pytest.mark.parametrize("state", ["read", "about to be erased", "in an untouched editor"])
def test_a_memorys_own_page(memory, tab, state):
    said = {"title": "Zanzibar", "tags": ["Zanzibar"], "metadata": {"at": "Zanzibar"}}
    id = memory.remember("Zanzibar is shut.", **said)["id"]
    memory.revise(id, content="Zanzibar is open.")
    tab.visit(f"memory/{id}{'?edit=1' * ('editor' in state)}")
    if state == "about to be erased":
        tab.button("Erase").click()
    memory.forget(id, action="erase")
    expect_gone(tab, "Zanzibar")
    expect(tab.main.locator("textarea")).to_have_count(0)
    expect(tab.button("Something has changed. Refresh")).to_be_attached()
    tab.excuse(404)


def test_the_page_of_a_memory_that_quotes_it(memory, tab):
    elder = memory.remember("We deploy the shop from Zanzibar.", thread="t")["id"]
    id = memory.remember("We now deploy the shop from Porto.", thread="t", supersedes=[elder])["id"]
    memory.link(id, "explains", elder)
    tab.visit(f"memory/{id}")
    expect(tab.main).to_contain_text("Zanzibar")
    memory.forget(elder, action="erase")
    expect_gone(tab, "Zanzibar")
    expect(tab.main.locator(".content")).to_contain_text("Porto")


def test_a_draft_is_not_disturbed(memory, tab):
    id = memory.remember("Zanzibar is shut.")["id"]
    tab.visit(f"memory/{id}?edit=1")
    (field := tab.main.locator("textarea")).fill("Porto is op")
    memory.forget(id, action="erase")
    expect_gone(tab, "Zanzibar")
    tab.page.keyboard.type("en.")
    expect(field).to_have_value("Porto is open.")
    tab.button("Save").click()
    tab.button("Save as a new memory").click()
    expect(tab.main.locator(".content")).to_have_text("Porto is open.")
    assert now(memory, tab.main.locator(".fields .id").inner_text())["content"] == "Porto is open."
    tab.excuse(404)


def test_browse_goes_on_following(memory, tab):
    secret, _ = (memory.remember(text)["id"] for text in ("Zanzibar", "Trains are late."))
    tab.visit("browse")
    memory.forget(secret, action="erase")
    tab.expect_rows("Trains are late.")
    expect(tab.main.locator(".hits > li")).to_have_count(1)


def erase_with_backups(tab, id):
    tab.visit(f"memory/{id}")
    tab.button("Erase").click()
    tab.page.get_by_label("Memwell's own backups").check()
    read_dialog(tab, then="Erase")


def disk_is_full():
    return mock.patch.object(erasure, "_erase", side_effect=OSError(errno.ENOSPC, "No space left"))


@pytest.mark.parametrize("fault", ["full disk", "no answer"])
def test_a_backup_that_was_not_cleaned_is_named_and_can_be_tried_again(site, memory, tab, fault):
    word = f"quokka{len(fault)}{fault[0]}"
    id = memory.remember(f"The {word} fixture is flaky.")["id"]
    assert site.memctl("backup").returncode == 0

    def cut_off(route):
        is_cut = fault == "no answer" and route.request.post_data_json["name"] == "erase_copies"
        route.fulfill(body="") if is_cut else route.continue_()

    tab.page.route("**/api/change", cut_off)
    with disk_is_full():
        erase_with_backups(tab, id)
        why = "No space left" if fault == "full disk" else "Memwell is not answering"
        expect(dialog := tab.page.get_by_role("dialog")).to_contain_text(why)
    tab.page.unroute("**/api/change")
    expect(dialog).to_contain_text(str(site.home.folder / "backups"))
    assert site.files_holding(word)
    with tab.page.expect_response("**/api/change"):
        read_dialog(tab, then="Erase from the backups")
    tab.expect_toast("Erased")
    assert not site.files_holding(word)
    expect(dialog).to_have_count(0)


def test_so_is_a_backup_that_holds_only_what_was_erased_before(site, memory, tab):
    earlier = memory.remember("The bilby fixture is flaky.")["id"]
    assert site.memctl("backup").returncode == 0
    memory.forget(earlier, action="erase")
    with disk_is_full():
        erase_with_backups(tab, memory.remember("Trains are late.")["id"])
        expect(tab.page.get_by_role("dialog")).to_contain_text("No space left")
    with tab.page.expect_response("**/api/change"):
        read_dialog(tab, "A backup", then="Erase from the backups")
    assert not site.files_holding("bilby")
