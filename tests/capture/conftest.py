import pytest

from memwell_daemon.capture import notes
from tests.support.agents import Agent


@pytest.fixture
def folder(shared, project):
    """The folder of the project that `memory` is a client of."""
    (shared.folder / project).mkdir()
    return shared.folder / project


@pytest.fixture
def launch(shared, folder):
    agents = []

    def launch(client="claude-code", sandbox=shared, folder=folder):
        agents.append(Agent(sandbox, client, folder))
        return agents[-1]

    yield launch
    for agent in agents:
        agent.crash()


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(notes, "PATIENCE_S", 30)


@pytest.fixture
def shop(box):
    return box.repository("shop")
