"""A project too large to scan, which is searched through the approximate index."""

import os
from contextlib import closing
from unittest import mock

import pytest

from memwell_daemon.index import vector_index
from memwell_daemon.search import lanes
from tests.support.results import ids
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with (
        mock.patch.object(lanes, "NARROW", 300),
        mock.patch.object(vector_index, "EXACT_UP_TO", 300),
        closing(Sandbox(folder, models_embedding="default")) as box,
    ):
        box.import_rows(({"content": f"cat number {n}"} for n in range(500)), "large")
        yield box


def test_a_small_project_is_not_drowned_by_a_large_one(large):
    small = large.client("small")
    kittens = {small.remember(f"a kitten called {name}")["id"] for name in "ABCDE"}
    tagged = small.remember("an old steam train", project="large", tags=["wild"])["id"]
    large.wait()
    assert set(ids(small.search("cat", include_weak=True))) == kittens
    assert ids(small.search("cat", project="large", tags=["wild"], include_weak=True)) == [tagged]
    assert ids(small.search("antique locomotive", project="large"))[0] == tagged


def test_the_index_file_is_only_a_cache(large):
    client = large.client("large")
    bees = client.remember("Bees make honey")["id"]
    large.wait()
    large.stop()
    [path] = large.home.indexes.iterdir()
    early = path.read_bytes()
    large.start()
    violins = client.remember("Violins have four strings")["id"]
    large.wait()
    for damaged in (early, early[: len(early) // 2], bytes(len(early)), None):
        large.stop()
        path.unlink()
        if damaged:
            path.write_bytes(damaged)
            os.utime(path, (0, 0))
        large.wait()
        assert ids(client.search("hive insects", include_weak=True))[0] == bees
        assert ids(client.search("musical instrument", include_weak=True))[0] == violins
