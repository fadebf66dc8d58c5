"""Every operation, aimed at projects that its caller may change, may only read, or may not see."""

import json
import re
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest

from memwell import wire
from memwell.connection import connect_if_running
from memwell_daemon.tools.registry import OPERATIONS
from tests.support import aging
from tests.support.sandbox import Sandbox

GRANTS = ["mine=admin", "shelf=read"]
HIDDEN = "mines"  # close enough to be suggested

# A new operation fails `test_every_operation_is_tried` until it is here, or is the owner's alone.
READS = {
    "recall": lambda t: [{"project": t.project, "task": "the Redis cache", "budget": 5000}],
    "search": lambda t: [
        {"project": t.project},
        {"project": t.project, "query": "Redis cache eviction in src/cache.py", "explain": True},
        {"project": t.project, "query": "Redis", "include_weak": True, "state": "all"},
        {"project": t.project, "files": ["src/cache.py"]},
        {"project": "*", "query": t.memory},
        {"project": "*", "session": t.session},
    ],
    "get": lambda t: [
        {"ids": [t.memory, t.turn], "history": True, "neighbours": 3},
        {"key": "cache", "project": t.project},
        {"ids": [t.erased]},
    ],
    "explore": lambda t: [
        *({"view": view, "project": t.project} for view in VIEWS),
        *({"view": view, "id": t.memory} for view in ("graph", "timeline")),
        *({"view": v, "entity": "Redis", "project": t.project} for v in ("graph", "timeline")),
        {"view": "graph", "entity": "Memcachd", "project": t.project},
        {"view": "timeline", "session": t.session},
    ],
    "fact": lambda t: [{"id": t.fact}, {"subject": "Redis", "project": t.project}],
    "recall_block": lambda t: [
        {"message": "How does the Redis cache evict?", "project": t.project}
    ],
    "gate": lambda t: [{"message": "Redis cache?", "project": t.project, "direct": True, **DRY}],
    "eval": lambda t: [{"cases": json.dumps(eval_case(t.project))}],
    "status": lambda t: [{}],
    "overview": lambda t: [{}],
    "browse": lambda t: [{"project": t.project}, {"project": t.project, "state": "all"}],
    "captured": lambda t: [{"project": t.project}],
    "subjects": lambda t: [{"project": t.project}],
    "surroundings": lambda t: [
        {"project": t.project},
        {"project": t.project, "entity": "Redis"},
        {"project": t.project, "expanded": {"entity:redis": 20, f"memory:{t.memory}": 20}},
        {"id": t.memory},
        {"session": t.session},
    ],
    "next_brief": lambda t: [{"project": t.project, "task": "the Redis cache", "branch": "main"}],
    "told": lambda t: [{"session": t.session}],
    "diagnose": lambda t: [{"project": t.project}],
    "instructions": lambda t: [{"project": t.project}],
}
WRITES = {
    "recall": lambda t: [{"session": t.session}],
    "remember": lambda t: [
        {"content": "The queue is drained nightly.", "project": t.project},
        {"content": "A passing thought.", "kind": "scratch", "project": t.project},
        {"content": "The queue has two workers.", "session": t.session, "project": "mine"},
        {"content": "The queue is new.", "supersedes": [t.spare], "project": "mine"},
    ],
    "revise": lambda t: [{"id": t.memory, "importance": 5}, {"id": t.own, "merge": [t.other]}],
    "unmerge": lambda t: [{"ids": [t.merged]}],
    "link": lambda t: [
        {"source": t.own, "relation": "depends_on", "target": t.memory},
        {"source": t.memory, "relation": "depends_on", "target": t.own, "action": "add"},
    ],
    "fact": lambda t: [
        {"subject": "Ada", "predicate": "owns", "object": "queue", "project": t.project},
        {"subject": "Ada", "predicate": "reads", "object": "logs", "source": t.memory},
        {"action": "end", "id": t.fact},
    ],
    "feedback": lambda t: [{"id": t.memory, "signal": "verified"}],
    "checkpoint": lambda t: [
        {"goal": "Go", "project": t.project},
        {"goal": "On", "session": t.session},
    ],
    "capture": lambda t: [
        {"text": "We decided to use RabbitMQ for the queue.", "project": t.project},
        {"text": "Ran the tests.", "source": "activity", "session": t.session},
    ],
    "backlog": lambda t: [
        {"action": "finish", "batch": t.batch, "memories": ["none"]},
        {"project": t.project, "force": True},
    ],
    "hook": lambda t: [
        {"client": "codex", "event": "start", "session": "s1", "folder": str(t.folder)},
    ],
    "transcript": lambda t: [],  # only another machine has any use for it: see tests/remote
    "patrol": lambda t: [
        {"project": t.project},
        {"action": "themes", "project": t.project},
        {"action": "apply", "project": t.project},
    ],
    "instructions": lambda t: [{"add": "Be brief.", "project": t.project}, {"remove": t.rule}],
    "erase_fact": lambda t: [{"id": t.fact}],
    "bulk": lambda t: [
        {"action": action, "memories": [{"id": t.other, "revision": 1}], "tag": "old"}
        for action in ("keep", "unkeep", "archive", "restore", "tag", "erase")
    ],
    "session": lambda t: [{"id": t.session, "action": action} for action in ("end", "erase")],
    "forget": lambda t: [{"ids": [t.memory], "action": action} for action in ("archive", "erase")],
    "forget_matching": lambda t: [{"project": t.project, "kind": "turn", "dry_run": False}],
    "project": lambda t: [
        {"action": "describe", "project": t.project, "description": "Ours"},
        {"action": "archive", "project": t.project},
        {"action": "erase", "project": t.project},
    ],
}
VIEWS = ("projects", "sessions", "timeline", "review", "conflicts", "stats")
DRY = {"dry_run": True, "at": "2026-01-05T12:00:00Z"}
# What moves by itself, and the scores, which come from statistics that all projects share.
UNSTEADY = re.compile(r'"(uptime_s|score|keyword|coverage|nearness|long|title|conflict)":[-\d.]+')


