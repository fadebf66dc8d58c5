import pytest

from tests.support.agents import Agent


@pytest.fixture
def folder(shared, project):
    """The folder of the project that `memory` is a client of."""
    (shared.folder / project).mkdir()
    return shared.folder / project


@pytest.fixture
def launch(shared, folder):
    agents = []

    def launch(client="claude-code", sandbox=shared, folder=folder, **options):
        agents.append(Agent(sandbox, client, folder, **options))
        return agents[-1]

    yield launch
    for agent in agents:
        agent.crash()


@pytest.fixture
def shop(box):
    return box.repository("shop")
