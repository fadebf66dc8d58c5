"""Switching models, and losing their files."""

import shutil

import pytest

from memwell import MemwellError
from memwell_daemon.models import catalog, reranker
from tests.support.sandbox import MODELS, eventually

BACKUPS = "Резервные копии создаются каждую ночь"


def top(client, query, **arguments):
    return client.search(query, include_weak=True, **arguments)["results"][0]["text"]


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


@pytest.fixture
def prepared(shared_with_models, monkeypatch):
    monkeypatch.setenv("MEMWELL_MODEL_DIR", MODELS)
    return lambda role: catalog.find(role, "default")


def test_the_converted_reranker_gives_its_model_cards_logits(prepared):
    model = reranker.load("default", prepared("reranker"), "cpu")
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    logits = list(model.rerank("How many people live in Berlin?", passages))
    assert logits == pytest.approx([8.61, -4.32], abs=0.4)


@pytest.mark.daemon_process
def test_switching_models_never_mixes_their_vectors(box):
    box.set(models_embedding=None)
    client = box.client()
    for text in (BACKUPS, "Кошка спит на диване", "Сервер слушает порт 8080", "Cats like milk"):
        client.remember(text)
    box.wait()
    assert "memctl models use multilingual" in client.status()["warnings"][0]["message"]
    before = box.query("SELECT vector FROM passages")
    client.call("models", {"action": "use", "name": "multilingual"})
    assert top(client, "kitten drinks") == "Cats like milk"  # by either model, while it switches
    box.kill()
    box.wait()
    assert top(client, "когда делается бэкап") == BACKUPS
    assert client.status()["warnings"] == []
    eventually(lambda: len(box.query("SELECT * FROM generations")) == 1)
    after = box.query("SELECT vector FROM passages")
    assert len(after) == 4
    assert not set(before) & set(after)

    box.set(models_embedding="off")
    box.restart()
    assert codes(client.search("milk")) == ["degraded"]
    assert client.status()["models"]["embedding"] == "off"


def test_a_local_folder_whose_files_change_is_embedded_anew(box, prepared):
    folder = shutil.copytree(prepared("embedding").folder, box.folder / "model")
    box.set(models_embedding=folder, model_dir=box.folder / "cache")
    client = box.client()
    client.remember("Cats like milk")
    box.wait()
    first = box.query("SELECT id FROM generations")
    with (folder / "tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")
    box.restart()
    box.wait()
    assert box.query("SELECT id FROM generations WHERE NOT dropped") != first
    assert client.search("kitten drinks")["results"]


def test_a_model_that_does_not_load_is_refused_before_anything_changes(
    shared_with_models, tmp_path
):
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("damaged")
    client = shared_with_models.client()
    with pytest.raises(MemwellError, match="cannot be loaded"):
        client.call("models", {"action": "use", "name": str(tmp_path)})
    assert client.status()["models"]["embedding_model"] == "default"


def test_reindexing_rebuilds_beside_the_old_vectors(box):
    box.set(models_embedding="default")
    client = box.client()
    client.remember("Cats like milk")
    box.wait()
    box.query("DELETE FROM terms")
    client.call("reindex")
    assert top(client, "kitten drinks") == "Cats like milk"
    box.wait()
    assert client.search("milk", explain=True)["results"][0]["explain"]["keyword"]
    assert box.query("SELECT seq FROM generations WHERE NOT dropped") == [(2,)]


def test_the_reranker_loads_on_first_use_and_unloads_when_idle(box):
    box.set(models_reranker="default", models_reranker_idle_s=1)
    client = box.client()
    client.remember("the otter swims"), client.remember("the otter sleeps")
    box.wait()
    assert not client.status()["models"]["reranker_loaded"]
    assert client.search("otter", mode="quality")["reranked"] == 2
    eventually(lambda: not client.status()["models"]["reranker_loaded"])


def test_without_a_reranker_search_goes_on_and_says_so(memory):
    memory.remember("the otter swims"), memory.remember("the otter sleeps")
    found = memory.search("otter", mode="quality")
    assert len(found["results"]) == 2
    assert "not_reranked" in codes(found)
