"""The model pool and the workers that embed, with the real model in this process."""

import threading
from contextlib import closing

import pytest

from memwell.paths import Home
from memwell_daemon.app import App
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.settings import Models, Settings
from memwell_daemon.memories import writes
from memwell_daemon.memories.arguments import Remember
from memwell_daemon.models import loader
from memwell_daemon.models.embedder import Embedder
from memwell_daemon.models.pool import QUERIES_PER_BULK_TURN, ModelPool
from memwell_daemon.models.reranker import Reranker
from memwell_daemon.projects import projects
from tests.support.sandbox import MODELS, eventually


def test_queries_go_first_but_bulk_work_gets_its_turn():
    pool, order, threads = ModelPool(1), [], []

    def run(lane):
        with pool.turn(lane):
            order.append(lane)

    with pool.turn("bulk"):
        for lane in ["bulk"] * 2 + ["query"] * 20:
            threads.append(threading.Thread(target=run, args=[lane]))
            threads[-1].start()
        eventually(lambda: sum(map(len, pool._waiting.values())) == len(threads))
    for thread in threads:
        thread.join()
    assert order == (["query"] * QUERIES_PER_BULK_TURN + ["bulk"]) * 2 + ["query"] * 4


@pytest.fixture
def embedding(tmp_path, monkeypatch):
    """Stores memories, and watches what the model is given."""
    monkeypatch.setenv("MEMWELL_MODEL_DIR", MODELS)
    seen, poisoned, embed = [], set(), Embedder.embed_passages

    def watched(self, texts):
        seen.extend(texts)
        if poisoned & set(texts):
            raise RuntimeError
        return embed(self, texts)

    def store(content, **stated):
        draft = writes.draft(Remember(content=content, **stated), Caller())
        write = services.database.write
        write(lambda db: writes.remember(db, projects.by_seq(db, projects.GLOBAL), draft)).result()

    def pending():
        query = "SELECT count(*) FROM pending"
        return services.database.read(lambda db: db.execute(query).get).result()

    monkeypatch.setattr(Embedder, "embed_passages", watched)
    with closing(App(Home(tmp_path), Settings(models=Models(reranker="off")))) as app:
        services = app.services
        app.start()
        yield store, pending, seen, poisoned


def test_a_failing_item_blocks_nothing_and_is_tried_again(embedding):
    store, pending, seen, poisoned = embedding
    poisoned.add("poison")
    for text in ("before", "poison", "after"):
        store(text)
    eventually(lambda: pending() == 1 and "poison" in seen)
    poisoned.clear()
    eventually(lambda: pending() == 0)
    assert 2 <= seen.count("poison") < 10


def test_unchanged_text_is_never_embedded_twice(embedding):
    store, pending, seen, _ = embedding
    for tag in ("one", "two"):
        store("the same words", key="k", tags=[tag])
        eventually(lambda: pending() == 0)
    assert seen.count("the same words") == 1


def test_cuda_that_does_not_work_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setenv("MEMWELL_MODEL_DIR", MODELS)
    monkeypatch.setattr(loader.onnxruntime, "get_available_providers", lambda: [loader.CUDA])
    manifest = loader.fetch("embedding", "default", may_download=True)

    def load(providers, **options):
        if loader.CUDA in providers:
            raise RuntimeError("no driver")
        return providers

    assert loader.on_best_device("default", manifest, "auto", load) == [loader.CPU]


def test_the_reranker_is_switched_in_place(monkeypatch):
    monkeypatch.setenv("MEMWELL_MODEL_DIR", MODELS)
    with Reranker(Models(reranker="off"), ModelPool(1)) as reranker:
        reranker.use("default")
        assert eventually(lambda: reranker.acquire(1))
        reranker.use("off")
        assert (reranker.state, reranker.is_loaded, reranker.acquire(0)) == ("off", False, None)
