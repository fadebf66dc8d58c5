"""Whatever stores do apart, they agree once they have the same records, in any order."""

import os
import random
from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest

from memwell import MemwellError
from memwell_daemon import ledger
from memwell_daemon.core import records
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CAPSULE, PATROL
from memwell_daemon.ledger import events
from memwell_daemon.memories import states, writes
from memwell_daemon.memories.arguments import Revise
from memwell_daemon.patrol import condenser
from memwell_daemon.store import revisions
from memwell_daemon.text import times
from tests.backup.machines import DERIVED, state_of, swap

# Worked out afterwards, by a worker that follows `changes` or the pending marks.
FOLLOWERS = """generations pending passages token_signs entity_cursor entities mentions subjects
    essentials"""
BY_ARRIVAL = "heads"  # derived, but only where the last record to arrive is not the only head
LOCAL = """store locations remotes receipts uses holds shown scratch conflicts credentials anchors
    trusted lint_errors transcripts hooked activity endpoint_requests patrol_runs patrol_entries
    debriefs
    second_looks patrol_batches tokens remote_locations oauth_clients oauth_consents
    oauth_connectors oauth_tokens approvals inbox project_seqs outdated
    injections subjects_found_by note_files note_repeats hub spaces space_subjects outbox refused
    joins"""

# For a longer search, raise LEDGER_SEEDS.
SEEDS = int(os.environ.get("LEDGER_SEEDS", "3"))
AUTOMATIC = ["archive", "lower", "condense", "use"]
PROJECTS = ["shop", "shop", "shop", "Yard", "yard", "mill", "global"]


@pytest.fixture(params=range(SEEDS))
def chance(request, monkeypatch):
    """The seed also gives the ids, and a clock by which stores often write in one millisecond."""
    chance, ticks = random.Random(request.param), count(1_800_000_000 * 10**9, 10**5)
    monkeypatch.setattr(records, "os", SimpleNamespace(urandom=chance.randbytes))
    monkeypatch.setattr(times, "time", SimpleNamespace(time_ns=lambda: next(ticks)))
    return chance


def act(machine, chance):
    """One thing that a user or an agent might do. Many are refused, as they would be."""

    def some(table="revisions", column="memory"):
        order = "ORDER BY min(seq)" if table == "revisions" else "ORDER BY min(rowid)"
        ids = machine.query(f"SELECT {column} FROM {table} GROUP BY 1 {order}")[:5]
        return chance.choice(ids)[0] if ids else "none"

    text = f"Gauge {chance.randrange(99)} in src/g.py was read yesterday"
    project, other, key = *chance.sample(PROJECTS, 2), chance.choice("ab")
    actions = [
        (5, "remember", {"content": text, "project": project, "tags": [key]}),
        (4, "remember", {"content": text, "project": project, "key": key}),
        (1, "remember", {"content": "The same", "project": project, "key": key}),
        (2, "remember", {"content": "The same", "project": "shop", "pinned": other == "mill"}),
        (2, "revise", {"id": some(), "importance": chance.randint(1, 5), "metadata": {key: text}}),
        (4, "automatically", {"id": some(), "other": some(), "act": chance.choice(AUTOMATIC)}),
        (3, "fact", {"subject": "h", "predicate": "is", "object": text, "replace": True,
                     "project": project}),
        (5, "revise", {"id": some(), "content": text}),
        (1, "revise", {"id": some(), "tags": [text]}),
        (4, "revise", {"id": some(), "merge": [some()]}),
        (1, "unmerge", {"ids": [some()]}),
        (4, "forget", {"ids": [some()], "action": chance.choice(["archive", "restore"])}),
        (2, "forget", {"ids": [some()], "action": "erase"}),
        (4, "link", {"source": some(), "relation": "supersedes", "target": some()}),
        (3, "link", {"source": some(), "relation": "needs", "target": some()}),
        (3, "link", {"source": some(), "relation": "needs", "target": some(), "action": "end"}),
        (3, "fact", {"subject": "g", "predicate": "is", "object": text, "source": some()}),
        (2, "fact", {"subject": "g", "predicate": "is", "object": text, "project": project}),
        (1, "fact", {"subject": "g", "predicate": "is", "project": project, "action": "end"}),
        (2, "feedback", {"id": some(), "signal": chance.choice(["verified", "stale"])}),
        (2, "checkpoint", {"project": project, "goal": text, "end": chance.random() < 0.5}),
        (1, "checkpoint", {"session": some("sessions", "id"), "goal": text}),
        (1, "instructions", {"add": text, "project": project}),
        (1, "project", {"action": "rename", "project": project, "name": f"{other}{key}"}),
        (1, "project", {"action": "describe", "project": project, "description": text}),
        (1, "project", {"action": "merge", "project": project, "into": other}),
        (0.5, "project", {"action": "erase", "project": project}),
    ]  # fmt: skip
    [(_, tool, arguments)] = chance.choices(actions, [weight for weight, *_ in actions])
    try:
        if tool == "automatically":
            machine.write(partial(automatically, **arguments))
        else:
            machine.call(tool, **arguments)
    except MemwellError as error:
        assert error.code != "internal" and "is not known here" not in error.message


