"""The life cycle of workers, the event that wakes them, and what a stop leaves behind."""

import queue
import threading
from contextlib import closing

import psutil
import pytest

from memwell import MemwellError
from memwell.paths import Home
from memwell_daemon.app import App
from memwell_daemon.core.settings import Models, Settings
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store.database import Database
from tests.support.sandbox import PATIENCE_S, eventually


class Scripted(Worker):
    """Each round waits to be told what to return or raise."""

    job, retry_s = "Testing", 0.001

    def __init__(self):
        super().__init__()
        self.rounds, self.script = 0, queue.SimpleQueue()

    def work(self):
        self.rounds += 1
        if isinstance(outcome := self.script.get(timeout=PATIENCE_S), Exception):
            raise outcome
        return outcome

    def stop(self):
        super().stop()
        self.script.put(None)


def test_notifications_during_a_round_lead_to_one_more():
    with Scripted() as worker:
        eventually(lambda: worker.rounds == 1)
        for _ in range(5):
            worker.notify()
        for _ in range(6):
            worker.script.put(None)
        eventually(lambda: not worker.is_busy)
    assert worker.rounds == 2


@pytest.mark.parametrize(("period_s", "due_s"), [(0.001, None), (None, 0.001), (3600, 0)])
def test_a_round_comes_when_it_is_due(period_s, due_s):
    worker = Scripted()
    worker.period_s = period_s
    worker.script.put(due_s)
    with worker:
        eventually(lambda: worker.rounds == 2)


def test_a_failure_is_shown_without_its_words_until_a_retry_succeeds(caplog):
    with Scripted() as worker:
        worker.script.put(ValueError("the launch code"))
        [warning] = eventually(worker.warnings)
        worker.script.put(None)
        eventually(lambda: not worker.warnings())
    assert warning.message.startswith("Testing failed (ValueError)")
    assert "launch" not in warning.message
    assert caplog.messages == ["Testing failed"]


@pytest.mark.parametrize("outcome", [3600, ValueError()])
def test_a_stop_ends_any_pause(outcome):
    worker = Scripted()
    worker.retry_s, worker.patience_s = 3600, PATIENCE_S
    worker.script.put(outcome)
    with worker:
        eventually(lambda: worker.warnings() or not worker.is_busy)
    assert "Scripted" not in [thread.name for thread in threading.enumerate()]


def test_only_a_commit_that_changes_something_is_announced(tmp_path):
    seen = []
    with closing(Database(tmp_path / "memory.db", 1)) as database:
        database.write(lambda db: db.execute("CREATE TABLE t (n)").get).result()
        database.write(lambda db: None).result()  # the first has been announced by now

        def look():
            with database.reading() as db:
                seen.append(db.execute("SELECT count(*) FROM t").get)

        database.after_commit(lambda: 1 / 0)
        database.after_commit(look)
        for sql in ("SELECT 1", "INSERT INTO t VALUES (1)", "DELETE FROM t WHERE n = 2"):
            database.write(lambda db, sql=sql: db.execute(sql).get).result()
    assert seen == [1]


def test_a_closed_database_refuses_a_write_that_it_could_never_answer(tmp_path):
    database = Database(tmp_path / "memory.db", 1)
    database.close()
    with pytest.raises(MemwellError, match="stopping"):
        database.write(lambda db: None)


def test_a_stop_leaves_no_thread_child_or_descriptor(tmp_path):
    def held():
        me = psutil.Process()
        return set(threading.enumerate()), set(me.children()), me.num_fds()

    def start_and_stop():
        settings = Settings(models=Models(embedding="off", reranker="off"))
        with closing(App(Home(tmp_path), settings)) as app:
            services = app.services
            app.start()
            services.searcher.rerank_threads.submit(int).result()
            worktree = services.code.worktrees.at(tmp_path)
            worktree.in_play()
            services.code.worktrees._outliner.outline("a.py", b"def f(): pass\n")
        return services  # so that collecting it hides nothing

    threads, children, descriptors = held()
    _kept = start_and_stop()
    after = held()
    assert after[0] <= threads
    assert after[1] <= children
    assert after[2] <= descriptors


def test_only_a_failure_whose_cause_was_mended_is_forgotten():
    with Scripted() as worker:
        worker.script.put(KeyError())
        eventually(worker.warnings)
        worker.forget_failure(OSError)
        assert [warning.code for warning in worker.warnings()] == ["worker_failed"]
        worker.forget_failure(KeyError)
        assert worker.warnings() == []
