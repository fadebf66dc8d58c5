"""What a search by words needs of a store: its columns and postings, kept warm."""

from collections import deque

from memwell_daemon.index.columns import Columns
from memwell_daemon.index.postings import Postings
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store.database import Database, Db


class Words:
    def __init__(self, columns: Columns, postings: Postings) -> None:
        self.columns = columns
        self.postings = postings

    @classmethod
    def following(cls, database: Database) -> "Words":
        changes = database.follow(Columns.table), database.follow(Postings.table, updates=False)
        return cls(Columns(*changes[0]), Postings(*changes[1]))

    @classmethod
    def of(cls, db: Db) -> "Words":
        """Reads a store that no longer changes."""
        return cls(Columns(db, deque()), Postings(db, deque()))

    def catch_up(self) -> None:
        self.columns.catch_up()
        self.postings.catch_up()


class Warming(Worker):
    """Loads the arrays at the start, and keeps a search from finding much to take in."""

    job, period_s = "Keeping the index warm", None

    def __init__(self, words: Words) -> None:
        super().__init__()
        self._words = words

    def work(self) -> None:
        self._words.catch_up()
        self.stopping.wait(1)
