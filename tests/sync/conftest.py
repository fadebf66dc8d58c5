"""Stores in this process, and a real hub. No worker runs, so a round happens when a test asks."""

from contextlib import ExitStack, closing

import pytest

from tests.backup.machines import Machine
from tests.support.postgres import Postgres
from tests.sync.hubs import know_remote


class Member(Machine):
    def sync(self, action="now", **arguments):
        return self.call("sync", action=action, **arguments)

    def texts(self, project="shop", **arguments):
        found = self.call("search", project=project, limit=1000, **arguments)["results"]
        return {hit["text"] for hit in found}

    def close(self):
        self.services.sync.use(None)
        super().close()


class Team:
    """One hub, and the machines that are connected to it."""

    def __init__(self, postgres, folder, closing):
        self.postgres, self.folder, self._closing = postgres, folder, closing
        self.database = postgres.add_database()
        self.machines = []
        self.unconnected().sync("init", url=self.url("owner"))

    def url(self, role):
        return self.postgres.url(role, self.database)

    def unconnected(self, name="machine"):
        self.machines.append(Member(self.folder / f"{name}{len(self.machines)}"))
        return self._closing.enter_context(closing(self.machines[-1]))

    def machine(self, role):
        self.postgres.add_role(role)
        (machine := self.unconnected(role)).sync("connect", url=self.url(role))
        return machine

    def sql(self, statement, *parameters, role="postgres"):
        return self.postgres.sql(statement, *parameters, role=role, database=self.database)

    def holds(self, text):
        """Whether any row on the hub has this text."""
        query = "SELECT 1 FROM memwell.records WHERE position(%s IN body) > 0"
        return bool(self.sql(query, text.encode()))

    def settle(self, *machines):
        for machine in [*machines] * 2:
            machine.sync()


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        server.start("fsync=off")
        yield server


@pytest.fixture
def team(postgres, tmp_path):
    with ExitStack() as stack:
        yield Team(postgres, tmp_path, stack)


@pytest.fixture
def pair(team):
    """Ana has shared the project `shop`, and Ben has joined it and may write."""
    ana, ben = team.machine("ana"), team.machine("ben")
    ana.remember("The shop opens at nine")
    ana.sync("share", project="shop")
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop")
    return ana, ben


@pytest.fixture
def earlier(team):
    """As `pair`, but also gives a note that Ben had in his checkout before he joined."""
    ana, ben = team.machine("ana"), team.machine("ben")
    ana.remember("The shop opens at nine")
    id = ben.remember("Ana is slow in Zanzibar, so use tabs", kind="decision")
    for machine in (ana, ben):
        machine.write(know_remote)
    ana.sync("share", project="shop")
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop")
    return ana, ben, id
