"""Once a new memory has been embedded, finds the conflicts that its words did not give away."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from memwell.errors import MemwellError
from memwell_daemon.core import likeness
from memwell_daemon.core.records import Notice, Revision
from memwell_daemon.core.times import now_ms
from memwell_daemon.inference.embedder import cosines
from memwell_daemon.memories import checking, conflicts
from memwell_daemon.memories.conflicts import Conflict, Kind
from memwell_daemon.search.generations import Generations
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.space import Space
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.store.vector_index import Vector

MAX_WAITING = 1000
PER_TICK = 25
NEIGHBOURS = 4
ALIKE = 0.78  # between unrelated texts, at 0, and the same text, at 1

_NUMBER = re.compile(r"\d+(?:\.\d+)*")


class SecondLook:
    def __init__(self, database: Database, generations: Generations) -> None:
        self._database = database
        self._generations = generations
        self._waiting: deque[tuple[int, str | None]] = deque(maxlen=MAX_WAITING)
        self._untold: dict[str, list[Notice]] = {}

    def add(self, revision: Revision, client: str | None) -> None:
        self._waiting.append((revision.seq, client))

    def take_notices(
        self, client: str | None, fitting: Callable[[list[Notice]], int]
    ) -> list[Notice]:
        """What has been found about this client's writes, as far as its reply has room."""
        untold = self._untold.pop(client or "", [])
        if client and (later := untold[(count := fitting(untold)) :]):
            self._untold[client] = later
            return untold[:count]
        return untold

    def tidy(self) -> None:
        if self._waiting and (space := self._generations.serving):
            with suppress(MemwellError):  # a full queue has better things to do
                for found, client in self._database.read(partial(self._look, space)).result():
                    self._database.write(partial(self._log, found, client))

    def _look(self, space: Space, db: Db) -> list[tuple[Conflict, str | None]]:
        found = []
        for _ in range(min(len(self._waiting), PER_TICK)):
            seq, client = self._waiting.popleft()
            for revision in revisions.select(db, "r.seq = ? AND r.replaced_at IS NULL", seq):
                if (vector := _vector(db, space, seq)) is None:
                    self._waiting.append((seq, client))
                else:
                    found += [(c, client) for c in _conflicts(db, space, revision, vector)]
        return found

    def _log(self, conflict: Conflict, client: str | None, db: Db) -> None:
        both_exist = all(revisions.current(db, id) for id in (conflict.newer, conflict.older))
        if both_exist and conflicts.log(db, conflict) and client:
            if len(self._untold) >= MAX_WAITING:  # of clients that never came back
                self._untold.clear()
            notices = [*self._untold.get(client, ()), conflicts.notice(conflict)]
            self._untold[client] = notices[-checking.MAX_WARNINGS :]


def _conflicts(db: Db, space: Space, revision: Revision, vector: Vector) -> Iterator[Conflict]:
    wanted = checking.neighbourhood(revision)
    if not filters.passing(db, wanted, [revision.seq]):
        return
    floor = space.embedder.vector_floor
    for other in revisions.by_seq(db, Lanes(db, wanted).by_vector(space, vector, NEIGHBOURS + 1)):
        theirs = _vector(db, space, other.seq)
        if theirs is not None and checking.may_conflict(revision, other):
            nearness = (float(cosines(vector, theirs[None])[0]) - floor) / (1 - floor)
            if kind := judge(revision.fields.content, other.fields.content, nearness):
                yield Conflict(*checking.by_age(revision, other), kind, "meaning", now_ms())


def judge(new: str, old: str, nearness: float) -> Kind | None:
    """Vectors see that two texts are alike, but not a changed number, name or negation."""
    if kind := likeness.compare(new, old):
        return kind
    if nearness < ALIKE or set(_NUMBER.findall(new)) != set(_NUMBER.findall(old)):
        return None
    return likeness.compare_paraphrases(new, old)


def _vector(db: Db, space: Space, seq: int) -> Vector | None:
    query = "SELECT vector FROM passages WHERE revision = ? AND generation = ? ORDER BY seq LIMIT 1"
    blob = db.execute(query, (seq, space.generation)).get
    return None if blob is None else np.frombuffer(blob, np.int8)
