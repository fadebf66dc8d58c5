"""A small scope beside a large one, and vectors that outlast the daemon."""

from contextlib import closing

import pytest

from tests.support.results import ids
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with closing(Sandbox(folder, models_embedding="default")) as box:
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


def test_vectors_are_read_from_the_database_and_an_earlier_release_s_copies_go(large):
    client = large.client("large")
    bees = client.remember("Bees make honey")["id"]
    large.wait()
    large.stop()
    large.home.indexes.mkdir()
    (large.home.indexes / "1.usearch").write_bytes(b"vectors that could not be erased")
    large.start()
    large.wait()
    assert ids(client.search("hive insects", include_weak=True))[0] == bees
    assert not large.home.indexes.exists()
