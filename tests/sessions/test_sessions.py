"""Whose a session is, and when it counts as interrupted."""

import pytest

from memwell.errors import MemwellError
from memwell_daemon.text import budget
from tests.support.sandbox import eventually


def state_of(box, session):
    return box.query("SELECT state FROM sessions WHERE id = ?", session)[0][0]


def test_recall_opens_a_session_and_then_resumes_it(shared, project, memory):
    session = memory.recall()["session"]

    assert memory.recall()["session"] == session
    assert memory.checkpoint(goal="Ship it")["session"] == session
    assert shared.client(project).recall()["session"] != session


def test_an_ended_session_gives_way_to_a_new_one(shared, memory):
    session = memory.recall()["session"]

    assert memory.checkpoint(end=True)["state"] == "ended"
    assert shared.query("SELECT count(*) FROM checkpoints WHERE session = ?", session) == [(1,)]
    assert memory.recall()["session"] != session


def test_a_killed_agent_is_interrupted_and_a_connected_one_is_not(shared, project, memory):
    staying = memory.recall()["session"]
    shim = shared.shim("--json", "--project", project)
    leaving = shim.json("recall")["session"]
    shim.close()

    eventually(lambda: state_of(shared, leaving) == "interrupted")
    assert state_of(shared, staying) == "open"


def test_memories_carry_their_session_and_window(memory):
    session = memory.recall()["session"]
    [stored] = memory.get(memory.remember("The cache is warmed at boot")["id"])["memories"]

    assert stored["session"] == session
    assert stored["window"]


def test_a_checkpoint_needs_something_to_say_and_a_real_session(memory):
    with pytest.raises(MemwellError, match="goal"):
        memory.checkpoint()
    with pytest.raises(MemwellError, match="No session"):
        memory.checkpoint(goal="Ship it", session="nonesuch")


def test_a_change_to_what_an_agent_saw_is_told_once_in_its_next_reply(memory, agent):
    id = memory.remember("The queue is RabbitMQ")["id"]
    agent.text("recall")
    agent.text("search", query="queue")
    memory.revise(id, content="The queue is Kafka")

    assert f"{id} was revised by python" in agent.text("explore")
    assert "Since you saw it" not in agent.text("search", query="queue")
    assert "Since you saw it" not in agent.text("revise", id=id, content="The queue is NATS")

    successor = memory.remember("There is no queue", supersedes=[id])["id"]
    assert f"{id} was superseded by {successor}" in agent.text("remember", content="Lunch at one")


@pytest.mark.parametrize("tool", ["search", "get", "recall"])
def test_news_keeps_to_the_budget_and_waits_if_there_is_no_room(memory, agent, tool):
    long = memory.remember("The broker keeps its messages on disk. " * 200)["id"]
    notes = [memory.remember(f"Broker note {n}: " + "plain words " * 30)["id"] for n in range(5)]
    arguments = {"search": {"query": "broker"}, "get": {"ids": [long]}, "recall": {}}[tool]
    agent.text("recall")
    for id in notes:
        memory.revise(id, importance=5)

    small, large = (agent.text(tool, budget=tokens, **arguments) for tokens in (100, 400))

    assert "Since you saw it" not in small
    assert "Since you saw it" in large
    assert budget.tokens(large) <= 400


def test_a_merged_memory_is_told_of_with_the_one_that_was_kept(memory, agent):
    kept, repeat = (memory.remember(f"The queue is {name}")["id"] for name in ("NATS", "nats.io"))
    agent.text("recall")
    memory.revise(kept, merge=[repeat])

    assert f"{repeat} was merged into {kept}" in agent.text("explore")
