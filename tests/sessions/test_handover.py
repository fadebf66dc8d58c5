"""One agent crashes, another opens, and it knows the goal, what is done and what comes next."""

import pytest

from tests.support.sandbox import eventually


def wait_until_gone(box, folder, agent):
    def is_gone():
        with box.client(folder) as client:
            listed = client.explore("sessions")["sessions"]
        return all(s["state"] == "interrupted" for s in listed if s["agent"] == agent)

    eventually(is_gone)


def test_codex_picks_up_where_claude_code_crashed(shared, project):
    shop = shared.repository(project)
    claude = shared.shim(cwd=shop, name="claude-code")
    claude.text("recall", task="Add refunds to the checkout")
    claude.text("remember", content="We decided to issue refunds through Stripe, not by hand")
    claude.text("checkpoint", completed=["refund model"], pending=["refund endpoint", "emails"])
    claude.text(
        "checkpoint", completed=["refund model", "emails"], next_action="Write POST /refunds"
    )
    claude.close()
    wait_until_gone(shared, shop, "claude-code")

    brief = shared.shim(cwd=shop, name="codex-mcp-client").text("recall")

    assert "Session interrupted: claude-code" in brief
    assert "goal: Add refunds to the checkout\n" in brief
    assert "completed: refund model; emails\n" in brief
    assert "pending: refund endpoint\n" in brief
    assert "next action: Write POST /refunds\n" in brief
    assert "refunds through Stripe" in brief
    later = shared.shim(cwd=shop, name="gemini-cli").text("recall")
    assert "Session interrupted" not in later
    assert "then interrupted" in later
    assert "Also at work: codex-mcp-client" in later


@pytest.mark.daemon_process
def test_a_restart_interrupts_only_the_agent_that_died_with_the_daemon(box):
    box.start()
    staying = box.shim("--project", "shop", name="claude-code", as_process=True)
    dying = box.shim("--project", "shop", name="cursor", as_process=True)
    idle = box.client("shop", name="script")
    staying.text("recall", task="Tune the cache")
    dying.text("recall", task="Rename the tables")
    session = idle.recall(task="Count the stock")["session"]
    box.kill()
    dying.close()

    brief = box.client("shop").recall()["text"]

    assert "Session interrupted: cursor" in brief
    assert brief.count("interrupted") == 1
    assert "Goal: Tune the cache" in brief.partition("Also at work: claude-code")[2]
    assert idle.recall()["session"] == session


def test_this_branchs_checkpoint_comes_before_a_later_one(shared, project):
    shop = shared.repository(project)
    shared.client(shop).checkpoint(goal="Release 2.0", end=True)
    shared.git(shop, "switch", "-qc", "dark-mode")
    shared.client(shop).checkpoint(goal="Add a dark theme", end=True)
    shared.git(shop, "switch", "-q", "main")

    brief = shared.client(shop).recall()["text"]

    assert "goal: Release 2.0" in brief
    assert "branch dark-mode): Add a dark theme" in brief


def test_a_session_that_ends_with_nothing_to_say_hides_no_checkpoint(shared, project, memory):
    memory.checkpoint(goal="Release 2.0", next_action="Tag it", end=True)
    memory.recall()
    memory.checkpoint(end=True)

    assert "next action: Tag it" in shared.client(project).recall()["text"]


def test_a_passing_task_hides_no_unfinished_work(shared, project, memory):
    memory.checkpoint(goal="Release 2.0", next_action="Tag it", end=True)
    memory.recall(task="Fix a typo")
    memory.checkpoint(end=True)

    brief = shared.client(project).recall()["text"]

    assert "next action: Tag it" in brief
    assert "): Fix a typo" in brief


def test_a_crashed_agents_next_action_shows_beside_a_later_checkpoint(shared, project):
    shop = shared.repository(project)
    claude = shared.shim(cwd=shop, name="claude-code")
    claude.text("checkpoint", goal="Release 2.0", next_action="Tag it")
    shared.client(shop).checkpoint(goal="Add a dark theme", next_action="Pick colours", end=True)
    claude.close()
    wait_until_gone(shared, shop, "claude-code")

    brief = shared.client(shop).recall()["text"]

    assert "next action: Pick colours" in brief
    assert "Goal: Release 2.0. Next action: Tag it" in brief


def test_an_agent_beside_another_resumes_its_own_work(shared, project, memory):
    memory.checkpoint(goal="Release 2.0")
    shared.client(project, name="codex").checkpoint(goal="Add a dark theme")

    brief = memory.recall()["text"]

    assert "goal: Release 2.0" in brief
    assert "Goal: Add a dark theme" in brief.partition("Also at work: codex")[2]


def test_a_session_is_resumed_by_its_id_from_anywhere(shared, project, memory):
    session = memory.checkpoint(goal="Release 2.0", end=True)["session"]

    resumed = shared.client(None).recall(session=session)

    assert (resumed["session"], resumed["project"]) == (session, project)
    assert "goal: Release 2.0" in resumed["text"]


def leave_unfinished(shared, project):
    steps = {"pending": ["endpoint", "emails"], "next_action": "endpoint"}
    shared.client(project, name="first").checkpoint(goal="Add refunds", end=True, **steps)


def test_an_agent_that_goes_on_with_the_work_need_not_restate_it(shared, project):
    leave_unfinished(shared, project)
    second = shared.client(project, name="second")
    second.recall(task="Carry on")
    second.checkpoint(completed=["endpoint"], end=True)

    brief = shared.client(project).recall()["text"]

    assert "Checkpoint by second" in brief
    assert "goal: Add refunds\npending: emails\ncompleted: endpoint\n" in brief


def test_finishing_other_work_neither_takes_over_nor_hides_what_was_left(shared, project):
    leave_unfinished(shared, project)
    second = shared.client(project, name="second")
    second.recall(task="Fix a typo")
    second.checkpoint(summary="Fixed", end=True)

    brief = shared.client(project).recall()["text"]

    assert "goal: Fix a typo\nsummary: Fixed\n" in brief
    assert "Left unfinished by first" in brief
    assert "Add refunds. Next action: endpoint" in brief


def test_an_agent_keeps_its_own_unfinished_work_when_another_ends_other_work(shared, project):
    first = shared.client(project, name="first")
    first.checkpoint(goal="Add refunds", next_action="endpoint")
    shared.client(project, name="second").checkpoint(goal="Fix a typo", summary="Done", end=True)
    assert "goal: Add refunds\nnext action: endpoint" in first.recall()["text"]
