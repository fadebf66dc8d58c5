"""Compares each note with its neighbours: which are on its subject, and which it conflicts with.

`remember` has that done before it answers. The worker does it for all other notes, and again by
meaning for those that had only their words compared while the model was loading.
"""

import threading
from collections.abc import Callable
from functools import partial

import msgspec
import numpy as np

from memwell_daemon.core.records import Notice, Revision
from memwell_daemon.graph import conflicts
from memwell_daemon.graph.conflicts import Conflict
from memwell_daemon.index import essentials, subjects
from memwell_daemon.index.essentials import Essential
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.indexer import Indexer
from memwell_daemon.index.space import Space
from memwell_daemon.index.subjects import Pair
from memwell_daemon.index.words import Words
from memwell_daemon.memories import checks
from memwell_daemon.models.embedder import is_read
from memwell_daemon.runtime.foreground import Foreground
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.search import neighbours
from memwell_daemon.search.neighbours import Neighbour
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text import likeness
from memwell_daemon.text.languages import ENGLISH
from memwell_daemon.text.times import now_ms

MAX_CLIENTS = 1000
PER_ROUND = 25
MOST_COMPARED = 4  # for conflicts


class Look(msgspec.Struct):
    """What the comparison of one note has found."""

    seq: int
    memory: str = ""  # none if it is gone, or has no subject
    pairs: list[Pair] = []
    conflicts: list[Conflict] = []
    similar: list[Revision] = []  # the earlier notes to show its writer
    essential: Essential | None = None


def advice(new: str, older: str = "ITS_ID") -> str:
    """Words the one call that settles what a new note does to an earlier one."""
    return f'link(source="{new}", relation="supersedes", target="{older}")'


