"""Whatever ranks memories puts the same one first."""

import re

import pytest

from tests.support.agents import Agent

QUERY = "staging server port"


def ports(text):
    return re.findall(r"port (808\d)", text)


@pytest.fixture(params=["fact", "decision"])
def contradicted(request, memory):
    """The agent's claim is newer, weightier, and as a decision in an earlier part of the brief."""
    said = memory.remember("The staging server listens on port 8081", kind="fact", origin="user")
    claimed = memory.remember(
        "The staging server listens on port 8082", kind=request.param, origin="agent", importance=5
    )
    assert memory.call("get", {"ids": [said["id"]]})["memories"][0]["contradicts"] == [
        claimed["id"]
    ]
    return memory


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("recall", {}),
        ("recall", {"compact": True}),
        ("recall", {"task": QUERY}),
        ("recall_block", {"message": f"What is the {QUERY}?"}),
    ],
)
def test_the_users_word_goes_first_in_briefs_and_blocks(contradicted, tool, arguments):
    assert ports(contradicted.call(tool, arguments)["text"]) == ["8081", "8082"]


def test_the_users_word_goes_first_in_a_search(contradicted):
    results = contradicted.search(QUERY)["results"]
    assert ports(" ".join(hit["text"] for hit in results)) == ["8081", "8082"]


@pytest.fixture
def hooked(shared, project, memory):
    """An agent that has had its brief already."""
    memory.remember("The project exists")
    (shared.folder / project).mkdir()
    agent = Agent(shared, "claude-code", shared.folder / project)
    agent.start()
    yield agent
    agent.crash()


def test_the_users_word_goes_first_in_a_prompt_hook(hooked, contradicted):
    assert ports(hooked.fire("prompt", prompt=QUERY)) == ["8081", "8082"]


@pytest.mark.parametrize("mode", ["fast", "auto"])
def test_a_clearly_better_match_stays_first_and_brings_what_overrules_it(contradicted, mode):
    results = contradicted.search("8082", mode=mode)["results"]
    assert ports(" ".join(hit["text"] for hit in results)) == ["8082", "8081"]
