"""Agents that only ever run their hooks."""

import pytest

from memwell_daemon.text import budget
from tests.support.agents import EVENTS, settle
from tests.support.sandbox import eventually

GOAL = "Add rate limiting to the upload endpoint"
DECISION = "We decided to use a token bucket because uploads come in bursts."
STEPS = ["Write the token bucket", "Wire it into the middleware", "Document the limits"]


def plan(agent, *statuses):
    todos = [{"content": s, "status": status} for s, status in zip(STEPS, statuses, strict=True)]
    agent.use("TodoWrite", todos=todos)


def checkpoint_of(sandbox, agent):
    settle(sandbox)
    rows = sandbox.query(
        """SELECT data ->> 'progress' FROM changes JOIN checkpoints c USING (seq)
        JOIN sessions s ON s.id = c.session WHERE external_id = ? ORDER BY seq DESC""",
        agent.id,
    )
    return rows[0][0] if rows else ""


def test_codex_picks_up_where_a_crashed_claude_code_stopped(shared, launch, project):
    repository = shared.repository(f"repositories/{project}")
    claude = launch("claude-code", folder=repository)
    claude.start()
    claude.fire("prompt", prompt=GOAL)
    claude.say("user", f"{GOAL}. {DECISION}")
    plan(claude, "in_progress", "pending", "pending")
    claude.use("Write", file_path=str(repository / "src/bucket.py"), content="...")
    plan(claude, "completed", "in_progress", "pending")
    with claude.transcript.open("a") as file:
        file.write('{"type": "assistant", "message": {"conte')
    claude.crash()

    brief = launch("codex", folder=repository).start()

    lines = brief.lower().splitlines()
    expected = {"goal": GOAL, "completed": STEPS[0], "next": STEPS[1], "pending": STEPS[2]}
    for label, text in {**expected, "decision": DECISION, "": "src/bucket.py"}.items():
        assert any(label in line and text.lower() in line for line in lines), (label, brief)
    assert "interrupted" in brief


@pytest.mark.parametrize("client", EVENTS)
def test_each_client_is_briefed_captured_and_ended(shared, launch, memory, client):
    memory.remember("Releases are cut from the stable branch", pinned=True)
    agent = launch(client)
    assert "stable branch" in agent.start()
    agent.say("user", f"{GOAL}. {DECISION}")
    agent.say("assistant", "I added the bucket class. Next steps:\n- Document the limits")
    assert agent.fire("stop") == ""
    assert "Document the limits" in checkpoint_of(shared, agent)
    agent.say("user", "ok")
    agent.say("assistant", "The limit is ten uploads a minute.")
    assert agent.fire("end") == ""
    settle(shared)
    [(session, state)] = shared.query(
        "SELECT id, state FROM sessions WHERE external_id = ?", agent.id
    )
    kinds = [hit["kind"] for hit in memory.search(session=session)["results"]]
    assert (state, sorted(kinds)) == ("ended", ["decision", "exchange", "turn", "turn", "turn"])


def test_a_prompt_gets_strong_matches_once_and_within_300_tokens(launch, memory):
    memory.remember("The project exists")
    agent = launch()
    agent.start()
    for number in range(5):
        memory.remember(f"Invoice rounding rule {number}: " + "halves go to the even cent. " * 60)
    memory.remember("Invoice rounding came up", thread="t", speaker="user")
    assert agent.fire("prompt", prompt="Who painted the lighthouse?") == ""
    injected = agent.fire("prompt", prompt="invoice rounding")
    assert "Invoice rounding rule" in injected
    assert "came up" not in injected
    assert budget.tokens(injected) <= 300
    assert agent.fire("prompt", prompt="invoice rounding") == ""


def test_a_vague_prompt_and_a_runner_up_bring_nothing(launch, memory):
    memory.remember("Refund requests go through Stripe with an idempotency key")
    agent = launch()
    agent.start()
    for name in ("invoice", "licence", "lock", "settings", "schema"):
        memory.remember(f"The {name} file is generated")
    memory.remember("Stripe sends refund webhooks to the worker")

    assert agent.fire("prompt", prompt="what does this file do?") == ""
    assert agent.fire("prompt", prompt="refund requests Stripe idempotency key") == ""


def test_the_brief_returns_after_compaction(launch, memory):
    memory.remember("Releases are cut from the stable branch", pinned=True)
    claude, gemini = launch("claude-code"), launch("gemini")
    for agent in (claude, gemini):
        agent.start()
    claude.fire("compact", trigger="auto")
    assert "stable branch" in claude.start(source="compact")
    assert claude.fire("prompt", prompt="go on") == ""

    gemini.fire("compact", trigger="auto")  # which it sends before every request
    assert gemini.fire("prompt", prompt="go on") == ""
    gemini.fire("compact", trigger="manual")
    assert "stable branch" in gemini.fire("prompt", prompt="go on")


