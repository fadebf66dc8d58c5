"""Scores each note as something that a newcomer needs, so that the brief only looks up the best."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from memwell_daemon.core.records import TO_BE_DONE, Revision
from memwell_daemon.index.space import Space
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.models.embedder import Embedder, above, cosines
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import essentials
from memwell_daemon.text.essentials import PROTOTYPES, TOPICS, Topic

MEANING = 9.6  # the weight of `leaning`, fitted together with the signs
IMPORTANCE, FROM_USER = 0.75, 0.75  # for each step above the default; for the user's own word
PASSING = -1.5  # for a bug or a todo; older stores guessed those kinds freely
LEAST_KEPT = 0.5

_prototypes: WeakKeyDictionary[Space | Embedder, dict[Topic | None, Vector]] = WeakKeyDictionary()


class Essential(NamedTuple):
    topic: Topic
    score: float


def judge(note: Revision, by: tuple[Space, Vector] | None) -> Essential | None:
    """Gives a note's likeliest topic, by its wording and, if it has one, by its vector."""
    fields = note.fields
    if fields.kind == "turn" or fields.private_to:
        return None
    scores = essentials.weigh(": ".join(filter(None, (fields.title, fields.content))))
    if fields.kind == "preference" and fields.origin == "user" and scores["purpose"] <= 0:
        del scores["purpose"]  # "we use pnpm here" only sounds like a team that presents itself
    if by:
        space, vector = by
        leans = leaning(space, space.embedder.vector_floor, vector)
        scores = {topic: score + MEANING * leans[topic] for topic, score in scores.items()}
    topic = max(scores, key=scores.__getitem__)
    weight = IMPORTANCE * (fields.importance - 3) + FROM_USER * note.is_users_word
    weight += PASSING * (fields.kind in TO_BE_DONE)
    return Essential(topic, scores[topic] + weight) if scores[topic] >= LEAST_KEPT else None


def save(db: Db, seq: int, essential: Essential | None) -> None:
    """Puts this in the place of what was stored for any revision of the same memory."""
    db.execute(
        """DELETE FROM essentials WHERE revision IN (SELECT seq FROM revisions
            WHERE memory = (SELECT memory FROM revisions WHERE seq = ?))""",
        (seq,),
    )
    if essential:
        insert = "INSERT INTO essentials SELECT seq, project, ?, ? FROM revisions WHERE seq = ?"
        db.execute(insert, (*essential, seq))


def best(db: Db, project: int, topic: Topic, count: int, wanted: Filter) -> dict[str, float]:
    """Gives the memories that score highest. A superseded one counts, for its successor."""
    is_needed, values = wanted.audience.sql() if wanted.audience else ("1", [])
    query = f"""SELECT memory, score FROM essentials e CROSS JOIN revisions r ON seq = revision
        WHERE e.project = ? AND topic = ? AND replaced_at IS NULL AND state != 'archived'
        AND coalesce(expires_at > ?, 1) AND {is_needed} ORDER BY score DESC LIMIT ?"""
    return dict(db.execute(query, (project, topic, wanted.now, *values, count)))


def among(db: Db, seqs: list[int]) -> dict[int, tuple[str, Essential]]:
    """Gives the memory, topic and score of those revisions that have them."""
    query = """SELECT seq, memory, topic, score FROM json_each(?)
        CROSS JOIN essentials ON revision = value CROSS JOIN revisions ON seq = revision"""
    rows = db.execute(query, (each(seqs),))
    return {seq: (memory, Essential(topic, score)) for seq, memory, topic, score in rows}


def leaning(model: Space | Embedder, floor: float, vector: Vector) -> dict[Topic, float]:
    """Tells how much nearer a vector is to each topic's prototypes than to the ordinary ones."""
    if model not in _prototypes:
        _prototypes[model] = {
            topic: np.array([model.embed_query(text).vector for text in texts])
            for topic, texts in PROTOTYPES.items()
        }
    near = {t: above(cosines(vector, each), floor).mean() for t, each in _prototypes[model].items()}
    return {topic: float(near[topic] - near[None]) for topic in TOPICS}
