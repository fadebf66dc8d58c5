"""The graph of a project with a few hundred memories."""

from itertools import combinations, product

import pytest
from playwright.sync_api import expect

THINGS = ["invoice", "refund", "fare", "route", "cabin", "gate", "kiosk", "pass", "ledger", "port"]
PARTS = ["export", "import", "report", "page", "job", "queue", "cache", "form", "schema", "hook"]
KINDS = {"decision": "stays small", "fact": "takes a minute", "bug": "loses rows"}
# In one step, as the nodes may still be moving.
BOXES = """[...document.querySelectorAll(".label:not(.crowded)")]
    .map(label => label.getBoundingClientRect().toJSON())"""


@pytest.fixture
def many(site, memory, project):
    """Makes 303 memories. The one about the lighthouse is the least important."""
    memory.recall(task="Tidy up")
    for name in "Redis", "Postgres":
        memory.remember(f"The workers need {name}.", kind="note", importance=5)
    memory.remember("The lighthouse is painted in June.", kind="note", importance=1)
    rows = [
        {"content": f"The {thing} {part} {said}.", "kind": kind}
        for thing, part, (kind, said) in product(THINGS, PARTS, KINDS.items())
    ]
    site.import_rows(rows, project)


def expect_shown(tab, shown, total):
    expect(tab.main.locator(".tally")).to_have_text(f"{shown} of {total} memories shown")
    expect(tab.main.locator(".node.memory")).to_have_count(shown)


def show_all(tab):
    for shown in 72, 144, 288, 303:
        tab.press("m")
        expect_shown(tab, shown, 303)


def test_the_numbers_are_true_and_expanding_adds_until_nothing_is_left(many, project, tab):
    tab.page.emulate_media(reduced_motion="reduce")
    tab.visit("graph")
    expect_shown(tab, 36, 303)
    tab.button(f"project: {project}").focus()
    for shown in 56, 76:
        tab.press(" ")
        expect_shown(tab, shown, 303)
    expect(tab.main.locator(".panel")).to_contain_text("76 of 303 memories shown")
    expect(tab.page.locator(".toast")).to_be_hidden()

    tab.main.get_by_label("Kind").select_option(label="bug (100)")
    expect_shown(tab, 36, 100)
    expect(tab.main.get_by_role("group", name="Key").locator(":has(> .memory)")).to_have_text("bug")
    for shown in 72, 100:
        tab.button("Show more").click()
        expect_shown(tab, shown, 100)
    expect(tab.button("Show more")).to_be_hidden()
    tab.button(f"project: {project}").focus()
    tab.press(" ")
    tab.expect_toast("No more of this kind is connected")
    tab.page.emulate_media(reduced_motion="no-preference")


def test_a_node_is_not_called_exhausted_because_another_drew_its_next(site, memory, project, tab):
    session = memory.recall(task="Fill in the timetable")["session"]
    for number in range(76):
        memory.remember(f"Sailing {number}", kind="fact")
    site.import_rows([{"content": "Slight", "kind": "fact", "importance": 1}], project)
    tab.visit("graph")
    for name, shown in (f"project: {project}", 56), ("session: an-agent", 76):
        tab.button(name).focus()
        tab.press(" ")
        expect_shown(tab, shown, 77)
    tab.button(f"project: {project}").focus()
    tab.press(" ")
    expect_shown(tab, 77, 77)
    expect(tab.page.locator(".toast")).to_be_hidden()
    tab.visit(f"graph?session={session}")
    expect_shown(tab, 36, 76)


@pytest.mark.parametrize("width", [1280, 320])
def test_labels_keep_their_size_and_never_overlap(many, project, tab, width):
    def check(least):
        boxes = tab.page.evaluate(BOXES)
        assert len(boxes) >= least
        assert all(
            box["height"] >= 12 and 0 <= box["left"] < box["right"] <= width for box in boxes
        )
        for a, b in combinations(boxes, 2):
            is_beside = a["right"] <= b["left"] or b["right"] <= a["left"]
            assert is_beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"], (a, b)

    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.visit(f"graph?at={width}")
    show_all(tab)
    check(least=width // 60)
    for key in "---+++++":
        tab.press(key)
        check(least=2)
    tab.button(f"project: {project}").focus()
    check(least=2)


def test_find_reaches_what_is_drawn_and_what_is_not_by_keyboard(many, tab):
    tab.visit("graph")
    tab.press("f")
    tab.page.keyboard.type("workers redis")
    expect(tab.main.locator(".finder")).to_contain_text("1 in the graph")
    expect(tab.main.locator(".label:not(.crowded)")).to_have_text("The workers need Redis.")
    tab.press("Enter")
    expect(tab.button("memory: The workers need Redis.")).to_be_focused()

    tab.main.get_by_label("Kind").select_option("bug")
    expect_shown(tab, 36, 100)
    expect(tab.main.get_by_label("Find in the graph")).to_have_value("workers redis")

    tab.main.get_by_label("Find in the graph").focus()
    tab.press("Escape", "f")
    tab.page.keyboard.type("lighthouse")
    expect(tab.main.locator(".finder")).to_contain_text("0 in the graph")
    expect(tab.main.locator(".finder a")).to_have_text("The lighthouse is painted in June.")
    tab.press("ArrowDown", "Enter")
    expect(tab.button("memory: The lighthouse is painted in June.")).to_be_attached()


def test_what_is_erased_or_revised_leaves_the_graph(site, memory, project, tab):
    near = memory.remember("The gate opens at six.")["id"]
    with site.client(f"{project}-other") as other:
        secret, plain = (other.remember(text)["id"] for text in ("Zanzibar", "Trains are late."))
        for id in secret, plain:
            other.link(id, "explains", near)
    tab.visit("graph")
    tab.button("memory: The gate opens at six.").focus()
    tab.press(" ")
    expect(tab.main.locator(".tally")).to_have_text("1 of 1 memory shown, and 2 others")
    tab.button("memory: Zanzibar").focus()
    memory.forget(secret, action="erase")
    expect(tab.button("memory: Zanzibar")).not_to_be_attached()
    assert "Zanzibar" not in tab.page.content()

    tab.visit("sessions")
    memory.revise(plain, content="Buses are early.")
    tab.visit("graph")
    assert "Buses are early." in tab.page.content() and "Trains" not in tab.page.content()

    tab.visit(f"graph?memory={plain}")
    memory.forget(plain, action="erase")
    expect(tab.main).to_contain_text("was erased")
    assert "Buses" not in tab.page.content()
    tab.excuse(404)