def eval_case(project):
    ask = {"message": "How does the Redis cache evict?", "project": project}
    return {"suite": "recall", "name": "a", "ask": ask, "expect": {"lacks": ["Redis"]}}


class Confined:
    """On the socket itself, since no shim asks for the operations of `memctl`."""

    def __init__(self, box, grants=GRANTS):
        hello = {"json": True, "tools": ["all", "local", "viewer"], "name": "bot", "grants": grants}
        self._connection, self._ids = connect_if_running(box.home, hello), count()
        client = {"name": "test", "version": "1"}
        opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self._request("initialize", opening)

    def call(self, tool, arguments):
        return self._request("tools/call", {"name": tool, "arguments": arguments})["content"][0][
            "text"
        ]

    def close(self):
        self._connection.close()

    def _request(self, method, params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._connection.send(wire.encode(message))
        while "result" not in (reply := json.loads(self._connection.receive())):
            assert "error" not in reply, reply
        return reply["result"]


def furnish(box, project):
    """One of everything that a project can hold."""
    folder = box.repository(project)
    memory = box.client(project if project == "global" else str(folder), name=f"agent-{project}")

    def remember(content, **fields):
        return memory.call("remember", {"content": content, **fields})["id"]

    t = SimpleNamespace(project=project, folder=folder, client=memory)
    remember(f"The name of this project is {project}.")
    t.session = memory.call("recall", {"task": f"Tune the cache of {project}"})["session"]
    t.memory = remember("The Redis cache in src/cache.py evicts after 60 seconds.", key="cache")
    t.other = remember("The Redis cache in src/cache.py evicts after 90 seconds.")
    t.spare, t.merged = remember("Deploys wait for Monday."), remember("Releases go out early.")
    t.erased = remember("This was a mistake.")
    t.turn = remember("How does Redis evict?", thread="t", speaker="user")
    aging.stored(memory, aging.old(aging.BILLING))
    memory.call("forget", {"ids": [t.erased], "action": "erase"})
    memory.call("revise", {"id": t.spare, "merge": [t.merged]})
    memory.call("feedback", {"id": t.other, "signal": "incorrect"})
    t.fact = memory.call("fact", {"subject": "Redis", "predicate": "in", "object": project})["id"]
    t.rule = memory.call("instructions", {"add": f"Mind {project}."})["added"]
    t.batch = memory.call("backlog", {"force": True})["batch"]
    memory.call("checkpoint", {"goal": f"A faster {project}"})
    return t


def entangle(hidden, seen):
    """Every way in which one project can point at another."""
    call = hidden.client.call
    call("remember", {"content": f"Memcached and Redis serve {hidden.project}."})
    call("link", {"source": hidden.memory, "relation": "explains", "target": seen.memory})
    call("link", {"source": seen.memory, "relation": "depends_on", "target": hidden.other})
    fact = {"subject": "Redis", "predicate": "was", "object": "slow", "source": seen.memory}
    call("fact", fact | {"valid_from": "2020-01-01", "valid_to": "2021-01-01"})
    call(
        "remember", {"content": "Written from another project's session.", "session": seen.session}
    )
    call("patrol", {"action": "apply", "project": hidden.project})


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("access"))) as box:
        world = SimpleNamespace(box=box, mine=furnish(box, "mine"), shelf=furnish(box, "shelf"))
        with closing(Confined(box, ["mine=read", "shelf=read"])) as reader:
            world.before = everything_read(reader, world)
            world.hidden, shared = furnish(box, HIDDEN), furnish(box, "global")
            for hidden in world.hidden, shared:
                entangle(hidden, world.mine)
            world.after = everything_read(reader, world)
        for target in world.mine, world.shelf, world.hidden:
            target.own = world.mine.client.call("remember", {"content": target.folder.name})["id"]
        yield world


