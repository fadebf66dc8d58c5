"""The embedding workers stop, whenever they are told to."""

import threading
from types import SimpleNamespace

from memwell_daemon.index.indexer import Indexer
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.store.database import Database
from tests.support.sandbox import PATIENCE_S


def test_a_worker_that_is_waiting_for_writes_does_not_miss_the_stop(tmp_path):
    is_waiting = threading.Event()

    def until_stopped():
        is_waiting.set()
        indexer.stopping.wait(PATIENCE_S)

    database, writes = Database(tmp_path / "memory.db", 1), SimpleNamespace(wait=until_stopped)
    indexer = Indexer(database, SimpleNamespace(spaces=[]), ModelPool(1), writes)
    indexer.start()
    assert is_waiting.wait(PATIENCE_S)

    closing = threading.Thread(target=indexer.close, daemon=True)
    closing.start()
    closing.join(10)

    assert not closing.is_alive()
    database.close()
