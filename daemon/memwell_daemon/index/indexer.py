"""The workers that embed what has been written."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from memwell_daemon.core.records import Fields, Revision, digest
from memwell_daemon.index import vectors
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.space import Space
from memwell_daemon.index.vectors import Passage
from memwell_daemon.models.pool import Lane, ModelPool
from memwell_daemon.runtime.foreground import Foreground
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text.content import text_of
from memwell_daemon.text.terms import split_humps
from memwell_daemon.text.times import now_ms

T = TypeVar("T")

CLAIM = 8  # revisions that a worker takes, and commits, together
FRESH = 48  # a search waits for a backlog no longer than this
MAX_LEAD = 100

log = logging.getLogger(__name__)


class Stopped(Exception):
    """Ends the embedding of a long memory when the daemon stops."""


class Indexer(Worker):
    job, is_low_priority = "Storing embeddings", True

    def __init__(
        self, database: Database, generations: Generations, pool: ModelPool, writes: Foreground
    ) -> None:
        super().__init__(threads=pool.workers)
        self._writes = writes
        self._database = database
        self._generations = generations
        self._pool = pool
        self._claiming = threading.Lock()
        self._progress = threading.Condition()
        self._claimed: set[tuple[int, int]] = set()
        self._done_at: tuple[int, int] | None = None  # a generation, and the count of commits
        self._holds = 0
        generations.on_ready = self.notify

    def is_held(self) -> bool:
        return self._holds > 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Leaves the processor to an import, which makes its rows safe and findable first."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            self.notify()

    def await_fresh(self, space: Space, patience_s: float) -> None:
        """Lets a search find by meaning what was written a moment ago."""

        def due() -> list[int]:
            with self._database.reading() as db:
                found = vectors.due(db, space.generation, FRESH + 1)
            if self._claimed:
                self._database.await_followers()
            return found

        now = space.generation, self._database.commits
        if not (fresh := [] if now == self._done_at else due()):
            self._done_at = now
        elif len(fresh) <= FRESH and not self._holds:
            self._writes.let_through()
            with self._progress:
                self._progress.wait_for(lambda: not set(fresh) & set(due()), patience_s)

    def embed_now(self, space: Space, revision: Revision) -> list[Passage] | None:
        """Embeds a revision for a caller that waits. Gives None if that cannot be done."""
        return self._passages_or_none(space, revision, "query")

    def store_with(
        self, space: Space, seq: int, passages: list[Passage], also: Callable[[Db], T]
    ) -> T:
        """Stores what `embed_now` gave, in one commit with another write."""
        answer = self._store(space, {seq: passages}, also)
        with self._progress:
            self._progress.notify_all()
        return answer

    def work(self) -> float | None:
        """Embeds one claim, and is due again at once if there was one."""
        self._writes.wait()
        if self._holds:
            return None
        return 0 if any(map(self._embed_some, self._generations.spaces)) else self._until_retry()

    def _embed_some(self, space: Space) -> bool:
        claim = self._claim(space)
        if not claim:
            return False
        try:
            with self._database.reading() as db:
                batch = revisions.by_seq(db, claim)
            self._store(
                space, {r.seq: self._passages_or_none(space, r) for r in batch}, lambda db: None
            )
        finally:
            with self._claiming:
                self._claimed -= {(space.generation, seq) for seq in claim}
        with self._progress:
            self._progress.notify_all()
        self._generations.notify()
        return True

    def _claim(self, space: Space) -> list[int]:
        with self._claiming, self._database.reading() as db:
            due = vectors.due(db, space.generation, CLAIM + len(self._claimed))
            claim = [seq for seq in due if (space.generation, seq) not in self._claimed][:CLAIM]
            self._claimed |= {(space.generation, seq) for seq in claim}
        return claim

    def _passages_or_none(
        self, space: Space, revision: Revision, lane: Lane = "bulk"
    ) -> list[Passage] | None:
        try:
            return self._passages(space, revision.fields, lane)
        except Stopped:
            raise
        except Exception as error:
            log.warning("embedding %s failed, and will be retried", revision.memory, exc_info=error)
            return None

    def _passages(self, space: Space, fields: Fields, lane: Lane) -> list[Passage]:
        text, embedder = text_of(fields.content), space.embedder
        spans = embedder.split(text)
        texts = [passage_text(fields, text[start:stop]) for start, stop in spans]
        digests = [digest(passage.encode()) for passage in texts]
        with self._database.reading() as db:
            known = {d: vectors.already_embedded(db, space.generation, d) for d in digests}
        embedded = {d: found for d, found in known.items() if found}
        new = list({d: t for d, t in zip(digests, texts, strict=True) if d not in embedded}.items())
        for start in range(0, len(new), embedder.batch_size):
            if self.stopping.is_set():
                raise Stopped
            some = dict(new[start : start + embedder.batch_size])
            with self._pool.turn(lane):
                embeddings = embedder.embed_passages(list(some.values()))
            for key, embedding in zip(some, embeddings, strict=True):
                embedded[key] = embedding.vector.tobytes(), embedding.signs.tobytes()
        return [Passage(*span, d, *embedded[d]) for span, d in zip(spans, digests, strict=True)]

    def _store(
        self, space: Space, batch: dict[int, list[Passage] | None], also: Callable[[Db], T]
    ) -> T:
        def write(db: Db) -> T:
            for revision, passages in batch.items():
                if passages is None:
                    vectors.postpone(db, space.generation, revision)
                else:
                    vectors.store(db, space.generation, revision, passages)
            return also(db)

        return self._database.write(write).result()

    def _until_retry(self) -> float | None:
        with self._database.reading() as db:
            times = [vectors.next_retry_at(db, s.generation) for s in self._generations.spaces]
        soonest = min((time for time in times if time is not None), default=None)
        return None if soonest is None else max((soonest - now_ms()) / 1000, 0.1)


def passage_text(fields: Fields, passage: str) -> str:
    """Returns what a model is shown: the passage, under its title or its speaker's name."""
    lead = (fields.title or fields.named_speaker or "")[:MAX_LEAD]
    return split_humps(f"{lead}: {passage}" if lead else passage)
