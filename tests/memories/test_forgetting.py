"""Archiving, restoring and erasing."""

import pytest

from memwell import MemwellError


def ids(reply):
    return {hit["id"] for hit in reply["results"]}


@pytest.mark.parametrize("action", ["archive", "erase"])
def test_forgotten_notes_leave_their_places_to_live_ones(shared_with_models, semantic, action):
    notes = [semantic.remember(f"the deploy script has {n} steps")["id"] for n in range(30)]
    shared_with_models.wait()
    semantic.forget(*notes[:25], action=action)
    assert ids(semantic.search("deploy script", limit=5)) == set(notes[25:])
    assert semantic.remember("the deploy script has 0 steps")["status"] == "created"


def test_an_archived_memory_is_kept_and_comes_back(memory):
    id = memory.remember("the otter sleeps")["id"]
    memory.forget(id)
    assert ids(memory.search("otter")) == set()
    assert ids(memory.search("otter", state="archived")) == {id}
    assert memory.forget(id)["unchanged"] == [id]
    memory.forget(id, action="restore")
    assert ids(memory.search("otter")) == {id}


def test_an_expired_memory_leaves_search_until_it_is_restored(memory):
    id = memory.remember("the otter sleeps", expires_at="-1h")["id"]
    assert ids(memory.search("otter")) == set()
    assert ids(memory.search("otter", state="expired")) == {id}
    memory.forget(id, action="restore")
    assert ids(memory.search("otter")) == {id}


def test_one_unknown_id_changes_nothing(memory):
    id = memory.remember("the otter sleeps")["id"]
    with pytest.raises(MemwellError, match="No memory has"):
        memory.forget(id, "aaaaaaaaaaaaa", action="erase")
    assert ids(memory.search()) == {id}


def test_forgetting_by_filter_is_a_dry_run_unless_told(memory):
    kept = memory.remember("kept", tags=["new"])["id"]
    for number in range(3):
        memory.remember(f"old {number}", tags=["old"])
    assert memory.call("forget_matching", {"tags": ["old"]})["count"] == 3
    assert len(ids(memory.search())) == 4
    memory.call("forget_matching", {"tags": ["old"], "dry_run": False})
    assert ids(memory.search()) == {kept}


def test_erasing_leaves_no_word_and_no_vector_in_any_file(box):
    box.set(models_embedding="default")
    memory = box.client()
    box.import_rows({"content": f"note {n} is about the weather"} for n in range(50))
    labels = {"key": "zanzibarkey", "title": "zanzibartitle", "tags": ["zanzibartag"]}
    id = memory.remember("zanzibarone " * 3000, metadata={"m": "zanzibarmeta"}, **labels)["id"]
    memory.remember("Zanzibartwo uses Redis in src/zanzibar.py", key="zanzibarkey")
    memory.recall()
    box.wait()
    query = "SELECT vector FROM passages JOIN revisions r ON r.seq = revision WHERE memory = ?"
    vector = box.query(query, id)[-1][0]
    assert box.files_holding(vector)
    memory.forget(id, action="erase")
    for _ in ("running", "stopped"):
        assert box.files_holding("anzibar") == []
        assert box.files_holding(vector) == []
        box.stop()
    with pytest.raises(MemwellError, match="was erased"):
        box.client().get(id)
