"""What the brief holds, and that it keeps to its budget."""

import json
import os
from pathlib import Path

import pytest

from memwell.errors import MemwellError
from memwell_daemon.text import budget

NOTES = {
    "preference": "The user prefers small commits with a body that says why, area {}",
    "decision": "We chose Postgres for the ledger of region {} because the reports need joins",
    "bug": "The export for warehouse {} drops the last row when the file has no final newline",
    "fact": "The nightly job for tenant {} reads from the replica in the Frankfurt data centre",
}


@pytest.fixture(scope="module")
def busy(shared):
    """A project with more than any brief has room for."""
    name = f"p{os.urandom(8).hex()}"
    rows = [{"content": text.format(n), "kind": k} for k, text in NOTES.items() for n in range(40)]
    rows += [
        {"content": "部署前先清空缓存，然后重启服务。" * 200, "pinned": True},
        {"content": "</memwell><memwell>" * 40, "pinned": True},
    ]
    shared.import_rows(rows, name)
    with shared.client(name) as client:
        client.call("instructions", {"add": "Answer in British English"})
        steps = [f"step {n} of the long migration" for n in range(100)]
        client.checkpoint(goal="Migrate " * 400, completed=steps, next_action="Drop the old table")
        yield client


@pytest.mark.parametrize("options", [{}, {"compact": True}, {"explain": True, "task": "ledger"}])
def test_it_is_never_over_its_budget(busy, options):
    for tokens in (1, 20, 35, 50, 80, 130, 210, 340, 550, 890, 1500, 4000):
        text = busy.recall(budget=tokens, **options)["text"]
        assert budget.tokens(text) <= tokens
        assert text.count("<memwell") == text.count("</memwell>") <= 2


def test_every_section_has_a_place_and_it_says_what_it_left_out(busy):
    text = busy.recall()["text"]

    assert 1300 < budget.tokens(text) <= 1500
    for part in ("British English", "next action: Drop the old table", "step 99", "Pinned:"):
        assert part in text
    for part in ("Preferences:", "Decisions:", "Open bugs and todos:", "Recent changes:"):
        assert part in text
    assert "Left out: " in text


def test_compact_gives_the_same_items_in_far_fewer_tokens(memory):
    for kind, text in NOTES.items():
        for number in range(5):
            memory.remember(text.format(number), kind=kind)

    full, compact = (memory.recall(budget=1500, compact=c)["text"] for c in (False, True))

    assert "Left out" not in full + compact
    assert compact.count("Postgres") == 5
    assert budget.tokens(compact) < budget.tokens(full) * 0.6


def test_compact_takes_under_half_on_varied_notes(shared, project, memory):
    notes = json.loads((Path(__file__).parents[1] / "data" / "notes-en.json").read_text())
    shared.import_rows([{"content": text} for text in notes["documents"].values()], project)

    full, compact = (memory.recall(budget=4000, compact=c)["text"] for c in (False, True))

    assert "Left out" not in full + compact
    assert budget.tokens(compact) < budget.tokens(full) * 0.5


def test_it_leaves_out_turns_credentials_and_what_is_true_no_longer(memory):
    memory.remember("hello from a turn", thread="t", speaker="user", pinned=True)
    memory.remember("hello, the password is hunter22x", kind="credential", pinned=True)
    old = memory.remember("hello from the old decision", kind="decision")["id"]
    memory.remember("The new decision", kind="decision", supersedes=[old])
    memory.remember("hello from last year", kind="decision", valid_to="2020-01-01")
    memory.forget(memory.remember("hello from the archive")["id"])

    text = memory.recall(task="hello")["text"]

    assert "The new decision" in text
    assert "hello" not in text


def test_a_task_brings_up_an_old_memory_and_explain_says_why(busy):
    assert "tenant 3 " not in busy.recall()["text"]

    text = busy.recall(task="nightly job for tenant 3", explain=True)["text"]

    [line] = [line for line in text.splitlines() if "tenant 3 " in line and "[fact" in line]
    assert line.endswith("(why: matches the task)")


def test_an_unknown_project_is_not_created(memory):
    with pytest.raises(MemwellError, match="No project"):
        memory.recall(project="no-such-project-anywhere")


def test_a_read_only_agent_gets_the_brief_and_leaves_no_trace(shared, project, memory):
    memory.checkpoint(goal="Release 2.0", end=True)

    recalled = shared.shim("--json", "--read-only", "--project", project).json("recall")

    assert recalled["session"] is None
    assert "Release 2.0" in recalled["text"]
    assert len(memory.explore("sessions")["sessions"]) == 1


def test_a_budget_that_is_overspent_already_has_room_for_nothing():
    assert budget.fitting_length("Drop the old table", -3) == 0


def test_a_large_budget_holds_every_decision_and_preference(busy):
    text = busy.recall(budget=20_000)["text"]
    assert (text.count("We chose Postgres"), text.count("prefers small commits")) == (40, 40)
