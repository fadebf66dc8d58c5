"""A query's candidates from every lane, with their signals."""

import math
from bisect import bisect
from collections.abc import Iterable

import msgspec
import numpy as np

from memwell_daemon.core.records import CHUNK
from memwell_daemon.index.space import Space
from memwell_daemon.index.words import Words
from memwell_daemon.models.embedder import is_read
from memwell_daemon.search import candidates, keywords, present, query, scores, turns, when
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.meaning import Meaning
from memwell_daemon.search.query import Term
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.search.weights import Encoder
from memwell_daemon.search.when import When
from memwell_daemon.store import filters
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.languages import ENGLISH
from memwell_daemon.text.terms import WORD

PER_LANE = 24
PER_SIDE_LANE = 10  # phrases and dates
TURNS_WITH_CONTEXT = 20
PIECES_OF_A_NAME = 3
SAMPLE = 100  # of the scope, to count its look-alikes
ALIKE = 0.75  # of the way from the model's floor to a cosine of 1


class Shortlist:
    """Collects enough candidates for `count` results, and measures their signals."""

    def __init__(
        self,
        db: Db,
        dates: When,
        wanted: Filter,
        space: Space | None,
        words: Words,
        count: int,
    ) -> None:
        self._db = db
        self._wanted = wanted
        self._periods = dates.periods
        self._words = words
        self._lanes = Lanes(db, words, wanted)
        self._statistics = Statistics(db, words, self._lanes.mask)
        self.scope_size = self._lanes.size
        self.query = query.read(dates.rest, self._statistics)
        self.candidates: list[Candidate] = []
        self.usual: set[int] = set()  # those that a search for few results would also have
        self._meaning: Meaning | None = None
        if space and self.scope_size and self.query.text.strip():
            embedding = space.embed_query(self.query.text)
            self._meaning = (
                Meaning(space, self.query, embedding) if is_read(embedding.vector) else None
            )
        if self.scope_size:
            self._collect(count)

    @property
    def encoder(self) -> Encoder:
        if not self._meaning or all(candidate.matches is None for candidate in self.candidates):
            return "no model"
        if self._meaning.space.embedder.manifest.multilingual:
            return "multilingual"
        return "english" if self.query.language == ENGLISH else "foreign"

    def distinct_size(self) -> int:
        """Estimates how many memories are in scope, if look-alikes count as one.

        The more there are, the likelier that one matches a query by chance. A thousand notes that
        differ only in a number give chance no more room than one of them.
        """
        if not self._meaning:
            return self.scope_size
        space = self._meaning.space
        if not len(vectors := space.index.first_vectors(self._lanes.sample(SAMPLE))):
            return self.scope_size
        floor = space.embedder.vector_floor
        alike = vectors @ vectors.T >= floor + ALIKE * (1 - floor)
        repeats_an_earlier = np.tril(alike, -1).any(axis=1)
        return math.ceil(self.scope_size * (1 - float(repeats_an_earlier.mean())))

    def names(self) -> list[Term]:
        """Lists the query's terms that the model has to spell out, such as "aiohttp"."""
        if self.encoder != "english" or not self._meaning:
            return []
        ends = self._meaning.token_ends
        spelt = {
            word[0].lower()
            for word in WORD.finditer(self.query.text)
            if bisect(ends, word.end()) - bisect(ends, word.start()) >= PIECES_OF_A_NAME
        }
        return [term for term in self.query.terms if term.word in spelt]

    def _collect(self, count: int) -> None:
        lanes = self._best_of(self._lanes, max(PER_LANE, count), everything_up_to=2 * PER_LANE)
        seqs = [seq for lane in lanes for seq in lane]
        self.usual = {seq for lane in lanes for seq in lane[: 2 * PER_LANE // len(lanes)]}
        for phrase in self.query.phrases:
            seqs += self._lanes.by_phrase(phrase, self._statistics.languages, PER_SIDE_LANE)
        for period in self._periods:
            for dated in when.narrowed(self._wanted, period):
                seqs += self._best_dated(dated, max(PER_SIDE_LANE, count))
        self._add(seqs)
        if notes := self.without_chunks():
            lanes = self._best_of(Lanes(self._db, self._words, notes), PER_SIDE_LANE, PER_SIDE_LANE)
            self._add(seq for lane in lanes for seq in lane)
        self._add_former()
        if any(candidate.thread for candidate in self.candidates):
            best = sorted(self.candidates, key=scores.rough_score, reverse=True)
            around = (seq for c in best[:TURNS_WITH_CONTEXT] for seq in (c.before, c.after) if seq)
            self._add(filter(self._lanes.holds, around))
        turns.measure(self.candidates, self.query)

    def _add_former(self) -> None:
        """Leads from the replaced wordings that match to the memories that stand for them now."""
        if not (former := present.former(self._wanted)):
            return
        if (lanes := Lanes(self._db, self._words, former)).size == 0:
            return
        best = self._best_of(lanes, PER_SIDE_LANE, PER_SIDE_LANE)
        replaced = self._measured(seq for lane in best for seq in lane)
        heads = present.heads(self._db, (each.memory for each in replaced), self._wanted)
        self._add(heads.values())
        by_seq = {candidate.seq: candidate for candidate in self.candidates}
        for each in replaced:
            if head := by_seq.get(heads.get(each.memory, 0)):
                present.inherit(head, each)
                self.usual.update([head.seq] if head.former else ())

    def _add(self, seqs: Iterable[int]) -> None:
        known = {candidate.seq for candidate in self.candidates}
        new = self._measured(seq for seq in seqs if seq not in known)
        turns.link(self._db, new)
        self.candidates += new

    def _measured(self, seqs: Iterable[int]) -> list[Candidate]:
        new = candidates.load(self._db, seqs)
        keywords.measure(new, self.query, self._statistics.average_length)
        if self._meaning:
            self._meaning.measure(self._db, new)
        if self._periods:
            when.measure(self._db, new, self._periods)
        return new

    def _best_of(self, lanes: Lanes, count: int, everything_up_to: int) -> list[list[int]]:
        if lanes.size <= everything_up_to:
            return [lanes.every]
        by_keyword = lanes.by_keyword(self.query.terms, self._statistics.average_length, count)
        if not self._meaning:
            return [by_keyword, []]
        return [by_keyword, lanes.by_vector(self._meaning.space, self._meaning.vector, count)]

    def _best_dated(self, dated: Filter, count: int) -> list[int]:
        lanes = self._best_of(
            Lanes(self._db, self._words, dated), count, everything_up_to=2 * count
        )
        if len(best := [seq for lane in lanes for seq in lane]) < count:
            best += filters.listed(self._db, dated, "recent", count)
        return best

    def without_chunks(self) -> Filter | None:
        """Gives a filter that looks for notes alone, if chunks took some of the places."""
        if not any(candidate.kind == CHUNK for candidate in self.candidates):
            return None
        kinds = self._wanted.kinds or filters.kinds_in(self._db, self._wanted.projects)
        others = [kind for kind in kinds if kind != CHUNK]
        return msgspec.structs.replace(self._wanted, kinds=others) if others else None
