"""Distilling turns in batches."""

import pytest

from memwell import MemwellError


@pytest.fixture
def turns(store):
    return [store.remember(f"Turn {n} " + "x" * 390, thread="t", speaker="user") for n in range(45)]


def status(store, **arguments):
    return store.call("backlog", project="shop", **arguments)


def finish(store, batch, *memories):
    return status(store, action="finish", batch=batch["batch"], memories=list(memories) or "none")


def test_each_turn_is_handed_out_exactly_once(store, turns):
    store.remember("A secret turn", thread="t", speaker="ann", private_to="ann")
    handed = []
    while (batch := status(store))["status"] == "work":
        assert sum(len(turn["text"]) for turn in batch["turns"]) <= 8000
        assert status(store)["status"] == "busy"
        handed += [turn["id"] for turn in batch["turns"]]
        made = store.remember(f"Learnt from {batch['batch']}", tags=[batch["tag"]])
        assert finish(store, batch, made)["waiting"] == len(turns) - len(handed)
        assert finish(store, batch, made)["status"] == "finished"  # sent again
    assert handed == turns
    assert "unfinished_pass" not in str(store.call("diagnose", now="+1d"))
    store.remember("One more", thread="t", speaker="user")
    assert status(store)["status"] == "skip"
    assert len(status(store, force=True)["turns"]) == 1


def test_the_finish_gate_refuses_what_does_not_add_up(store, turns):
    earlier = store.remember("Known long before")
    batch = status(store)
    shift = "UPDATE revisions SET recorded_at = recorded_at - 9000 WHERE memory = ?"
    store.services.database.write(lambda db: db.execute(shift, (earlier,)).get).result()
    for arguments, problem in [
        ({"memories": "none"}, "`batch` is required"),
        ({"batch": batch["batch"]}, "`memories` is required"),
        ({"batch": "nothing", "memories": "none"}, "No batch"),
        ({"batch": batch["batch"], "memories": ["a" * 13]}, "No memory"),
        ({"batch": batch["batch"], "memories": [turns[0]]}, "names a turn"),
        ({"batch": batch["batch"], "memories": [earlier]}, "older than this batch"),
    ]:
        with pytest.raises(MemwellError, match=problem):
            status(store, action="finish", **arguments)
    assert status(store)["waiting"] == len(turns)


def test_what_a_dead_pass_left_is_an_orphan(store, turns):
    dead = status(store)
    left, reused = (store.remember(text, tags=[dead["tag"]]) for text in ("Half done", "Sound"))
    assert store.call("diagnose")["clean"]
    [finding] = store.call("diagnose", now="+1h")["findings"]
    assert (finding["code"], set(finding["evidence"])) == ("unfinished_pass", {left, reused})
    assert store.call("patrol", now="+1h")["total"] == 0

    again = status(store, force=True)
    assert again["turns"] == dead["turns"]
    with pytest.raises(MemwellError, match="handed out again"):
        finish(store, dead)
    finish(store, again, store.remember("Sound", tags=[again["tag"]]))
    store.call("patrol", action="apply")
    assert [store.get(id)["state"] for id in (left, reused)] == ["archived", "active"]
