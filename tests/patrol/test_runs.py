"""Planning, applying and undoing in Memwell's own store."""

from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell import MemwellError
from memwell_daemon.graph import links
from memwell_daemon.ledger import events
from memwell_daemon.patrol import run_snapshots
from tests.support.aging import BILLING, ago, old

LIVE = """SELECT memory, state, kind, importance FROM revisions
    WHERE replaced_at IS NULL AND kind != 'capsule' ORDER BY 1"""


def apply(store, **arguments):
    return store.call("patrol", action="apply", **arguments)


def undo(store, run="last"):
    return store.call("patrol", action="undo", run=run)["undone"]


@pytest.fixture
def untidy(store):
    """Something for each step."""
    for row in old(BILLING):
        store.remember(**row)
    note = {"kind": "note", "importance": 2}
    return {
        "lowered": store.remember("The kettle is upstairs", observed_at=ago(100), **note),
        "faded": store.remember("Parking was full", observed_at=ago(200), **note),
        "intent": store.remember("Renew the lease, valid until 2020-01-31", kind="intent"),
        "expired": store.remember("The freeze is on", kind="fact", expires_at=ago(1)),
        "kept": store.remember("Staging runs Debian.", importance=4),
        "copy": store.remember("staging runs debian"),
    }


def test_a_plan_writes_nothing(store, untidy):
    history = store.query("SELECT * FROM changes")
    plan = store.call("patrol")
    assert plan["counts"] == {"expiry": 2, "duplicates": 1, "capsules": 10, "decay": 2}
    assert store.query("SELECT * FROM changes") == history
    assert not store.home.patrol.exists()
    assert store.call("patrol", action="runs")["runs"] == []


def test_a_run_is_snapshotted_recorded_idempotent_and_undone(store, untidy):
    before = store.query(LIVE)
    done = apply(store)
    assert done["applied"] == {"done": 6, "skipped": 0, "skips": []}
    with closing(apsw.Connection(done["snapshot"])) as snapshot:
        assert snapshot.execute(LIVE).fetchall() == before
    states = {name: store.get(id)["state"] for name, id in untidy.items()}
    assert [name for name in states if states[name] == "active"] == ["lowered", "kept"]
    assert store.get(untidy["lowered"])["importance"] == 1
    assert store.get(untidy["copy"])["merged_into"] == untidy["kept"]
    entries = store.call("patrol", action="runs", run=done["run"])["entries"]
    reasons = {entry["subject"]: entry["reason"] for entry in entries}
    assert len(reasons) == 15
    assert reasons[untidy["faded"]] == "importance 2, and unused for 200 days"
    assert [apply(store)["total"] for _ in range(2)] == [0, 0]

    assert undo(store, done["run"]) == {"done": 15, "skipped": 0, "skips": []}
    assert store.query(LIVE) == before
    assert store.query("SELECT state FROM revisions WHERE kind = 'capsule'") == [("archived",)]
    assert store.call("patrol")["total"] == 0  # or the next idle hour would do it all again
    assert undo(store, done["run"])["done"] == 0


def test_what_changes_between_the_plan_and_its_writes_is_skipped(store, untidy, monkeypatch):
    take = run_snapshots.take

    def meanwhile(*arguments):
        store.call("revise", id=untidy["copy"], content="staging runs alpine")
        store.call("get", ids=[untidy["faded"]])
        return take(*arguments)

    monkeypatch.setattr(run_snapshots, "take", meanwhile)
    tally = apply(store)["applied"]
    assert [skip["ids"] for skip in tally["skips"]] == [[untidy["copy"]], [untidy["faded"]]]
    assert tally["done"] == 4
    assert {store.get(untidy[name])["state"] for name in ("copy", "faded")} == {"active"}


def test_an_action_that_fails_leaves_nothing_of_itself(store, untidy, monkeypatch):
    add, calls = links.add, []

    def fail_midway(*arguments):
        if len(calls) == 5:
            raise MemwellError("conflict", "No.", "")
        calls.append(add(*arguments))

    monkeypatch.setattr(links, "add", fail_midway)
    before = store.query("SELECT * FROM changes")
    done = apply(store, steps=["capsules"])
    assert (done["applied"]["skipped"], done["run"]) == (1, None)
    assert store.query("SELECT * FROM changes") == before


def test_an_undo_leaves_what_was_changed_after_the_run(store, untidy):
    apply(store, steps=["decay"])
    store.call("revise", id=untidy["lowered"], importance=5)
    tally = undo(store)
    assert (tally["done"], tally["skips"][0]["ids"]) == (len(BILLING) + 1, [untidy["lowered"]])
    assert store.get(untidy["lowered"])["importance"] == 5


def test_runs_on_one_memory_are_undone_from_the_latest(store, untidy):
    first = apply(store, steps=["decay"])["run"]
    second = apply(store, steps=["decay"], now="+100d")["run"]
    undo(store, second)
    undo(store, first)
    kettle = store.get(untidy["lowered"])
    assert (kettle["state"], kettle["importance"]) == ("active", 2)


