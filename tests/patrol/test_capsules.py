"""Capsules: what they keep, and how forgetting reaches them."""

from contextlib import closing

import pytest

from memwell_daemon.text import budget
from tests.backup.machines import Machine, state_of, swap
from tests.support.aging import BILLING, old

QUOKKA = 4
LIVE_CAPSULES = """SELECT memory FROM revisions
    WHERE kind = 'capsule' AND state = 'active' AND replaced_at IS NULL"""


@pytest.fixture
def originals(store):
    return [store.remember(**row) for row in old(BILLING)]


def condense(store):
    store.call("patrol", action="apply")
    return capsule_in(store)


def capsule_in(store):
    [(id,)] = store.query(LIVE_CAPSULES)
    return store.get(id)


def found(store, query=None):
    return store.call("search", query=query, project="shop")["results"]


def files_holding(store, word):
    files = [path for path in store.home.folder.rglob("*") if path.is_file()]
    return [path.name for path in files if path.suffix != ".jsonl" and word in path.read_bytes()]


def test_a_capsule_replaces_its_originals_and_leads_a_search_to_them(store, originals):
    planned = store.call("patrol")["actions"][0]["preview"]
    capsule = condense(store)
    assert capsule["content"] == planned
    assert set(capsule["originals"]) == set(originals)
    assert store.get(originals[0])["capsule"] == capsule["id"]
    assert 100 <= budget.tokens(capsule["content"]) <= 200
    assert [hit["id"] for hit in found(store)] == [capsule["id"]]
    assert "[capsule" in store.call("recall", project="shop")["text"]
    for id, text in zip(originals, BILLING, strict=True):
        hits = {hit["id"]: hit for hit in found(store, " ".join(text.split()[-7:]))[:2]}
        assert (hits[id]["state"], hits[id]["capsule"]) == ("archived", capsule["id"])


def test_a_capsule_keeps_the_links_of_its_originals(store, originals):
    reason = store.remember("We chose Stripe", kind="decision")
    store.call("link", source=originals[0], relation="depends_on", target=reason)
    store.call("link", source=reason, relation="explains", target=originals[1])
    id = condense(store)["id"]
    live = """SELECT source, relation, target FROM links
        WHERE ended_at IS NULL AND ? IN (source, target)"""
    inherited = {(id, "depends_on", reason), (reason, "explains", id)}
    assert set(store.query(live, id)) == inherited | {(id, "condenses", o) for o in originals}
    store.call("patrol", action="undo", run="last")
    assert store.query(live, id) == []
    assert len(store.query(live, reason)) == 2


def test_a_capsule_grows_and_an_undo_takes_back_only_that(store, originals):
    id = condense(store)["id"]
    [row] = old(["The billing queue was paused while the walrus cluster restarted."], days=70)
    late = store.remember(**row)
    grown = condense(store)
    assert (grown["id"], grown["content"][:8]) == (id, "11 older")
    store.call("patrol", action="undo", run="last")
    assert capsule_in(store)["content"].startswith("10 older")
    assert {hit["id"] for hit in found(store)} == {id, late}


def test_forgetting_and_restoring_take_an_original_out(store, originals):
    id = condense(store)["id"]
    gone, back = originals[QUOKKA], originals[0]
    assert store.call("forget", ids=[gone])["ids"] == [gone]
    assert found(store, "quokka") == []
    store.call("forget", ids=[back], action="restore")
    assert capsule_in(store)["content"].startswith("8 older")
    store.call("forget", ids=[id])
    assert [hit["id"] for hit in found(store, "billing")] == [back]


def test_a_capsule_stops_quoting_what_is_superseded(store, originals):
    assert "quokka" in condense(store)["content"]
    newer = store.remember(content="The dry run has a new fixture.", supersedes=[originals[QUOKKA]])
    store.call("link", source=newer, relation="supersedes", target=originals[0])
    content = capsule_in(store)["content"]
    assert content.startswith("8 older")
    assert "quokka" not in content


def test_erasing_reaches_the_capsule_the_journal_and_the_snapshot(store, originals):
    assert "quokka" in condense(store)["content"]
    assert len(files_holding(store, b"quokka")) > 1
    store.call("forget", ids=[originals[QUOKKA]], action="erase")
    assert files_holding(store, b"quokka") == []
    assert store.query("SELECT 1 FROM patrol_entries WHERE subject = ?", originals[QUOKKA]) == []
    assert capsule_in(store)["content"].startswith("9 older")
    assert found(store, "Lithuanian")[0]["kind"] in ("note", "capsule")
    assert store.call("patrol", action="undo", run="last")["undone"]["done"] == 9
    assert len(found(store)) == 9


def test_erasing_reaches_a_capsule_that_was_undone(store, originals):
    condense(store)
    store.call("patrol", action="undo", run="last")
    store.call("forget", ids=[originals[QUOKKA]], action="erase")
    assert files_holding(store, b"quokka") == []
    assert len(found(store)) == 9


def test_erasing_a_capsule_gives_its_originals_back(store, originals):
    store.call("forget", ids=[condense(store)["id"]], action="erase")
    assert {hit["id"] for hit in found(store)} == set(originals)


def test_erasing_a_project_leaves_no_capsule(store, originals):
    for run in range(3):
        for row in old([f"{text} Take {run}x." for text in BILLING], days=200 + run * 20):
            store.remember(**row)
    store.call("patrol", action="apply", steps=["capsules"])
    store.call("project", action="erase", project="shop")
    assert store.query("SELECT * FROM revisions") == []
    assert files_holding(store, b"billing") == []


def test_capsules_travel_and_an_erasure_elsewhere_reaches_them(store, originals, tmp_path):
    with closing(Machine(tmp_path / "two")) as other:
        swap(store, other)
        other.call("forget", ids=[originals[QUOKKA]], action="erase")
        condense(store)
        for _ in range(2):
            swap(store, other)
            for machine in (store, other):
                assert machine.query("SELECT 1 FROM changes WHERE data LIKE '%quokka%'") == []
        assert state_of(store) == state_of(other)
        assert len(found(other)) == 9
        store.call("patrol", action="apply", now="+70d")
        id = capsule_in(store)["id"]
        swap(store, other)
        assert state_of(store) == state_of(other)
        assert id in [hit.get("capsule") for hit in found(other, "Lithuanian")]


def test_a_merged_original_leaves_its_capsule_and_is_active_once_unmerged(store, originals):
    condense(store)
    kept = store.remember("The quokka fixture's totals match", kind="decision")
    store.call("revise", id=kept, merge=[originals[QUOKKA]])
    store.call("forget", ids=[kept])
    assert kept not in [hit["id"] for hit in found(store, "quokka")]
    store.call("patrol", action="undo", run="last")
    store.call("unmerge", ids=[kept])
    assert {store.get(id)["state"] for id in originals} == {"active"}
