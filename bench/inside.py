"""The daemon's own search code, run in this process on a home whose daemon has stopped.

It gives what no tool does: one lane by itself, and the signals of every candidate.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from bench.datasets import Question
from memwell.paths import Home
from memwell_daemon.core.access import OWNER
from memwell_daemon.index import vectors
from memwell_daemon.index.space import Space
from memwell_daemon.index.words import Words
from memwell_daemon.models import loader
from memwell_daemon.models.embedder import Embedder
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.projects.permits import Permits
from memwell_daemon.search import query, when
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.shortlist import Shortlist
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.times import now_ms, parse_ms, parse_time


class Inside:
    def __init__(self, db: Db, words: Words, space: Space) -> None:
        self.db = db
        self.words = words
        self.space = space

    def scope(self, asked: Question) -> Filter:
        project = Permits(self.db, OWNER).require(asked.project, "read")
        return Filter(projects=[project.seq], now=parse_ms("now", asked.now) or now_ms())

    def by_bm25(self, asked: Question, count: int) -> list[int]:
        statistics = Statistics(self.db, self.words)
        terms = query.read(asked.text, statistics).terms
        return self._lanes(asked).by_keyword(terms, statistics.average_length, count)

    def by_vector(self, asked: Question, count: int) -> list[int]:
        vector = self.space.embed_query(asked.text).vector
        return self._lanes(asked).by_vector(self.space, vector, count)

    def shortlist(self, asked: Question, count: int, *, by_meaning: bool = True) -> Shortlist:
        now = parse_time("now", asked.now) if asked.now else datetime.now()
        dates, space = when.read(asked.text, None, now), self.space if by_meaning else None
        return Shortlist(self.db, dates, self.scope(asked), space, self.words, count)

    def labels(self, seqs: list[int]) -> list[str]:
        return [found.fields.metadata["label"] for found in revisions.by_seq(self.db, seqs)]

    def _lanes(self, asked: Question) -> Lanes:
        return Lanes(self.db, self.words, self.scope(asked))


def embedder(name: str = "default") -> Embedder:
    return Embedder.load(name, loader.fetch("embedding", name, may_download=False), "cpu")


@contextmanager
def opened(home: Home) -> Iterator[Inside]:
    database = Database(home.database, readers=1)
    try:
        with database.reading() as db:
            [generation] = vectors.generations(db)
        space = Space(generation, embedder(generation.model), ModelPool(1), database)
        with database.reading() as db:
            yield Inside(db, Words.following(database), space)
    finally:
        database.close()
