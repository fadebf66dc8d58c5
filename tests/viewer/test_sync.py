"""How sync stands, in the side bar and on its page."""

import re
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from bench.browser import visit
from tests.cli.commands import text
from tests.support.http import HttpSandbox
from tests.support.postgres import Postgres
from tests.sync.hubs import forge, space_of


@pytest.fixture
def postgres():
    with closing(Postgres()) as server:
        server.start("fsync=off")
        yield server


def test_a_user_who_does_not_sync_sees_nothing_of_it(memory, tab):
    memory.remember("The shop opens at nine")
    tab.visit("browse")
    expect(tab.page.locator("#project option", has_text="global")).to_be_attached()
    assert "sync" not in tab.page.locator(".side").inner_text().lower()
    tab.visit("sync")
    expect(tab.main).to_contain_text("This machine does not sync")


def test_the_page_follows_the_members_a_bad_record_and_an_outage(new_tab, postgres, tmp_path):
    url = postgres.url("owner", database := postgres.add_database())
    postgres.add_role("<b>ben")
    with closing(HttpSandbox(tmp_path)) as box:
        (memory := box.client("shop")).remember("The shop opens at nine")
        (tab := new_tab()).load(box.client().call("ui")["url"])
        for command in ["init", url], ["connect", url], ["share", "shop", "--yes"]:
            text(box, "sync", *command)
        expect(line := tab.page.locator(".side .sync")).to_have_text("Sync: up to date")
        visit(tab.page, "sync")
        figures = tab.main.locator(".figures dd")
        expect(figures).to_have_text(["just now", "0", "0"])

        text(box, "sync", "grant", "shop", "<b>ben", "write")
        expect(tab.main.locator(".members li")).to_have_text(["owner (you)admin", "<b>benwrite"])

        hub = SimpleNamespace(sql=partial(postgres.sql, database=database))
        forge(hub, "<b>ben", space_of(box), "revise", body=b"{}")
        expect(line).to_have_text("Sync: needs attention1 set aside")
        [reason] = memory.call("sync")["state"]["spaces"][0]["reasons"]
        expect(tab.main.locator(".reasons li")).to_have_text(reason.replace("`", ""))

        postgres.stop()
        memory.remember("The shop shuts at five")
        expect(line).to_have_text("Sync: not connected1 pending, 1 set aside")
        expect(tab.main.locator(".notice.bad")).to_contain_text("that the server is running")
        expect(figures).to_have_text([re.compile("just now|ago"), "1", "1"])

        postgres.start("fsync=off")
        text(box, "sync", "now")
        expect(tab.main.locator(".notice.bad")).to_be_hidden()
        expect(figures.nth(1)).to_have_text("0")
        tab.page.close()


def test_the_page_shows_devices_a_refused_change_and_a_lost_membership(new_tab, postgres, tmp_path):
    url = postgres.url("owner", database := postgres.add_database())
    postgres.add_role("ben")
    with closing(HttpSandbox(tmp_path)) as box:
        id = box.client("shop").remember("The shop opens at nine")["id"]
        box.client("taxes").remember("The return is due in May")
        for command in ["init", url], ["connect", url], ["share", "shop", "--yes"]:
            text(box, "sync", *command)
        text(box, "sync", "devices", "--except", "taxes", "--yes")
        text(box, "sync", "grant", "shop", "ben", "admin")
        (tab := new_tab()).load(box.client().call("ui")["url"])
        visit(tab.page, "sync")
        devices, shop = (
            tab.main.locator("article", has_text=each) for each in ("Your dev", "shop")
        )
        expect(devices).to_contain_text("Only you can read this. Left out: taxes.")

        hub = SimpleNamespace(sql=partial(postgres.sql, database=database))
        space = space_of(box)
        other = forge(
            hub, "ben", space, "revise", {"content": "It shuts at five", "project": space}
        )
        link = {"source": id, "relation": "needs", "target": other}
        no_memory = forge(hub, "ben", space, "link", link)
        forge(hub, "ben", space, "link", link | {"target": no_memory})
        expect(tab.main.locator(".figures + .notice")).to_contain_text("1 record set aside")
        expect(tab.main.locator(".reasons li")).to_contain_text("It takes a link for a memory.")

        hub.sql("SELECT memwell.admit(%s, %s, NULL)", space, '{"owner": null}', role="ben")
        expect(shop.locator(".notice.bad")).to_contain_text("You are no longer a member")
        expect(devices.locator(".notice")).to_have_count(0)

        hub.sql("SELECT memwell.admit(%s, %s, NULL)", space, '{"owner": "write"}', role="ben")
        hub.sql("SELECT memwell.close(%s)", space, role="ben")
        expect(tab.main).to_contain_text("An admin has ended the sharing of shop.")
        tab.page.close()
