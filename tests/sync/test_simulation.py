"""Five replicas of three people do things at random, while faults strike, and must end in step.

MEMWELL_SYNC_SEEDS says how many runs there are.
"""

import os
import random
from contextlib import suppress
from unittest import mock

import pytest

from memwell.errors import MemwellError
from memwell_daemon.store.database import Database
from memwell_daemon.sync.hub import Hub
from tests.sync.hubs import back_up, backlog, copy_of

SEEDS = int(os.environ.get("MEMWELL_SYNC_SEEDS", 2))
STEPS = 120
SECRET = "Zanzibar"

OPEN_LINK = "SELECT source, target FROM links WHERE relation = 'needs' AND ended_at IS NULL LIMIT 1"
SHARED = {
    "note": """SELECT r.memory, coalesce(r.merged, c.data) ->> 'content', r.kind, importance,
        state = 'active' FROM revisions r JOIN changes c USING (seq) WHERE replaced_at IS NULL""",
    "link": "SELECT id, stated_source, relation, stated_target, ended_at FROM links",
    "merge": "SELECT id, duplicate, canonical, ended_at FROM merges",
    "fact": "SELECT id, subject, object, valid_to FROM facts",
    "feedback": "SELECT id, memory, signal, note FROM feedback WHERE author != 'memwell'",
}


class Killed(BaseException):
    """Ends a round where it stands, as the end of its process would."""


class Simulation:
    def __init__(self, team, seed):
        self.team, self.chance = team, random.Random(seed)
        self.roles = ["ana", "ana", "ben", "ben", "cy"]
        self.machines = [team.machine(role) for role in self.roles]
        self.authors, self.written = {}, []  # by note; (note, text) of each acknowledged write
        self.facts = set()
        self.secrets = {}  # by note, whose it is
        self.withdrawn, self.erased, self.dropped = set(), set(), set()
        self.backups, self.copies, self.offline = [], {}, set()
        ana = self.machines[0]
        ana.remember("The shop opens at nine")
        ana.sync("share", project="shop")
        for role in ("ben", "cy"):
            ana.sync("grant", project="shop", role=role, level="write")
        for machine in self.machines[2::2]:
            machine.sync("join", project="shop")
        for machine in self.machines[:4]:
            machine.sync("devices")

    def edit(self, at, step):
        machine, role, chance = self.machines[at], self.roles[at], self.chance
        held = {id for (id,) in machine.query("SELECT memory FROM revisions")}
        notes = [id for id in self.authors if id in held]
        text, act = f"Remark {step} of {role}", chance.randrange(18) if len(notes) > 1 else 0
        id, other = chance.sample(notes, 2) if act else (None, None)
        is_own = self.authors.get(id) == role
        if act < 3:
            self.authors[id := machine.remember(text)] = role
            self.written.append((id, text))
        elif act == 3:
            choice = chance.choice([{"kind": "preference"}, {"personal": True}])
            self.secrets[machine.remember(f"{SECRET} {text}", **choice)] = role
        elif act == 4:
            machine.call("revise", id=id, content=text)
            self.written.append((id, text))
        elif act == 5:
            machine.call("revise", id=id, importance=chance.randint(1, 5), tags=[f"t{step}"])
        elif act == 6:
            machine.call("forget", ids=[id], action=chance.choice(["archive", "restore"]))
        elif act == 7:
            machine.call("link", source=id, relation="needs", target=other)
        elif act == 8:
            machine.call("feedback", id=id, signal="helpful", note=text)
        elif act == 9:
            machine.call("fact", project="shop", subject="till", predicate="has", object=text)
            self.facts.add(text)
        elif act == 10:
            how = {"personal": False} if id in self.withdrawn else {}  # or it would stay personal
            self.authors[new := machine.remember(text, supersedes=[id], **how)] = role
            self.written.append((new, text))
        elif act == 11 and is_own:
            machine.call("revise", id=id, personal=True)
            self.withdrawn.add(id)
        elif act == 12 and (is_own or role == "ana"):
            machine.call("forget", ids=[id], action="erase")
            (self.erased if is_own else self.dropped).add(id)
        elif act == 14:
            machine.call("revise", id=id, merge=[other])
        elif act == 15:
            machine.call("unmerge", ids=[id])
        elif act == 16:
            said = {"subject": "till", "predicate": "is", "object": text, "replace": True}
            machine.call("fact", project="shop", source=id, **said)
        elif act == 17:
            for source, target in machine.query(OPEN_LINK):
                machine.call("link", source=source, relation="needs", target=target, action="end")
        elif act == 13:  # a personal note is shared, and its earlier wording must stay behind
            for id in [id for id, who in self.secrets.items() if who == role and id in held][:1]:
                if self.machines.index(machine) == self.roles.index(role):
                    machine.call("revise", id=id, content=text, kind="note", personal=False)
                    self.authors[id] = self.secrets.pop(id)
                    self.written.append((id, text))

    def fault(self, at):
        chance, machine = self.chance, self.machines[at]
        match chance.randrange(6):
            case 0:
                self.offline ^= {at}
            case 1:
                self.backups.append(back_up(self.team))
            case 2 if self.backups:
                chance.choice(self.backups)()
            case 3 if at not in self.copies:
                self.copies[at] = copy_of(self.team, machine)
            case 3:  # what a lost disk never sent is lost with it, so it all goes out first
                self.settle()
                self.machines[at], self.backups = self.copies.pop(at), []
                self.machines[at].sync()
            case _:
                self.kill_in_a_round(machine)

    def kill_in_a_round(self, machine):
        """It ends just after an answer from the hub, which is lost, or just before a write."""
        left, ask, write = [self.chance.randrange(8)], Hub._ask, Database.write

        def strike(passing=None):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return passing

        with (
            mock.patch.object(Hub, "_ask", lambda *given: strike(ask(*given))),
            mock.patch.object(Database, "write", lambda *given: write(*strike(given))),
            suppress(Killed),
        ):
            machine.services.sync.run_round()

    def run(self):
        for step in range(STEPS):
            at, luck = self.chance.randrange(5), self.chance.random()
            if luck < 0.15:
                self.fault(at)
                continue
            with suppress(MemwellError):  # such as a link that is there already
                self.edit(at, step)
            if luck > 0.5 and at not in self.offline:
                self.machines[at].services.sync.run_round()
        self.settle()

    def settle(self):
        for _ in range(6):
            if not sum(sum(each.services.sync.run_until_in_step()) for each in self.machines):
                return
        raise AssertionError("the replicas never came to rest")