def test_the_agents_own_checkpoint_stays_until_the_work_moves_on(shared, launch, memory):
    agent = launch()
    agent.start()
    [(session,)] = shared.query("SELECT id FROM sessions WHERE external_id = ?", agent.id)
    agent.say("user", GOAL)
    plan(agent, "in_progress", "pending", "pending")
    memory.checkpoint(session=session, goal="Throttle uploads", next_action="Ask about quotas")
    settle(shared)
    agent.say("assistant", "I saved a checkpoint, and stop here.")
    agent.fire("stop")
    assert "Ask about quotas" in checkpoint_of(shared, agent)
    plan(agent, "completed", "in_progress", "pending")
    agent.fire("stop")
    latest = checkpoint_of(shared, agent)
    assert f'"next_action":"{STEPS[1]}"' in latest
    assert '"goal":"Throttle uploads"' in latest


def test_an_agent_told_to_continue_keeps_the_goal(shared, launch):
    first, second = launch(), launch()
    first.say("user", GOAL)
    first.fire("end")
    settle(shared)
    second.say("user", "Please continue where the other agent left off")
    plan(second, "completed", "completed", "in_progress")
    second.fire("stop")
    assert f'"goal":"{GOAL}"' in checkpoint_of(shared, second)
    assert f'"next_action":"{STEPS[2]}"' in checkpoint_of(shared, second)


def test_work_without_a_plan_still_says_what_comes_next(shared, launch):
    claude, codex = launch("claude-code"), launch("codex")
    claude.say("user", GOAL)
    claude.use("TodoWrite", todos=[])
    claude.fire("stop")
    assert f'"next_action":"{GOAL}"' in checkpoint_of(shared, claude)
    codex.say("user", "continue")
    codex.say(
        "assistant", "Wired the bucket into the middleware. Next steps:\n- Document the limits"
    )
    codex.fire("end")
    assert f'"goal":"{GOAL}"' in checkpoint_of(shared, codex)
    assert '"next_action":"Document the limits"' in checkpoint_of(shared, codex)


def test_a_message_written_after_the_stop_is_not_missed(shared, launch, memory):
    memory.remember("The project exists")
    agent = launch()
    agent.say("user", GOAL)
    agent.fire("stop")
    agent.say("assistant", "The zeppelin has landed.")
    eventually(lambda: memory.search("zeppelin")["results"])


def test_a_large_transcript_is_read_too(shared, launch):
    agent = launch()
    agent.say("user", GOAL)
    agent.use("Bash", command="x" * 2**20)
    agent.fire("stop")
    assert GOAL in checkpoint_of(shared, agent)


def test_a_brief_fed_back_ten_times_adds_nothing(shared, launch, memory):
    memory.remember(DECISION)
    memory.remember("TODO: add retries to the uploader")
    agent = launch()
    brief = agent.start()
    assert DECISION in brief
    for _ in range(10):
        for role, text in [("user", brief), ("assistant", "ok"), ("user", " ")]:
            agent.say(role, text)
    agent.fire("stop")
    settle(shared)
    assert len(memory.search()["results"]) == 2


def test_erasing_a_turn_takes_its_statements_and_checkpoints_for_good(shared, launch, memory):
    agent = launch()
    agent.say("user", "We decided to buy Quuxington Ltd because it owns the patent.")
    agent.fire("stop")
    assert "Quuxington" in checkpoint_of(shared, agent)
    [turn] = memory.search(kind="turn")["results"]
    assert len(memory.forget(turn["id"], action="erase")["ids"]) == 3
    agent.say("assistant", "I drafted the offer letter.")
    agent.fire("stop")
    settle(shared)
    assert memory.search("offer letter")["results"]
    assert not shared.files_holding("Quuxington")


def test_capture_and_injection_are_switched_off_by_project(box, launch):
    folders = {name: box.repository(name) for name in ("vault", "quiet", "plain")}
    box.set(hooks_capture_except="Vault", hooks_inject_except=folders["quiet"])
    box.start()
    for name, folder in folders.items():
        agent = launch(sandbox=box, folder=folder)
        brief = agent.fire("start") if name == "quiet" else agent.start()
        agent.say("user", f"Polish the {name}stone until it shines")
        agent.fire("end")
        settle(box)
        assert (bool(brief), bool(box.files_holding(f"{name}stone"))) == (
            name != "quiet",
            name != "vault",
        )
    box.set(hooks_capture="false", hooks_inject="false")
    box.restart()
    agent = launch(sandbox=box, folder=box.repository("other"))
    agent.say("user", "Polish the otherstone until it shines")
    assert (agent.fire("start"), agent.fire("end")) == ("", "")
    settle(box)
    assert not box.query("SELECT 1 FROM projects WHERE name = 'other'")