class SecondLook(Worker):
    job, delay_s = "Comparing notes", 0.25

    def __init__(
        self,
        database: Database,
        generations: Generations,
        indexer: Indexer,
        words: Words,
        calls: Foreground,
    ) -> None:
        super().__init__()
        self._database = database
        self._generations = generations
        self._indexer = indexer
        self._words = words
        self._calls = calls
        self._working = threading.Lock()
        self._promised: set[int] = set()  # the revisions that `look_now` is about to take
        self._done_at: int | None = None  # the count of commits at which nothing was due
        self._untold: dict[str, list[Notice]] = {}

    def promise(self, seq: int) -> None:
        """Keeps the worker from a revision, whose writer will call `look_now`."""
        if len(self._promised) >= MAX_CLIENTS:  # some of which have left without calling
            self._promised.clear()
        self._promised.add(seq)

    def look_now(self, memory: str, client: str | None) -> tuple[list[Revision], list[Notice]]:
        """Gives a note's similar earlier notes and its new conflicts. It waits for no loading."""
        with self._database.reading() as db:
            note = revisions.current(db, memory)
        if not note:
            return [], []
        try:
            space, is_final = self._generations.serving, self._generations.state != "loading"
            passages = self._indexer.embed_now(space, note) if space else None
            with self._database.reading() as db:
                look = self._look(db, note, space, passages[0].vector if passages else None)
            save = partial(self._save, look, client, is_final or bool(passages))
            if space and passages:
                return look.similar, self._indexer.store_with(space, note.seq, passages, save)
            return look.similar, self._database.write(save).result()
        finally:
            self._promised.discard(note.seq)

    def catch_up(self) -> None:
        """Lets a reader see the subjects of the latest notes, unless the backlog is long."""
        if (commits := self._database.commits) == self._done_at or self._indexer.is_held():
            return
        with self._database.reading() as db:
            backlog = db.execute("SELECT 1 FROM second_looks LIMIT ?", (2 * PER_ROUND + 1,))
            count = len(backlog.fetchall())
        if not count:
            self._done_at = commits
        elif count <= 2 * PER_ROUND and self._database.is_in_place():
            try:
                self._step(count)
            except Exception:  # a full disk must not stop a read; the worker reports it
                self.notify()

    def backlog(self, db: Db) -> int:
        """Counts the notes that have yet to be looked at; at least one, if all are about to be."""
        return subjects.backlog(db) or int(self._is_new_model(db, self._generations.serving))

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
        while not self.stopping.is_set() and not self._indexer.is_held() and self._step(PER_ROUND):
            self._calls.wait()
        # Neither a model's loading nor the end of an import is a commit.
        return 1 if self._is_waiting or self._indexer.is_held() else None

    @property
    def _is_waiting(self) -> bool:
        return not self._generations.serving and self._generations.state == "loading"

    def _is_new_model(self, db: Db, space: Space | None) -> bool:
        """What vectors have found stays while the model is away."""
        found_by = subjects.found_by(db)
        return found_by is None or (space is not None and found_by != space.generation)

    def _step(self, count: int) -> bool:
        """Looks at the newest notes that are due. Returns False if there was none."""
        if self._is_waiting:
            return False
        space = self._generations.serving
        generation = space.generation if space else subjects.WORDS
        due = """SELECT revision, client, (SELECT vector FROM passages
                WHERE revision = s.revision AND generation = ?1 ORDER BY seq LIMIT 1)
            FROM second_looks s WHERE NOT EXISTS (
                SELECT 1 FROM pending
                WHERE generation = ?1 AND revision = s.revision AND NOT failures
            ) ORDER BY revision DESC LIMIT ?2"""
        with self._working:
            with self._database.reading() as db:
                is_new_model = self._is_new_model(db, space)
                rows = list(db.execute(due, (generation, count + len(self._promised))))
                self._database.await_followers()
                looks = [
                    (self._look_at(db, seq, space, vector), client)
                    for seq, client, vector in rows
                    if seq not in self._promised
                ]
            if looks or is_new_model:
                requeued = generation if is_new_model else None
                self._database.write(partial(self._save_all, looks, requeued)).result()
        return bool(looks or is_new_model)

    def _look_at(self, db: Db, seq: int, space: Space | None, vector: bytes | None) -> Look:
        for note in revisions.select(db, "r.seq = ? AND r.replaced_at IS NULL", seq):
            return self._look(db, note, space, vector)
        return Look(seq)

    def _look(self, db: Db, note: Revision, space: Space | None, vector: bytes | None) -> Look:
        if not subjects.has_subject(note.fields):
            return Look(note.seq)
        query = "SELECT language, form FROM revisions WHERE seq = ?"
        language, form = db.execute(query, (note.seq,)).get or (None, "code")
        by = None
        if space and vector and (language == ENGLISH or space.embedder.manifest.multilingual):
            by = (space, own) if is_read(own := np.frombuffer(vector, np.int8)) else None
        essential = essentials.judge(note, by)
        if form == "code":
            return Look(note.seq, note.memory, essential=essential)
        near = neighbours.of(db, note, by, self._words)
        pairs = neighbours.pairs(note, near, by)
        notes = [other for other in near if other.revision.fields.kind != "turn"]
        found = _conflicts(note, notes) if by and note.state == "active" else []
        earlier = {other.revision.memory: other.revision for other in notes}
        plausible = (pair.older for pair in pairs if pair.chance >= subjects.PLAUSIBLE)
        similar = [earlier[id] for id in plausible if id in earlier]
        return Look(note.seq, note.memory, pairs, found, similar, essential)

    def _save_all(self, looks: list[tuple[Look, str | None]], requeued: int | None, db: Db) -> None:
        for look, client in looks:
            known = subjects.earlier(db, look.memory) if client else set()
            notices = self._save(look, client, True, db)
            if client and (new := [r.memory for r in look.similar if r.memory not in known]):
                notices.append(_similar_notice(look.memory, new))
            if client and notices:
                if len(self._untold) >= MAX_CLIENTS:  # most of which never came back
                    self._untold.clear()
                untold = [*self._untold.get(client, ()), *notices]
                self._untold[client] = untold[-checks.MAX_WARNINGS :]
        if requeued is not None:
            subjects.queue_all(db, requeued)

    def _save(self, look: Look, client: str | None, is_final: bool, db: Db) -> list[Notice]:
        """Returns the warnings of the conflicts that are new."""
        if is_final:
            db.execute("DELETE FROM second_looks WHERE revision = ?", (look.seq,))
        else:
            db.execute("UPDATE second_looks SET client = ? WHERE revision = ?", (client, look.seq))
        if not look.memory or not revisions.select(
            db, "r.seq = ? AND r.replaced_at IS NULL", look.seq
        ):
            return []
        subjects.save(db, look.memory, look.pairs)
        essentials.save(db, look.seq, look.essential)
        existing = [
            c
            for c in look.conflicts
            if revisions.current(db, c.newer) and revisions.current(db, c.older)
        ]
        return [conflicts.notice(conflict) for conflict in existing if conflicts.log(db, conflict)]


def _conflicts(note: Revision, near: list[Neighbour]) -> list[Conflict]:
    return [
        Conflict(*checks.by_age(note, other), kind, "meaning", now_ms())
        for other, nearness, _ in (near[:MOST_COMPARED] if checks.is_statement(note) else ())
        if checks.may_conflict(note, other)
        and (kind := likeness.compare(note.fields.content, other.fields.content, nearness))
    ]


def _similar_notice(new: str, earlier: list[str]) -> Notice:
    message = (
        f"{new} is on the subject of the earlier {', '.join(earlier)}. `get` them, and for one "
        f"that it makes untrue or completes, call {advice(new)}."
    )
    return Notice("similar", message, [new, *earlier])