def contents(machine):
    return {(sort, *row) for sort, query in SHARED.items() for row in machine.query(query)}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_five_replicas_end_in_step(team, seed):
    (run := Simulation(team, seed)).run()
    newcomer = team.machine("di")
    run.machines[0].sync("grant", project="shop", role="di", level="read")
    newcomer.sync("join", project="shop")
    run.settle()
    expected = contents(newcomer)
    shared = {row[1] for row in expected}

    assert backlog(newcomer) == (0, 0, 0)
    assert shared >= run.authors.keys() - run.withdrawn - run.erased - run.dropped
    assert run.facts <= {row[3] for row in expected if row[0] == "fact"}
    assert not shared & (run.withdrawn | run.erased | run.dropped | run.secrets.keys())
    for machine, role in zip(run.machines, run.roles, strict=True):
        assert backlog(machine) == (0, 0, 0)
        held = contents(machine)
        assert {row for row in held if row[1] in shared} == expected
        own = {id for id, who in run.secrets.items() if who == role}
        kept = {id for id in run.withdrawn - run.erased if run.authors[id] == role}
        notes = {row[1] for row in held if row[0] == "note"} - shared
        assert notes - (run.dropped & kept) == own | (kept - run.dropped)
        said = set(machine.query("SELECT subject, data ->> 'content' FROM changes"))
        assert {write for write in run.written if write[0] in shared} <= said
    for one, other in (run.machines[:2], run.machines[2:4]):
        assert {row[:2] for row in contents(one)} == {row[:2] for row in contents(other)}
    rows = team.sql("SELECT space, subject, body FROM memwell.records WHERE act = 'change'")
    for space, subject, body in rows:
        assert body is None or subject not in run.erased
        if not space.startswith("devices:"):
            assert body is None or (subject in shared and SECRET.encode() not in body)
