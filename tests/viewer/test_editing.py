"""Editing and adding memories, and drafts that meet trouble."""

import socket
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from memwell_daemon.core.records import KINDS
from memwell_daemon.text.kinds import LIFETIMES
from memwell_daemon.transport.viewer import routes
from tests.support.sandbox import eventually
from tests.viewer.changing import click_twice, now, read_dialog


def edit(tab, id, **typed):
    tab.visit(f"memory/{id}?edit=1")
    for name, text in typed.items():
        field(tab, name).fill(text)


def field(tab, name):
    return tab.main.locator(f"[name={name}]")


def save(tab, told="Saved"):
    tab.button("Save").click()
    tab.expect_toast(told)
    expect(tab.main.locator(".editor")).to_have_count(0)


def days_left(memory, id):
    if at := now(memory, id).get("expires_at"):
        return round((datetime.fromisoformat(at) - datetime.now(UTC)) / timedelta(days=1))
    return None


@contextmanager
def slow_saving(tab):
    """Presses Save, and holds the request back until the block ends."""
    held = []
    tab.page.route("**/api/change", lambda route: held.append(route), times=1)
    tab.button("Save").click()
    eventually(lambda: tab.page.title() and held)
    yield
    held[0].continue_()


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


def test_tags_with_commas_and_quotes_survive(memory, tab):
    tags = ["Smith, J.", '"quoted"', '5" nail', 'a", "b']
    id = memory.remember("Nails are sold by weight.", tags=tags)["id"]
    edit(tab, id)
    field(tab, "tags").fill(field(tab, "tags").input_value() + ', new, "c,d"')
    save(tab)
    assert now(memory, id)["tags"] == [*tags, "new", "c,d"]


@pytest.mark.parametrize(("kind", "lifetime"), LIFETIMES.items())
def test_a_kind_announces_the_expiry_that_it_brings(memory, tab, kind, lifetime):
    id = memory.remember("The export drops a row.", kind="fact")["id"]
    edit(tab, id, kind=kind)
    expect(tab.main.locator(".lifetime")).to_contain_text(f"expires after {lifetime.days} days")
    save(tab, "It expires on")
    assert days_left(memory, id) == lifetime.days
    edit(tab, id, kind="fact")
    expect(tab.main.locator(".lifetime")).to_contain_text("It will no longer expire")
    save(tab)
    assert days_left(memory, id) is None


def test_an_expiry_is_declined_set_kept_and_cleared(memory, tab):
    id = memory.remember("The export drops a row.", kind="fact")["id"]
    edit(tab, id, kind="bug")
    tab.button("Never expire").click()
    save(tab)
    assert (now(memory, id)["kind"], days_left(memory, id)) == ("bug", None)
    edit(tab, id, expiry=(day := str(date.today() + timedelta(days=400))), kind="fact")
    save(tab)
    assert days_left(memory, id) in (400, 401)
    stated = now(memory, id)["expires_at"]
    edit(tab, id, kind="todo")
    expect(field(tab, "expiry")).to_have_value(day)
    save(tab)
    assert now(memory, id)["expires_at"] == stated
    edit(tab, id, expiry="")
    save(tab)
    assert days_left(memory, id) is None


def test_json_is_edited_exactly_and_a_refusal_keeps_the_text(memory, tab):
    stored = {"id": 9007199254740993, "10": 1.0, "2": [2.0], "ok": False}
    id = memory.remember(stored, metadata={"9": 3.0, "1": 1})["id"]
    edit(tab, id)
    expect(tab.main.locator(".fields pre")).to_have_text('{ "9": 3.0, "1": 1 }')
    content = field(tab, "content")
    edited = content.input_value().replace("false", "true")
    content.fill("{broken")
    tab.button("Save").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("Your text is still here")
    tab.button("Cancel").click()
    read_dialog(tab, then="Cancel")
    expect(content).to_have_value("{broken")
    content.fill(edited)
    save(tab)
    assert repr(now(memory, id)["content"]) == repr(stored | {"ok": True})
    for text in '{"a": 1, "b": 1}', '{"a": 1.0, "b": true}', '{"b": true, "a": 1.0}':
        edit(tab, id, content=text)
        save(tab)
        expect(tab.main.locator(".content")).to_have_text(f"{{ {text[1:-1]} }}")
    tab.excuse(400)


@pytest.mark.parametrize("later", ["The pool has 25 connections, and a queue.", "The pool is 20."])
def test_words_typed_during_a_slow_save_are_kept(memory, tab, later):
    id = memory.remember("The pool is 20.")["id"]
    edit(tab, id, content="The pool has 25 connections")
    with slow_saving(tab):
        field(tab, "content").fill(later)
    tab.expect_toast("What you typed since is not saved yet")
    expect(field(tab, "content")).to_have_value(later)
    save(tab, "revision 3")
    assert now(memory, id)["content"] == later


def test_an_overtaken_edit_loses_neither_side(memory, tab):
    id = memory.remember("The pool has 20 connections.")["id"]
    edit(tab, id, content="The pool has 25 connections.")
    memory.revise(id, content="The pool has 50 connections.", tags=["theirs"])
    tab.visit("browse")
    tab.visit(f"memory/{id}")
    tab.button("Go on with it").click()
    click_twice(tab, tab.button("Save"), lambda: expect(field(tab, "tags")).to_have_value("theirs"))
    expect(tab.main.locator(".notice ins")).to_have_text(["50", "theirs"])
    expect(tab.main.locator(".notice")).to_be_in_viewport()
    expect(field(tab, "content")).to_have_value("The pool has 25 connections.")
    assert now(memory, id)["revision"] == 2
    save(tab)
    expect(tab.main.locator(".content")).to_have_text("The pool has 25 connections.")
    assert (now(memory, id)["revision"], now(memory, id)["tags"]) == (3, ["theirs"])
    tab.excuse(409)


