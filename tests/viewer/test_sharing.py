"""Who wrote a shared note, and which notes are personal."""

from contextlib import closing

from playwright.sync_api import expect

from tests.cli.commands import text
from tests.support.postgres import Postgres
from tests.support.sandbox import Sandbox


def test_a_note_says_who_made_each_revision_or_that_it_is_personal(new_tab, tmp_path_factory):
    with (
        closing(Postgres()) as postgres,
        closing(Sandbox(tmp_path_factory.mktemp("ana"))) as ana,
        closing(Sandbox(tmp_path_factory.mktemp("ben"))) as ben,
    ):
        postgres.start("fsync=off")
        database = postgres.add_database()
        postgres.add_role("ben")
        url, shop = postgres.url("owner", database), ana.client("shop")
        id = shop.remember("The shop opens at nine")["id"]
        liking = shop.remember("I like short answers", kind="preference")["id"]
        for command in ["init", url], ["connect", url], ["share", "shop", "--yes"]:
            text(ana, "sync", *command)
        text(ana, "sync", "grant", "shop", "ben", "write")
        for command in ["connect", postgres.url("ben", database)], ["join", "shop"]:
            text(ben, "sync", *command)
        ben.client("shop").revise(id, tags=["hours"])
        for box in ben, ana:
            text(box, "sync", "now")

        (tab := new_tab()).load(ana.client().call("ui")["url"])
        tab.project = "shop"
        tab.visit(f"memory/{id}")
        expect(tab.main.locator(".timeline .major .chip")).to_have_text(["by ben", "by you"])
        expect(tab.main.locator(".fields")).to_contain_text("It is shared with your team")
        tab.visit(f"memory/{liking}")
        expect(tab.main.locator(".heading .labels")).to_contain_text("personal")
        expect(tab.main.locator(".fields")).to_contain_text("It is personal")
        tab.page.close()