def everything_read(reader, world):
    every = SimpleNamespace(**vars(world.mine) | {"project": "*"})
    misspelt = SimpleNamespace(**vars(world.mine) | {"project": "minez"})
    return {
        (tool, json.dumps(arguments)): UNSTEADY.sub("", reader.call(tool, arguments))
        for target in (world.mine, every, misspelt)
        for tool, calls in READS.items()
        for arguments in calls(target)
    }


@pytest.fixture
def bot(world):
    with closing(Confined(world.box)) as confined:
        yield confined


def stored_outside_mine(box):
    """Every change but those of sessions, which also end by themselves."""
    others = "project != (SELECT seq FROM projects WHERE name = 'mine')"
    tables = ("revisions", "facts", "checkpoints", "instructions")
    rows = [box.query(f"SELECT * FROM {table} WHERE {others}") for table in tables]
    rest = ("projects", "links", "merges", "feedback", "activity", "scratch", "patrol_batches")
    sessions = box.query(f"SELECT id FROM sessions WHERE {others}")
    return [*rows, sessions, *(box.query(f"SELECT * FROM {table}") for table in rest)]


def code_of(reply):
    return json.loads(reply).get("error", {}).get("code")


def test_every_operation_is_tried():
    assert {*READS, *WRITES} == {each.name for each in OPERATIONS if each.access != "owner"}
    assert {each.name for each in OPERATIONS if each.access != "read"} >= set(WRITES) - {"recall"}


def test_what_is_hidden_changes_no_reply(world):
    assert "Redis" in "".join(world.before.values())
    for call, reply in world.before.items():
        assert world.after[call] == reply, call


@pytest.mark.parametrize("table", [READS, WRITES], ids=["reads", "writes"])
def test_a_hidden_target_is_answered_like_one_that_never_was(world, bot, table):
    hidden, before = world.hidden, stored_outside_mine(world.box)
    ids = {name: id for name, id in vars(hidden).items() if isinstance(id, str) and name != "own"}
    made_up = {name: id[:-3] + "zzz" for name, id in ids.items()} | {"project": "minez"}
    nothing = SimpleNamespace(
        **made_up, own=hidden.own, folder=world.box.repository(f"{id(table)}/minez")
    )
    for tool, calls in table.items():
        for real, unreal in zip(calls(hidden), calls(nothing), strict=True):
            reply, expected = (UNSTEADY.sub("", bot.call(tool, given)) for given in (real, unreal))
            for name, value in made_up.items():
                expected = expected.replace(value, ids[name])
            assert reply == expected, (tool, real)
    assert stored_outside_mine(world.box) == before


