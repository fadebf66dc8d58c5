"""Collects a query's candidates from every lane, and measures their signals."""

from collections.abc import Iterable

from memwell_daemon.index.space import Space
from memwell_daemon.search import candidates, chunks, fusion, keywords, question, turns, when
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.meaning import Meaning
from memwell_daemon.search.statistics import PostingsCache, Statistics
from memwell_daemon.search.weights import Reader
from memwell_daemon.search.when import When
from memwell_daemon.store import filters
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.languages import ENGLISH

PER_LANE = 24
PER_SIDE_LANE = 10  # phrases and dates
TURNS_WITH_CONTEXT = 20


class Gathering:
    def __init__(
        self,
        db: Db,
        asked: When,
        wanted: Filter,
        space: Space | None,
        postings_cache: PostingsCache,
    ) -> None:
        text = question.for_models(asked.rest)
        self._embedding = space.start_embedding(text) if space and text.strip() else None
        self._space = space
        self._meaning: Meaning | None = None
        self._db = db
        self._wanted = wanted
        self._periods = asked.periods
        self._lanes = Lanes(db, wanted)
        self._statistics = Statistics(db, self._lanes.narrow, postings_cache)
        self.scope_size = (
            self._statistics.size if self._lanes.narrow is None else len(self._lanes.narrow)
        )
        self.question = question.read(asked.rest, self._statistics)
        self.candidates: list[Candidate] = []
        self.usual: set[int] = set()  # those that a search for few results would also have

    @property
    def meaning(self) -> Meaning | None:
        """Its first use waits for the model."""
        if not self._meaning and self._space and self._embedding and self.scope_size:
            self._meaning = Meaning(self._space, self.question, self._embedding.result())
        return self._meaning

    @property
    def reader(self) -> Reader:
        if not self.meaning or all(candidate.matches is None for candidate in self.candidates):
            return "no model"
        if self.meaning.space.embedder.manifest.multilingual:
            return "multilingual"
        return "english" if self.question.language == ENGLISH else "foreign"

    def ranked(self) -> list[Candidate]:
        return fusion.rank(self.candidates, self.usual, self.reader, self._wanted.now)

    def collect(self, count: int) -> None:
        if not self.scope_size:
            return
        lanes = self._best_of(self._lanes, max(PER_LANE, count), everything_up_to=2 * PER_LANE)
        seqs = [seq for lane in lanes for seq in lane]
        self.usual = {seq for lane in lanes for seq in lane[: 2 * PER_LANE // len(lanes)]}
        for phrase in self.question.phrases:
            seqs += self._lanes.by_phrase(phrase, self._statistics.languages, PER_SIDE_LANE)
        for period in self._periods:
            for dated in when.narrowed(self._wanted, period):
                seqs += self._best_dated(dated, max(PER_SIDE_LANE, count))
        self.add(seqs)
        if notes := chunks.without(self._db, self._wanted, self.candidates):
            lanes = self._best_of(Lanes(self._db, notes), PER_SIDE_LANE, PER_SIDE_LANE)
            self.add(seq for lane in lanes for seq in lane)
        if any(candidate.thread for candidate in self.candidates):
            best = sorted(self.candidates, key=fusion.first_glance, reverse=True)
            around = [seq for c in best[:TURNS_WITH_CONTEXT] for seq in (c.before, c.after) if seq]
            self.add(filters.passing(self._db, self._wanted, around))
        turns.measure(self.candidates, self.question)

    def add(self, seqs: Iterable[int]) -> None:
        known = {candidate.seq for candidate in self.candidates}
        new = candidates.load(self._db, (seq for seq in seqs if seq not in known))
        keywords.measure(new, self.question, self._statistics.average_length)
        if self.meaning:
            self.meaning.measure(self._db, new)
        if self._periods:
            when.measure(self._db, new, self._periods)
        turns.link(self._db, new)
        self.candidates += new

    def _best_of(self, lanes: Lanes, count: int, everything_up_to: int) -> list[list[int]]:
        if lanes.narrow is not None and len(lanes.narrow) <= everything_up_to:
            return [lanes.narrow]
        by_keyword = lanes.by_keyword(self.question, self._statistics.size, count)
        if not self.meaning:
            return [by_keyword, []]
        return [by_keyword, lanes.by_vector(self.meaning.space, self.meaning.vector, count)]

    def _best_dated(self, dated: Filter, count: int) -> list[int]:
        lanes = self._best_of(Lanes(self._db, dated), count, everything_up_to=2 * count)
        if len(best := [seq for lane in lanes for seq in lane]) < count:
            best += filters.listed(self._db, dated, "recent", count)
        return best
