"""Pages follow the store, without getting in the reader's way."""

import pytest
from playwright.sync_api import expect

from bench.browser import visit
from memwell.errors import MemwellError
from memwell_daemon.auth.admission import IDLE_MS, Admission


def offer(tab):
    return tab.button("Something has changed. Refresh")


def pulses(tab, count):
    """Waits for so many, and gives the names of the operations that were called meanwhile."""
    called = []

    def note(request):
        called.append(request.post_data_json.get("name"))

    tab.page.on("request", note)
    for _ in range(count):
        tab.page.wait_for_event("requestfinished", lambda request: request.url.endswith("/pulse"))
    tab.page.remove_listener("request", note)
    return set(called) - {None}


def test_browse_follows_and_keeps_the_focused_row_in_its_place(site, memory, project, tab):
    site.import_rows([{"content": f"Turn {n}", "thread": "t"} for n in range(25)], project)
    tab.visit("browse")
    row = tab.main.get_by_role("link", name="Turn 9", exact=True)
    row.focus()
    before = row.bounding_box()
    assert tab.page.evaluate("scrollY") > 0
    memory.remember("The newest of all.")
    expect(tab.main.locator(".hit").first).to_contain_text("The newest of all.")
    expect(row).to_be_focused()
    assert row.bounding_box() == pytest.approx(before, abs=1)


def test_a_sessions_page_follows(memory, tab):
    tab.visit(f"session/{memory.recall(task='Tune the cache')['session']}")
    memory.checkpoint(next_action="Measure it")
    expect(tab.main).to_contain_text("Measure it")


def test_rows_stay_under_the_pointer_and_typed_text_is_kept(memory, tab):
    memory.remember("Apples are sold by weight.")
    tab.visit("browse")
    tab.main.locator(".hit").hover()
    memory.remember("Trains leave on the hour.")
    expect(offer(tab)).to_be_visible()
    pulses(tab, 2)
    tab.expect_rows("Apples are sold by weight.")
    tab.page.mouse.move(0, 0)
    expect(tab.main.locator(".hit")).to_have_count(2)
    expect(offer(tab)).to_be_hidden()

    (field := tab.main.get_by_label("Another tag")).fill("half a wo")
    memory.remember("The office is shut in August.")
    offer(tab).click()
    expect(tab.main.locator(".hit")).to_have_count(3)
    expect(field).to_have_value("half a wo")
    expect(field).to_be_focused()


def test_what_is_being_judged_changes_only_when_asked(memory, tab):
    id = memory.remember("The limit is fifty.")["id"]
    tab.visit(f"memory/{id}")
    memory.remember("Trains leave on the hour.")
    pulses(tab, 3)
    expect(offer(tab)).to_be_hidden()
    memory.revise(id, content="The limit is sixty.")
    expect(offer(tab)).to_be_visible()
    expect(tab.main.locator(".content")).to_have_text("The limit is fifty.")
    tab.press(".")
    expect(tab.main.locator(".content")).to_have_text("The limit is sixty.")


@pytest.mark.parametrize("address", ["search?q=ferry", "review?show=patrol"])
def test_a_costly_page_is_not_made_again_unasked(memory, tab, address):
    memory.remember("The ferry leaves at nine.")
    tab.visit(address)
    memory.remember("The ferry is painted red.")
    assert not pulses(tab, 2) & {"search", "patrol"}
    expect(offer(tab)).to_be_visible()


def test_a_hidden_tab_asks_nothing_and_a_deserted_one_only_takes_the_pulse(
    site, memory, project, new_tab
):
    memory.remember("Apples are sold by weight.")
    (tab := new_tab()).page.clock.install()
    tab.load(site.client().call("ui")["url"])
    visit(tab.page, f"browse?project={project}")
    hide = """value => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
    }"""
    pulses(tab, 1)
    tab.page.evaluate(hide, True)
    tab.page.evaluate(
        """() => {
            const plain = fetch;
            window.asked = [];
            window.fetch = (url, options) => (asked.push(url), plain(url, options));
        }"""
    )
    memory.remember("Trains leave on the hour.")
    tab.page.clock.fast_forward("02:00:00")
    assert tab.page.evaluate("asked") == []
    tab.page.evaluate(hide, False)
    expect(offer(tab)).to_be_visible()
    assert set(tab.page.evaluate("asked")) == {"api/pulse"}


def test_a_daemon_that_is_away_is_told_of_until_it_answers(memory, tab):
    memory.remember("The ferry is painted red.")
    tab.visit("search?q=ferry")
    memory.remember("The ferry leaves at nine.")
    expect(offer(tab)).to_be_visible()
    tab.page.route("**/api/pulse", lambda route: route.abort())
    expect(tab.page.locator(".news")).to_have_text("Memwell is not answering.")
    tab.page.unroute("**/api/pulse")
    expect(offer(tab)).to_be_visible()


def test_the_pulse_needs_a_token_and_does_not_keep_it_alive(site):
    assert site.http().post("/ui/api/pulse", json={}).status_code == 401
    admission = Admission()
    token = admission.enter(admission.invite(0), 0)
    admission.check(token, IDLE_MS - 1, is_use=False)
    with pytest.raises(MemwellError, match="signed out"):
        admission.check(token, IDLE_MS)
