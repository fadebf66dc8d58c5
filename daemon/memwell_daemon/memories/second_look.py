"""Once a new memory has been embedded, finds the conflicts that its words did not give away."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from memwell_daemon.core.records import Notice, Revision
from memwell_daemon.graph import conflicts
from memwell_daemon.graph.conflicts import Conflict
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.space import Space
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.memories import checks
from memwell_daemon.models.embedder import above, cosines
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text import likeness
from memwell_daemon.text.times import now_ms

MAX_CLIENTS = 1000
PER_ROUND = 25
NEIGHBOURS = 4
ALIKE = 0.78  # between unrelated texts, at 0, and the same text, at 1

_NUMBER = re.compile(r"\d+(?:\.\d+)*")


class _Look(NamedTuple):
    revision: int
    client: str | None
    found: list[Conflict]


def queue(db: Db, revision: Revision, client: str | None) -> None:
    """Asks for a second look at a revision, once it has been embedded."""
    db.execute("INSERT OR FAIL INTO second_looks VALUES (?, ?)", (revision.seq, client))


class SecondLook(Worker):
    job, delay_s = "Looking for conflicts", TICK_S

    def __init__(self, database: Database, generations: Generations) -> None:
        super().__init__()
        self._database = database
        self._generations = generations
        self._untold: dict[str, list[Notice]] = {}

    def take_notices(
        self, client: str | None, fitting: Callable[[list[Notice]], int]
    ) -> list[Notice]:
        """Takes what has been found about this client's writes, as far as its reply has room."""
        untold = self._untold.pop(client or "", [])
        if client and (later := untold[(count := fitting(untold)) :]):
            self._untold[client] = later
            return untold[:count]
        return untold

    def work(self) -> float | None:
        """Looks at some embedded memories. Its own commit brings the round for the next ones."""
        if not (space := self._generations.serving):
            return 0 if self._generations.wanted else None  # a model's loading is no commit
        if looks := self._database.read(partial(_look, space)).result():
            self._database.write(partial(self._log, looks)).result()
        return None

    def _log(self, looks: list[_Look], db: Db) -> None:
        for seq, client, found in looks:
            db.execute("DELETE FROM second_looks WHERE revision = ?", (seq,))
            for conflict in found:
                pair = conflict.newer, conflict.older
                both_exist = all(revisions.current(db, id) for id in pair)
                if both_exist and conflicts.log(db, conflict) and client:
                    self._tell(client, conflicts.notice(conflict))

    def _tell(self, client: str, notice: Notice) -> None:
        if len(self._untold) >= MAX_CLIENTS:  # most of which never came back
            self._untold.clear()
        self._untold[client] = [*self._untold.get(client, ()), notice][-checks.MAX_WARNINGS :]


def _look(space: Space, db: Db) -> list[_Look]:
    """At the newest that have been embedded."""
    query = """SELECT revision, client FROM second_looks s WHERE NOT EXISTS (
        SELECT 1 FROM pending WHERE generation = ? AND revision = s.revision
    ) ORDER BY revision DESC LIMIT ?"""
    due: list[tuple[int, str | None]] = list(db.execute(query, (space.generation, PER_ROUND)))
    return [_Look(seq, client, list(_conflicts(db, space, seq))) for seq, client in reversed(due)]


def _conflicts(db: Db, space: Space, seq: int) -> Iterator[Conflict]:
    if (vector := _vector(db, space, seq)) is None:  # it has been erased
        return
    [revision] = revisions.by_seq(db, [seq])
    wanted = checks.neighbourhood(revision)
    if not filters.passing(db, wanted, [seq]):
        return
    for other in revisions.by_seq(db, Lanes(db, wanted).by_vector(space, vector, NEIGHBOURS + 1)):
        theirs = _vector(db, space, other.seq)
        if theirs is not None and checks.may_conflict(revision, other):
            [nearness] = above(cosines(vector, theirs[None]), space.embedder.vector_floor)
            if kind := judge(revision.fields.content, other.fields.content, nearness):
                yield Conflict(*checks.by_age(revision, other), kind, "meaning", now_ms())


def judge(new: str, old: str, nearness: float) -> likeness.Relation | None:
    """Relates two texts. Vectors alone would miss a changed number, name or negation."""
    if kind := likeness.compare(new, old):
        return kind
    if nearness < ALIKE or set(_NUMBER.findall(new)) != set(_NUMBER.findall(old)):
        return None
    return likeness.compare_paraphrases(new, old)


def _vector(db: Db, space: Space, seq: int) -> Vector | None:
    query = "SELECT vector FROM passages WHERE revision = ? AND generation = ? ORDER BY seq LIMIT 1"
    blob = db.execute(query, (seq, space.generation)).get
    return None if blob is None else np.frombuffer(blob, np.int8)
