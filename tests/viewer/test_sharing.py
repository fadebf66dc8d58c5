"""Who wrote a shared note, which notes are personal, and what a change does to the team."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.cli.commands import text
from tests.support.postgres import Postgres
from tests.support.sandbox import Sandbox
from tests.viewer.changing import now, read_dialog


@pytest.fixture
def team(new_tab, tmp_path_factory):
    """Ana is the admin of `shop` and Ben may write. `tab_of` opens either's viewer."""
    with (
        closing(Postgres()) as postgres,
        closing(Sandbox(tmp_path_factory.mktemp("ana"))) as ana,
        closing(Sandbox(tmp_path_factory.mktemp("ben"))) as ben,
    ):
        postgres.start("fsync=off")
        database = postgres.add_database()
        postgres.add_role("ben")
        url, tabs = postgres.url("owner", database), []
        id = ana.client("shop").remember("The shop opens at nine")["id"]
        for command in ["init", url], ["connect", url], ["share", "shop", "--yes"]:
            text(ana, "sync", *command)
        text(ana, "sync", "grant", "shop", "ben", "write")
        for command in ["connect", postgres.url("ben", database)], ["join", "shop"]:
            text(ben, "sync", *command)

        def settle():
            for box in ben, ana, ben:
                text(box, "sync", "now")

        def tab_of(box):
            tabs.append(tab := new_tab())
            tab.load(box.client().call("ui")["url"])
            tab.project = "shop"
            return tab

        yield SimpleNamespace(ana=ana, ben=ben, opens=id, settle=settle, tab_of=tab_of)
        for tab in tabs:
            tab.page.close()


def test_a_note_says_who_made_each_revision_or_that_it_is_personal(team):
    liking = team.ana.client("shop").remember("I like short answers", kind="preference")["id"]
    team.ben.client("shop").revise(team.opens, tags=["hours"])
    team.settle()

    (tab := team.tab_of(team.ana)).visit(f"memory/{team.opens}")
    expect(tab.main.locator(".timeline .major .chip")).to_have_text(["by ben", "by you"])
    expect(tab.main.locator(".fields")).to_contain_text("It is shared with your team")
    tab.visit(f"memory/{liking}")
    expect(tab.main.locator(".heading .labels")).to_contain_text("personal")
    expect(tab.main.locator(".fields")).to_contain_text("It is personal")


def test_a_draft_of_a_note_from_before_joining_is_saved_anew_as_personal(team):
    text(team.ben, "sync", "leave", "shop")
    id = (shop := team.ben.client("shop")).remember("Ana is slow", kind="fact")["id"]
    text(team.ben, "sync", "join", "shop")
    (tab := team.tab_of(team.ben)).visit(f"memory/{id}?edit=1")
    tab.main.locator("[name=content]").fill("Ana is slow in Zanzibar")
    shop.forget(id)
    tab.button("Save").click()
    tab.button("Save as a new memory").click()
    expect(tab.main.locator(".content")).to_have_text("Ana is slow in Zanzibar")
    team.settle()

    assert now(shop, tab.main.locator(".fields .id").inner_text())["shared"] is False
    assert not team.ana.files_holding("Zanzibar")
    tab.excuse(409)


def test_erasing_says_beforehand_whether_the_teams_copies_go(team):
    his = team.ben.client("shop").remember("The till is blue")["id"]
    team.settle()
    team.ana.client("shop").revise(his, content="The till is red")
    team.ben.client("shop").revise(team.opens, content="The shop opens at ten")
    team.settle()
    anas, bens = team.tab_of(team.ana), team.tab_of(team.ben)

    for tab, id, do_go in (anas, team.opens, True), (bens, his, True), (bens, team.opens, False):
        tab.visit(f"memory/{id}")
        tab.button("Erase").click()
        said = tab.page.get_by_role("dialog").inner_text()
        assert ("team's copies go too" in said, "teammates' copies" in said) == (do_go, not do_go)
        read_dialog(tab, then="Cancel")
    told = {
        anas: ["Your team's copies of 2 memories go too"],
        bens: ["Your team's copies of 1 memory go too", "keep their copies of 1 memory"],
    }
    for tab, sentences in told.items():
        tab.visit("browse")
        tab.press("*", "x")
        read_dialog(tab, *sentences, then="Cancel")


def test_a_kind_that_takes_a_note_from_the_team_says_so_before_and_after(team):
    for box, count in (team.ben, 0), (team.ana, 1):
        (tab := team.tab_of(box)).visit(f"memory/{team.opens}?edit=1")
        warning = tab.main.get_by_text("takes this note from your team for good")
        expect(warning).to_have_count(0)
        tab.main.locator("[name=kind]").fill("Preference")
        expect(warning).to_have_count(count)
    tab.button("Save").click()

    tab.expect_toast("The team's copies are erased")
    expect(tab.main.locator(".fields")).to_contain_text("It is personal")