def automatically(db, id, other, act):
    """What patrol, an expiry or a search does to a memory."""
    found = [revisions.require(db, each, "id") for each in {id: 0, other: 0}]
    if any(r.state != "active" or r.project != found[0].project for r in found):
        return
    if act == "archive":
        states.archive(db, found[0], PATROL)
    elif act == "lower":
        writes.revise(db, found[0], Revise(id=id, importance=1), Caller(PATROL))
    elif act == "condense" and all(r.fields.kind != CAPSULE for r in found):
        condenser.condense(db, found, "gauges", None)
    else:
        ledger.record(db, id, events.Used(1), "test")


def work(machines, chance, steps):
    for _ in range(steps):
        act(chance.choice(machines), chance)


def test_two_stores_agree_after_one_swap(machine, chance):
    stores = [machine(), machine()]
    for _ in range(4):
        work(stores, chance, 25)
        swap(*stores)
        assert state_of(stores[0]) ^ state_of(stores[1]) == set()
    (copy := machine()).merge(stores[0].export())
    assert state_of(copy) ^ state_of(stores[0]) == set()


def test_three_stores_agree_whatever_the_order_and_however_old_the_exports(machine, chance):
    stores, exports = [machine(), machine(), machine()], []
    for _ in range(8):
        work(stores, chance, 12)
        exports.append(chance.choice(stores).export())
        chance.choice(stores).merge(chance.choice(exports))
    # A swap brings what each did, and the next ones what each has made of it.
    for _ in range(3):
        swap(*stores)
    agreed = state_of(stores[0])
    for store in stores:
        store.merge(chance.choice(exports))
        assert state_of(store) ^ agreed == set()


def test_three_stores_agree_under_any_order_and_any_repeats_of_single_records(machine, chance):
    writers, made = [machine(), machine(), machine()], []
    for _ in range(8):
        work(writers, chance, 14)
        made += (records := chance.choice(writers).records())
        chance.choice(writers).receive(chance.sample(records, len(records) * 9 // 10))
        chance.choice(writers).merge(chance.choice(writers).export())
    made += [record for writer in writers for record in writer.records()]
    readers = [machine(), machine(), machine()]
    for store in writers + readers:
        store.receive(chance.sample(made, len(made)))
    agreed = state_of(readers[0])
    assert {table for table, _ in agreed} >= {"revisions", "states", "facts"}
    for store in writers + readers:
        assert state_of(store) ^ agreed == set()
        assert not store.query("SELECT * FROM inbox")


def test_a_rebuild_gives_every_derived_table_from_the_log_alone(machine, chance):
    stores = [machine(), machine()]
    for _ in range(3):
        work(stores, chance, 30)
        swap(*stores)
    before = state_of(stores[0])
    stores[0].rebuild()
    assert state_of(stores[0]) ^ before == set()
    emptied = "".join(f"DELETE FROM {table};" for table in [*DERIVED, BY_ARRIVAL])
    stores[0].write(lambda db: db.execute(emptied).fetchall())
    stores[0].rebuild()
    assert state_of(stores[0]) ^ before == set()


def test_reindex_mends_a_store_that_has_lost_the_row_of_an_open_session(machine):
    store = machine()
    store.call("checkpoint", project="shop", next_action="Oil the gate")
    before = state_of(store)
    store.write(lambda db: db.execute("DELETE FROM sessions").get)
    store.call("reindex")
    assert state_of(store) == before


def test_an_export_reproduces_its_store(machine, chance):
    store, copy = machine(), machine()
    work([store], chance, 100)
    copy.merge(store.export())
    assert state_of(copy) ^ state_of(store) == set()


def test_every_table_is_shared_derived_or_local(machine):
    """A new table belongs in DERIVED, with an action that fills it, or in one of the lists here."""
    query = "SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT LIKE 'sqlite%'"
    tables = {name for (name,) in machine().query(query)}
    assert tables == {"changes", *DERIVED, BY_ARRIVAL, *FOLLOWERS.split(), *LOCAL.split()}
