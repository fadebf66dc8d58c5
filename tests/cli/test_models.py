"""wait, models, reindex and bench."""

from contextlib import nullcontext
from itertools import chain, repeat
from random import Random
from types import SimpleNamespace

import pytest

from memwell import MemwellError
from memwell_cli import memory as reaching
from memwell_cli.commands import bench, wait
from tests.cli.commands import error, result, text

NOTES = [
    "Backups of the database are made every night at two",
    "The staging server listens on port 8081 behind nginx",
    "Invoices go out on the first Monday of each month",
]


def test_wait_and_bench_with_the_real_models(shared_with_models, semantic, project):
    for note in NOTES:
        semantic.remember(note)
    status = result(shared_with_models, "wait")
    assert (status["pending"], status["models"]["embedding"]) == (0, "ready")
    measured = result(shared_with_models, "bench", "-p", project)
    assert (measured["memories"], measured["samples"], measured["warnings"]) == (3, 3, [])
    for mode, name in zip(measured["modes"], bench.MODES, strict=True):
        assert (mode["mode"], mode["recall_at_5"]) == (name, 1)
        assert 0 < mode["median_ms"] <= mode["p95_ms"]


def test_bench_counts_misses_and_leaves_no_trace(box):
    assert error(box, "bench")["code"] == "not_found"
    # Ten turns that say the same cannot all be among the first five.
    client = box.client()
    for number in range(10):
        client.remember("Good morning", thread=f"chat {number}")
    before = box.query("SELECT count(*) FROM changes")
    assert {mode["recall_at_5"] for mode in result(box, "bench")["modes"]} == {0.5}
    assert "50%" in text(box, "bench")
    box.stop()  # which writes the counts of use
    assert box.query("SELECT count(*) FROM changes") == before
    assert box.query("SELECT * FROM uses") == []


@pytest.mark.parametrize("whole", [NOTES[0], "部署前先清空缓存" * 9, "word " * 500])
def test_a_probe_is_a_proper_part_of_the_text(whole):
    part = bench.part_of(whole + "…[+90 chars]", Random(1))
    assert part in whole
    assert 0 < len(part) <= len(whole) * 0.7


def test_switching_models(box):
    box.set(models_embedding=None, models_reranker=None, models_download="false")
    text(box, "config", "set", "models.embedding", "off")
    text(box, "config", "set", "models.reranker", "someone/absent")
    text(box, "add", "Our dog is called Biscuit")
    refused = error(box, "wait")
    assert "reranker model is unavailable" in refused["message"]
    assert "pull --reranker" in refused["hint"]
    text(box, "models", "use", "off", "--reranker")
    assert "search by meaning is off" in text(box, "wait")

    assert str(box.user_home / "missing") in error(box, "models", "use", "./missing")["message"]
    text(box, "models", "pull", "default")
    text(box, "models", "use", "default")
    assert ["*", "embedding", "default", "yes"] in [
        line.split()[:4] for line in text(box, "models").splitlines()
    ]
    assert result(box, "reindex") == {"revisions": 1}
    text(box, "wait")
    assert "Biscuit" in text(box, "search", "puppy name", "--include-weak")


def status(pending=0, failing=0, **models):
    settled = {"embedding": "ready", "reranker": "ready", "index": "ready"}
    backlog = {"pending": pending, "failing": failing, "capturing": 0}
    return backlog | {"models": settled | models, "warnings": []}


@pytest.fixture
def reporting(monkeypatch):
    """Stands in a daemon that gives these statuses, and then the last for ever."""

    def report(*statuses):
        client = SimpleNamespace(status=chain(statuses, repeat(statuses[-1])).__next__)
        monkeypatch.setattr(reaching, "client", lambda timeout: nullcontext(client))

    monkeypatch.setattr(wait, "FAILING_PATIENCE_S", 0.2)
    return report


@pytest.mark.parametrize(
    "busy",
    [status(embedding="loading"), status(reranker="loading"), status(index="building"), status(3)],
)
def test_wait_outlasts_each_kind_of_work(reporting, busy):
    reporting(busy, busy, status())
    assert wait.settled_status(None) == status()
    reporting(busy)
    with pytest.raises(MemwellError) as raised:
        wait.settled_status(0)
    assert raised.value.code == "timeout"


@pytest.mark.parametrize(
    ("stuck", "code"),
    [(status(2, 2), "embedding_failed"), (status(2, embedding="unavailable"), "model_unavailable")],
)
def test_wait_gives_up_on_what_will_not_finish(reporting, stuck, code):
    reporting(stuck)
    with pytest.raises(MemwellError) as raised:
        wait.settled_status(None)
    assert raised.value.code == code
