"""Scratch memory belongs to one session, and goes with it."""

import pytest

from memwell.errors import MemwellError
from memwell_daemon.tools import forget
from tests.support.results import texts


def test_it_is_written_searched_read_and_cleared_through_the_usual_tools(memory):
    first = memory.remember("The flaky test is test_refunds", kind="scratch")["id"]
    memory.remember("Try a longer timeout", kind="scratch", key="idea")
    assert memory.remember("Try retries", kind="scratch", key="idea")["status"] == "revised"

    assert texts(memory.search(kind="scratch")) == ["Try retries", "The flaky test is test_refunds"]
    assert texts(memory.search("which test is flaky")) == ["The flaky test is test_refunds"]
    assert memory.get(first)["memories"][0]["kind"] == "scratch"
    assert memory.forget(first)["ids"] == [first]
    assert texts(memory.search(kind="scratch")) == ["Try retries"]
    memory.forget("scratch")
    assert texts(memory.search(kind="scratch")) == []


def test_forgetting_it_is_not_called_archiving(memory):
    note = memory.remember("Try a longer timeout", kind="scratch")["id"]
    lasting = memory.remember("The cache is warm")["id"]
    result = memory.call("forget", {"ids": [note, lasting]})

    assert (result["action"], result["ids"]) == ("archive", [note, lasting])
    said = forget.render(forget.Forgotten(**result))
    assert said == f"archived {lasting}\ndropped from scratch for good: {note}"


def test_no_other_session_reaches_it(shared, project, memory):
    id = memory.remember("The flaky test is test_refunds", kind="scratch")["id"]
    session = memory.recall()["session"]
    other = shared.client(project)

    assert "flaky" not in other.recall(task="flaky test")["text"]
    assert (
        texts(other.search("flaky")) == texts(other.search(kind="scratch", session=session)) == []
    )
    for reach in (other.get, other.forget):
        with pytest.raises(MemwellError, match="No memory"):
            reach(id)
    other.forget("scratch")
    assert len(texts(memory.search(kind="scratch"))) == 1


def test_the_oldest_of_256_gives_way_with_a_warning(memory):
    written = [memory.remember(f"note {number}", kind="scratch") for number in range(257)]

    assert written[255]["warnings"] == []
    assert written[256]["warnings"][0]["ids"] == [written[0]["id"]]
    assert len(texts(memory.search(kind="scratch", limit=1000))) == 256


def test_a_memory_cannot_be_made_scratch(memory):
    with pytest.raises(MemwellError, match="cannot be scratch"):
        memory.revise(memory.remember("The cache is warm")["id"], kind="scratch")


def test_it_outlasts_a_restart_but_not_its_session(box):
    client = box.client()
    client.remember("The flaky test is test_refunds", kind="scratch")
    assert box.query("SELECT count(*) FROM changes WHERE data LIKE '%flaky%'") == [(0,)]

    box.restart()
    assert texts(client.search("flaky")) == ["The flaky test is test_refunds"]

    client.checkpoint(end=True)
    assert box.query("SELECT count(*) FROM scratch") == [(0,)]
