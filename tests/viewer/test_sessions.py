"""What a live agent is stuck on, and what each session was told."""

import re

import pytest
from playwright.sync_api import expect

from tests.capture.test_actions import FIX, NOTE, RULE, fail, read
from tests.support.agents import Agent
from tests.support.sandbox import eventually


@pytest.fixture
def agent(site, project):
    (folder := site.folder / project).mkdir()
    yield (agent := Agent(site, "claude-code", folder))
    agent.crash()


def test_a_live_agents_card_shows_its_blockers_as_they_come(memory, tab):
    memory.recall(task="Tune the cache")
    tab.visit("sessions")
    memory.checkpoint(blockers=["No access to staging"])
    expect(tab.main.locator(".live .card")).to_contain_text("Blocked byNo access to staging")


def test_what_hooks_injected_is_listed_as_it_happens(site, memory, agent, tab):
    memory.remember(RULE)
    memory.call("instructions", {"add": "Answer in French."})
    site.wait()
    agent.start()
    [(session,)] = site.query("SELECT id FROM sessions WHERE external_id = ?", agent.id)
    tab.visit(f"session/{session}?show=told")
    note = memory.remember(NOTE)["id"]
    memory.remember("The ferry timetable is cached for an hour.")
    memory.remember({"asked": "Run the tests", "fixes": [FIX]}, kind="exchange")
    assert "an hour" in agent.fire("prompt", prompt="How long is the ferry timetable cached?")
    assert read(agent) and fail(agent) and agent.fire("SubagentStart", agent_id="a1")

    occasions = [
        f"The rulesfor a subagent.*Answer in French.standing instruction.*{RULE}",
        "At a failed command.*Run the tests.*`pytest` failed.*Fix: ran `apt install libpq5` first",
        f"At a file.*{NOTE}",
        "At a prompt.*cached for an hour",
        f"The brief, from a hook.*{RULE}",
    ]
    expect(tab.main.locator(".told > li")).to_have_text([re.compile(each) for each in occasions])
    tab.main.get_by_role("link", name="Timeline").click()
    tab.main.get_by_role("link", name="At a file: 1 memory").click()
    tab.main.locator(".told > li", has_text="At a file").get_by_role("link").click()
    expect(tab.page).to_have_url(re.compile(f"memory/{note}"))


def test_an_exchange_is_listed_in_words(memory, tab):
    exchange = {"asked": "Pick a port", "rulings": ["Use 8080"], "outcome": ["It is set."]}
    id = memory.remember(exchange, kind="exchange")["id"]
    for address in "browse", "search?q=8080", f"graph?memory={id}":
        tab.visit(address)
        expect(tab.main).to_contain_text("(Pick a port)")
        assert "asked:" not in tab.main.text_content()


def test_a_brief_is_shown_as_it_was_told_with_what_has_become_of_it(site, memory, tab):
    texts = "Zanzibar is the password.", "We install with npm.", "The limit is fifty.", "Be kind."
    erased, superseded, revised, _ = (memory.remember(text)["id"] for text in texts)
    session = memory.recall()["session"]
    memory.forget(erased, action="erase")
    memory.remember("We install with pnpm.", supersedes=[superseded])
    memory.revise(revised, content="The limit is sixty.")
    tab.visit(f"session/{session}?show=told")

    rows = tab.main.locator(".told .hit")
    expect(rows).to_have_count(4)
    for text, marks in {
        erased: ["erased"],
        texts[1]: ["superseded"],
        texts[2]: ["revised since"],
        texts[3]: [],
    }.items():
        expect(rows.filter(has_text=text).locator(".chip:not(.tinted)")).to_have_text(marks)
    assert "Zanzibar" not in tab.page.content()
    tab.main.get_by_role("link", name="What replaced it").click()
    expect(tab.main.locator(".content")).to_have_text("We install with pnpm.")

    eventually(lambda: site.query("SELECT 1 FROM injections WHERE session = ?", session))
    memory.call("session", {"id": session, "action": "erase"})
    assert not site.query("SELECT 1 FROM injections WHERE session = ?", session)
