"""How sync stands, in the side bar."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from bench.browser import visit
from tests.cli.commands import text
from tests.support.http import HttpSandbox
from tests.support.postgres import Postgres


@pytest.fixture
def postgres():
    with closing(Postgres()) as server:
        server.start("fsync=off")
        yield server


def test_the_side_bar_shows_the_members_and_a_hub_that_is_away(new_tab, postgres, tmp_path):
    url = postgres.url("owner", postgres.add_database())
    postgres.add_role("<b>ben")
    with closing(HttpSandbox(tmp_path)) as box:
        box.client("shop").remember("The shop opens at nine")
        (tab := new_tab()).load(box.client().call("ui")["url"])
        expect(state := tab.page.locator(".sync")).to_be_hidden()

        for command in ["init", url], ["connect", url], ["share", "shop", "--yes"]:
            text(box, "sync", *command)
        text(box, "sync", "grant", "shop", "<b>ben", "read")
        visit(tab.page, "browse?project=shop")
        expect(state).to_contain_text("0 pending, 0 set aside")
        expect(state).to_contain_text("Members: owner, <b>ben")

        postgres.stop()
        assert box.memctl("sync", "now").returncode == 1
        visit(tab.page, "browse?project=global")
        expect(state).to_contain_text("that the server is running")
        tab.page.close()
