"""The notes that are nearest to a note: by its vector, or by its words where it has none."""

from typing import NamedTuple

import numpy as np

from memwell_daemon.core.records import Revision
from memwell_daemon.index import subjects
from memwell_daemon.index.space import Space
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.models.embedder import above, cosines, known_share
from memwell_daemon.search import candidates, keywords, query
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.statistics import PostingsCache, Statistics
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.times import now_ms

CONSIDERED = 12
READ_CHARACTERS = 400
WORDS_SCALE = 0.85  # brings the root of the share of words in common to the scale of vectors


class Neighbour(NamedTuple):
    revision: Revision
    nearness: float
    is_earlier: bool


def of(
    db: Db, note: Revision, by: tuple[Space, Vector] | None, postings: PostingsCache
) -> list[Neighbour]:
    """Finds the active notes and the user's turns in a note's project, the nearest first."""
    kinds = filters.kinds_in(db, [note.project])
    notes = [kind for kind in kinds if kind not in subjects.NOT_NOTES]
    nearness: dict[int, float] = {}
    for wanted_kinds, speaker in ((notes, None), (["turn"] * ("turn" in kinds), "user")):
        if wanted_kinds:
            wanted = Filter(
                projects=[note.project],
                now=now_ms(),
                kinds=wanted_kinds,
                speaker=speaker,
                member=note.fields.private_to,
                privacy="only" if note.fields.private_to else "own",
            )
            lanes = Lanes(db, wanted)
            nearness |= _by_vector(db, lanes, *by) if by else _by_words(db, lanes, note, postings)
    nearness.pop(note.seq, None)
    near = [seq for seq, value in nearness.items() if value >= subjects.FARTHEST]
    order = """SELECT seq FROM json_each(?1) CROSS JOIN revisions ON seq = value
        WHERE (ordered_at, seq) < (SELECT ordered_at, seq FROM revisions WHERE seq = ?2)"""
    earlier = {seq for (seq,) in db.execute(order, (each(near), note.seq))}
    found = revisions.by_seq(db, sorted(near, key=nearness.__getitem__, reverse=True))
    return [Neighbour(other, nearness[other.seq], other.seq in earlier) for other in found]


def _by_vector(db: Db, lanes: Lanes, space: Space, vector: Vector) -> dict[int, float]:
    sql = """SELECT revision, vector FROM json_each(?)
        CROSS JOIN passages ON revision = value AND generation = ?"""
    seqs = lanes.by_vector(space, vector, CONSIDERED + 1)
    if not (rows := list(db.execute(sql, (each(seqs), space.generation)))):
        return {}
    matrix = np.frombuffer(b"".join(blob for _, blob in rows), np.int8).reshape(len(rows), -1)
    nearness = above(cosines(vector, matrix), space.embedder.vector_floor)
    values = (nearness * known_share(vector) * known_share(matrix)).tolist()
    return {seq: value for value, (seq, _) in sorted(zip(values, rows, strict=True))}


def _by_words(db: Db, lanes: Lanes, note: Revision, postings: PostingsCache) -> dict[int, float]:
    statistics = Statistics(db, None, postings)
    asked = query.read(note.fields.content[:READ_CHARACTERS], statistics)
    found = candidates.load(db, lanes.by_keyword(asked, statistics.size, CONSIDERED + 1))
    keywords.measure(found, asked, statistics.average_length)
    return {each.seq: WORDS_SCALE * each.signals["coverage"] ** 0.5 for each in found}