def test_a_draft_restores_the_memory_that_an_agent_archived(memory, tab):
    id = memory.remember("The pool has 20 connections.")["id"]
    edit(tab, id, content="The pool has 25 connections.")
    memory.forget(id)
    tab.button("Save").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("has been archived")
    tab.button("Restore it and save").click()
    expect(tab.main.locator(".content")).to_have_text("The pool has 25 connections.")
    assert now(memory, id)["state"] == "active"
    tab.excuse(409)


def test_a_draft_outlives_an_erasure_but_only_in_its_tab(memory, tab):
    id = memory.remember("The wombat pool is 20.", tags=["pool"], personal=True)["id"]
    edit(tab, id, content="The wombat pool is 25.")
    memory.call("forget", {"ids": [id], "action": "erase"})
    tab.visit("browse")
    assert "wombat" not in tab.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    tab.page.get_by_role("link", name="Unsaved edit").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("has been erased")
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.button("Copy my text").click()
    tab.expect_toast("Copied")
    assert tab.page.evaluate("navigator.clipboard.readText()") == "The wombat pool is 25."
    tab.button("Save as a new memory").click()
    expect(tab.main.locator(".content")).to_have_text("The wombat pool is 25.")
    saved = now(memory, tab.main.locator(".fields .id").inner_text())
    assert (saved["tags"], saved["personal"], saved["project"]) == (["pool"], True, tab.project)
    expect(tab.page.get_by_role("link", name="Unsaved edit")).to_have_count(0)
    tab.excuse(404)


def test_a_draft_is_saved_after_a_restart(box, project, new_tab):
    id = box.client(project).remember("The pool has 20 connections.")["id"]
    (tab := new_tab()).load(box.client().call("ui")["url"])
    edit(tab, id, content="The pool has 25 connections.")
    box.restart()
    tab.button("Save").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("Open it in another tab")
    tab.visit(f"memory/{id}")
    expect(tab.button("Copy my text")).to_be_visible()
    (second := new_tab(beside=tab)).load(box.client().call("ui")["url"])
    second.page.close()
    save(tab)
    assert now(box.client(project), id)["content"] == "The pool has 25 connections."
    tab.excuse("ERR_CONNECTION_REFUSED")
    tab.complaints = [each for each in tab.complaints if "401" not in each]


def test_the_viewer_takes_another_port_if_its_last_is_in_use(box):
    port = urlsplit(box.client().call("ui")["url"]).port
    box.restart()
    with closing(socket.create_server(("127.0.0.1", port))):
        assert urlsplit(box.client().call("ui")["url"]).port != port


def test_a_new_memory_shows_the_note_that_it_may_replace(site, memory, tab):
    old = memory.remember("We deploy the shop with Capistrano.")["id"]
    memory.remember("Invoices are numbered by year.")
    site.wait()
    tab.visit("sessions")
    tab.press("n")
    expect(field(tab, "content")).to_be_focused()
    field(tab, "content").fill("We now deploy the shop with Kamal.")
    for name, text in {"kind": "decision", "tags": "deploy", "expiry": "2099-01-01"}.items():
        field(tab, name).fill(text)
    save(tab, "Added.")
    expect(tab.main).to_contain_text("make one of these earlier notes untrue?")
    expect(tab.main.locator(".subject .said")).to_contain_text(["Capistrano", "Kamal"])
    tab.button("Replace it with the open memory").click()
    tab.expect_toast("Replaced")
    new = now(memory, now(memory, old)["superseded_by"])
    assert (new["kind"], new["tags"], new["origin"]) == ("decision", ["deploy"], "user")
    assert (new["project"], new["expires_at"][:6]) == (tab.project, "2099-0")
    assert "viewer" not in str(memory.explore("sessions"))


def test_a_new_memory_keeps_what_is_typed_while_it_is_saved(memory, tab):
    memory.remember("Invoices are numbered by year.")
    tab.visit("new")
    field(tab, "content").fill("Bug: the export drops")
    with slow_saving(tab):
        field(tab, "content").fill("Bug: the export drops a row.")
    expect(tab.main).to_contain_text("Revision 1")
    save(tab, "revision 2")
    saved = now(memory, tab.main.locator(".fields .id").inner_text())
    assert (saved["content"], saved.get("expires_at")) == ("Bug: the export drops a row.", None)


def test_the_editor_has_the_daemons_kinds_and_lifetimes(
    site, memory, new_tab, monkeypatch, request
):
    monkeypatch.setitem(LIFETIMES, "problem", timedelta(days=7))
    routes._files.cache_clear()
    request.addfinalizer(routes._files.cache_clear)
    (tab := new_tab()).load(site.client().call("ui")["url"])
    edit(tab, memory.remember("The pool leaks.", kind="fact")["id"], kind="problem")
    assert "A problem expires after 7 days" in tab.main.locator(".lifetime").inner_text()
    offered = tab.main.locator("#kinds option").all_text_contents()
    assert offered == [kind for kind in KINDS if kind not in ("credential", "turn")]


def test_null_is_a_word_when_the_user_types_it(memory, tab):
    id = memory.remember("The column may be empty.")["id"]
    edit(tab, id, title="null")
    tab.button("Save").click()
    tab.expect_toast("Saved")
    assert now(memory, id)["title"] == "null"