def test_only_the_latest_snapshots_are_kept(store, untidy):
    taken = [apply(store, steps=[step]) for step in ("expiry", "duplicates", "capsules", "decay")]
    assert [Path(done["snapshot"]).exists() for done in taken] == [False, True, True, True]


def test_facts_that_only_look_alike_survive_every_clean_up(store):
    texts = ["staging listens on 8081", "staging listens on 8082"]
    texts += ["enable retries", "never enable retries"]
    ids = [store.remember(text, observed_at=ago(900)) for text in texts]
    apply(store)
    assert [store.get(id)["state"] for id in ids] == ["active"] * 4
    # As facts, since a todo has its own lifetime.
    ids = [store.remember(text, "mill", kind="fact", importance=2) for text in texts]
    apply(store, now="+4000d")
    assert [store.get(id)["state"] for id in ids] == ["active"] * 4


def test_what_is_private_keyed_doubted_or_newly_imported_is_not_condensed(store):
    for row in old(BILLING, private_to="ann"):
        store.remember(**row, project="private")
    for number, row in enumerate(old(BILLING)):
        store.remember(**row, key=str(number), project="keyed")
        store.call("feedback", id=store.remember(**row, project="doubted"), signal="incorrect")
    for row in old(BILLING, days=900, importance=3):
        store.remember(**row, project="imported")
    store.remember(BILLING[0].lower(), project="private", private_to="bob")
    assert store.call("patrol")["total"] == 0
    assert store.call("patrol", now="+200d")["counts"] == {"capsules": 10}


def test_an_agents_themes_are_checked_applied_and_undone(store):
    first = store.remember("The flaky upload test failed on the slow runner", kind="note")
    second = store.remember("Uploads were flaky again in the release job", kind="note")
    lone = store.remember("Lunch was noodles", kind="note")
    listed = store.call("patrol", action="themes")["memories"]
    assert {memory["id"] for memory in listed} == {first, second, lone}
    good = {"id": first, "theme": "flaky uploads"}
    with pytest.raises(MemwellError, match="seen only once"):
        apply(store, themes=[good, {"id": lone, "theme": "noodles"}])
    with pytest.raises(MemwellError, match="not a plan"):
        apply(store, themes='[{"id": 1}]')
    assert store.get(first)["revision"] == 1
    apply(store, themes=[good])
    promoted = store.get(first)
    assert (promoted["kind"], promoted["importance"]) == ("pattern", 4)
    assert promoted["tags"] == ["flaky uploads"]
    undo(store)
    assert (store.get(first)["kind"], store.get(first).get("tags", [])) == ("note", [])


def test_dangling_links_and_entities_are_found_and_cleared(store):
    id = store.remember("The ledger is append-only")

    def damage(db):
        db.execute("INSERT INTO entities VALUES (99, 2, 'ghost', 'component', 'Ghost', 1)")
        return links.add(db, events.Linked(id, "depends_on", "a" * 13), "test")[0]

    link = store.services.database.write(damage).result()
    findings = store.call("diagnose")["findings"]
    assert [(f["code"], f["evidence"]) for f in findings] == [
        ("broken_links", [link]),
        ("bare_entities", ["99"]),
    ]
    assert apply(store)["applied"]["done"] == 2
    assert store.call("diagnose")["findings"] == []
    undo(store)
    assert [f["code"] for f in store.call("diagnose")["findings"]] == ["broken_links"]


def test_diagnosis_of_a_store(store, untidy):
    rivals = [store.remember(f"staging listens on {port}") for port in (8081, 8082)]
    overdue = store.remember("The certificate is fresh", review_at=ago(1), project="mill")
    store.remember("hello", thread="t", speaker="user", project="mill")
    store.call("get", ids=[overdue])
    store.services.uses.flush()
    store.services.database.write(lambda db: None).result()
    found = store.call("diagnose")
    evidence = {finding["code"]: finding["evidence"] for finding in found["findings"]}
    assert evidence["conflicts"] == [" ".join(sorted(rivals))]
    assert evidence["duplicates"] == [" ".join(sorted([untidy["kept"], untidy["copy"]]))]
    assert evidence["overdue"] == [overdue]
    assert set(evidence["expired"]) == {untidy["intent"], untidy["expired"]}
    assert found["summary"]["by_project"] == {"shop": 18, "mill": 2}
    assert found["summary"]["by_kind"]["turn"] == 1
    assert found["summary"]["by_use"] == {"never": 19, "1 to 4 times": 1}
    assert store.call("diagnose", project="mill")["summary"]["memories"] == 2


def test_compaction_gives_space_back_and_search_still_works(store):
    ids = [store.remember(f"Gauge {n} reads " + "steady " * 20_000) for n in range(6)]
    store.call("forget", ids=ids[1:], action="erase")
    size = store.home.database.stat().st_size
    sizes = store.call("patrol", action="compact")
    assert store.home.database.stat().st_size == sizes["bytes_after"] < size / 1.5
    assert store.query("PRAGMA freelist_count") == [(0,)]
    assert store.query("SELECT count(DISTINCT segid) FROM terms_idx") == [(1,)]
    assert store.call("search", query="gauge", project="shop")["results"][0]["id"] == ids[0]