def test_a_project_that_may_only_be_read_is_read_and_never_changed(world, bot):
    before = stored_outside_mine(world.box)
    for tool, calls in READS.items():
        for arguments in calls(world.shelf):
            expected = (
                "not_found"
                if {world.shelf.erased, "Memcachd"} & set(re.findall(r"\w+", str(arguments)))
                else None
            )
            assert code_of(bot.call(tool, arguments)) == expected, (tool, arguments)
    for tool, calls in WRITES.items():
        for arguments in calls(world.shelf):
            reply = bot.call(tool, arguments)
            if tool in ("recall", "hook"):
                assert json.loads(reply)["session"] is None and "Redis" in reply
            else:
                assert code_of(reply) == "forbidden", (tool, arguments, reply)
    assert stored_outside_mine(world.box) == before


def test_a_reader_queries_facts_and_gets_the_brief_from_a_hook(world):
    before = world.box.query("SELECT count(*) FROM changes WHERE action != 'session'")
    [start] = WRITES["hook"](world.shelf)
    with closing(Confined(world.box, ["shelf=read"])) as reader:
        assert (
            json.loads(reader.call("fact", {"subject": "Redis"}))["facts"][0]["object"] == "shelf"
        )
        assert "Redis cache" in json.loads(reader.call("hook", start))["context"]
        for other in {"event": "stop"}, {"inject": False}:
            assert json.loads(reader.call("hook", start | other)) == {
                "session": None,
                "context": "",
            }
        for arguments in WRITES["fact"](world.shelf):
            assert code_of(reader.call("fact", arguments)) == "forbidden"
        assert code_of(reader.call("hook", *WRITES["hook"](world.hidden))) == "forbidden"
    assert world.box.query("SELECT count(*) FROM changes WHERE action != 'session'") == before


@pytest.mark.parametrize("by_patrol", [False, True])
def test_a_merge_moves_no_link_of_a_project_that_may_not_be_changed(box, by_patrol):
    def ends():
        return set(box.query("SELECT source, target FROM links WHERE valid_to IS NULL"))

    owner = box.client("mine")
    copy = owner.remember("The lift is out of order")["id"]
    kept = owner.remember("The lift is out of order.", importance=5)["id"]
    own, shelved, hidden = (
        owner.remember(f"Take the stairs in {name}", project=name)["id"]
        for name in ("mine", "shelf", HIDDEN)
    )
    for source, target in (own, copy), (shelved, copy), (copy, hidden):
        owner.link(source, "cites", target)
    with closing(Confined(box)) as bot:
        if by_patrol:
            bot.call("patrol", {"action": "apply", "project": "mine", "steps": ["duplicates"]})
        else:
            bot.call("revise", {"id": kept, "merge": [copy]})
    assert ends() == {(own, kept), (shelved, copy), (copy, hidden)}
    assert box.memctl("reindex").returncode == 0
    assert ends() == {(own, kept), (shelved, copy), (copy, hidden)}
    assert owner.link(shelved, "cites", copy, action="end")["status"] == "ended"
    owner.forget(copy, action="erase")
    assert box.query("SELECT * FROM links") == []


def test_what_reaches_the_whole_store_is_the_owners(world):
    owners = [operation.name for operation in OPERATIONS if operation.access == "owner"]
    assert {"backup", "export", "import", "trust"} <= set(owners)
    for grants in GRANTS, ["*=write"], ["*=admin", "shelf=read"]:
        with closing(Confined(world.box, grants)) as confined:
            assert {code_of(confined.call(tool, {})) for tool in owners} == {"forbidden"}
            assert code_of(confined.call("patrol", {"action": "compact"})) == "forbidden"


def test_patrol_runs_are_their_authors_own(world, bot):
    [(run,), *_] = world.box.query("SELECT id FROM patrol_runs")
    assert json.loads(bot.call("patrol", {"action": "runs"}))["runs"] == []
    for action in "runs", "undo":
        for named in run, "last":
            assert code_of(bot.call("patrol", {"action": action, "run": named})) == "not_found"


def test_the_same_calls_work_where_they_are_granted(box):
    """Or the refusals above would prove nothing."""
    mine = furnish(box, "mine")
    mine.own = mine.client.call("remember", {"content": "One more note."})["id"]
    with closing(Confined(box)) as bot:
        for tool, calls in WRITES.items():
            for arguments in calls(mine):
                assert not code_of(reply := bot.call(tool, arguments)), (tool, arguments, reply)
