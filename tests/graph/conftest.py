import pytest


@pytest.fixture
def note(memory):
    """Stores a memory, and returns its id."""
    return lambda content, **arguments: memory.remember(content, **arguments)["id"]


@pytest.fixture
def steps(memory):
    """The links of a memory, as (source, relation, target)."""

    def around(id, **arguments):
        nodes = memory.explore("graph", id=id, **{"depth": 1, **arguments})["nodes"]
        last = [node["path"][-1] for node in nodes]
        return {(step["source"], step["relation"], step["target"]) for step in last}

    return around


@pytest.fixture
def user(shared, project):
    """The client that `memctl` is."""
    with shared.client(project, name="memctl") as client:
        yield client
