"""The Brief page gives the text that the next agent gets."""

import re
from contextlib import closing
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from bench.browser import settle

SUBJECTS = ["cache", "queue", "fare", "refund", "export", "import", "search", "login", "audit"]
PARTS = ["worker", "page", "schema", "job"]


@pytest.fixture
def checkout(site, project):
    """It is on `refunds`, but the latest checkpoint is of `main`."""
    folder = site.repository(project)
    for branch in "refunds", "main":
        site.git(folder, "checkout", "-q", "-B", branch)
        site.git(folder, "commit", "-q", "--allow-empty", "-m", f"Work on {branch}")
        with site.client(str(folder), name="codex") as agent:
            agent.checkpoint(goal=f"The goal of {branch}", next_action="Go on", end=True)
    site.git(folder, "checkout", "-q", "refunds")
    return folder


def recalled(site, folder, **arguments):
    """The lines that a new agent gets from its shim, with its session's id blanked."""
    with closing(site.shim(cwd=folder, name="codex")) as shim:
        text = shim.text("recall", **arguments)
        shim.text("checkpoint", end=True)
    return re.sub(r"(?<=Your session: )\w+", "?" * 13, text).split("\n")


def shown(tab):
    settle(tab.page)
    return tab.main.locator(".lines p").all_text_contents()


def test_the_text_is_that_of_a_real_recall_at_every_budget(site, project, checkout, tab):
    kinds = "decision", "preference", "todo", "fact"
    rows = [
        {"content": f"The {subject} {part} has rule {n} of the {subject} handbook.", "kind": kind}
        for n, subject in enumerate(SUBJECTS)
        for part, kind in zip(PARTS, kinds, strict=True)
    ]
    site.import_rows(rows, project)
    cases = [{"budget": budget} for budget in (150, 300, 310, 320, 500, 1000)]
    for asked in *cases, {}, {"compact": 1}, {"task": "Speed up the export job", "budget": 500}:
        tab.visit(f"brief?{urlencode(asked)}")
        page = shown(tab)
        assert page == recalled(site, checkout, **{k: v == 1 or v for k, v in asked.items()})
        assert "goal: The goal of refunds" in page
        if asked.get("budget", 1000) < 1000:
            assert page[-2].startswith("Left out")


def test_the_branch_starts_at_the_checked_out_one_and_can_be_chosen(site, checkout, tab):
    site.git(checkout, "branch", "idle")
    site.git(checkout, "worktree", "add", "-q", worktree := f"{checkout}-main", "main")
    tab.visit("brief")
    branch = tab.main.get_by_label("Branch")
    expect(branch.locator("option")).to_have_text(
        ["refunds (checked out)", "main (worktree)", "idle"]
    )
    branch.select_option("idle")
    expect(tab.main.locator(".notice")).to_contain_text("idle is not checked out")
    branch.select_option("main")
    expect(tab.main.locator(".notice")).to_be_hidden()
    assert "goal: The goal of main" in shown(tab)
    assert shown(tab) == recalled(site, worktree)


def test_no_control_wipes_the_typed_task(memory, checkout, tab):
    memory.remember("Refunds go through the ledger.")
    memory.recall()
    tab.visit("brief")
    task, typed = tab.main.get_by_label("Task"), "refunds"
    for label, choice in {
        "Budget": "500",
        "Branch": "main",
        "Agent": "codex",
        "Compact": None,
        "Explain": None,
        "Project": "global",
    }.items():
        task.fill(typed := f"{typed} ledger")
        control = tab.page.get_by_label(label, exact=True)
        control.select_option(choice) if choice else control.check()
        expect(tab.page).to_have_url(re.compile(re.escape(urlencode({"task": typed}))))
        assert label == "Project" or "For this task:" in shown(tab)
        settle(tab.page)
        expect(task).to_have_value(typed)
    tab.visit("brief")
    expect(task).to_have_value("")


def test_an_erased_memory_leaves_the_page_and_the_typed_task_stays(memory, tab):
    id = memory.remember("Refunds go through the ledger.")["id"]
    tab.visit("brief")
    expect(tab.main).to_contain_text("through the ledger")
    tab.main.get_by_label("Task").fill("half a thought")
    memory.forget(id, action="erase")
    expect(tab.main).not_to_contain_text("through the ledger")
    expect(tab.main.get_by_label("Task")).to_have_value("half a thought")
