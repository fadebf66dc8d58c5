"""The worker that reads what has been written for entities. It follows `changes` by a cursor."""

import logging
import threading
import time
from collections.abc import Callable

from memwell_daemon.index import entities
from memwell_daemon.runtime.foreground import Foreground
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store import revisions
from memwell_daemon.store.database import SLICE_S, Database, Db
from memwell_daemon.text.entities import extraction
from memwell_daemon.text.entities.extraction import Mention

PER_SLICE = 100

log = logging.getLogger(__name__)


def backlog(db: Db) -> int:
    query = "SELECT count(*) FROM changes WHERE seq > (SELECT seq FROM entity_cursor)"
    return int(db.execute(query).get)


def start_over(db: Db) -> None:
    db.execute(
        "DELETE FROM entities; DELETE FROM mentions; "
        "DELETE FROM entity_cursor; INSERT INTO entity_cursor VALUES (0)"
    )


class EntityIndex(Worker):
    job = "Extracting entities"
    delay_s = 0.25  # so that a run of writes costs one more commit, not one each

    def __init__(self, database: Database, is_held: Callable[[], bool], calls: Foreground) -> None:
        super().__init__()
        self._calls = calls
        self._database = database
        self._is_held = is_held
        self._done_at: int | None = None  # the count of commits at which nothing was left
        self._working = threading.Lock()

    def catch_up(self, most: int = PER_SLICE) -> None:
        """Lets a reader see what was written a moment ago. A longer backlog is not waited for."""
        if (commits := self._database.commits) == self._done_at:
            return
        newest = "SELECT coalesce(max(seq), 0), (SELECT seq FROM entity_cursor) FROM changes"
        with self._database.reading() as db:
            goal, through = db.execute(newest).get
        if goal <= through:
            self._done_at = commits
        if not 0 < goal - through <= most or self._is_held():
            return
        try:
            while (reached := self._step()) and reached < goal:
                pass
        except Exception as error:  # a full disk must not stop a read
            log.warning("extracting entities failed", exc_info=error)

    def work(self) -> float | None:
        """Reads all that is new, a slice at a time between calls."""
        while not self.stopping.is_set():
            self._calls.wait()
            if self._is_held():
                return 0  # the end of an import is no commit
            if not self._step():
                break
        return None

    def _step(self) -> int | None:
        """Does one slice, and returns the change that it got to, if there was anything to do."""
        with self._working:
            with self._database.reading() as db:
                start = db.execute("SELECT seq FROM entity_cursor").get
                reached, found = _read_slice(db, start)

            def write(db: Db) -> None:
                db.execute("UPDATE entity_cursor SET seq = ? WHERE seq = ?", (reached, start))
                if db.changes():  # else a rebuild has begun since
                    for revision, mentions in found.items():
                        entities.store(db, revision, mentions)

            if reached == start:
                return None
            self._database.write(write).result()
            return reached


def _read_slice(db: Db, reached: int) -> tuple[int, dict[int, list[Mention]]]:
    following = "FROM changes WHERE seq > ? ORDER BY seq LIMIT ?"
    changed = db.execute(f"SELECT seq, subject {following}", (reached, PER_SLICE)).fetchall()
    found: dict[int, list[Mention]] = {}
    deadline = time.thread_time() + SLICE_S
    for seq, subject in changed:
        revision = revisions.current(db, str(subject))
        if revision and revision.seq not in found:
            found[revision.seq] = extraction.mentions_in(revision.fields)
        reached = int(seq)  # type: ignore[arg-type]
        if time.thread_time() > deadline:
            break
    return reached, found
