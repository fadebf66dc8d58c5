"""The notes that are nearest to a note: by its vector, or by its words where it has none."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from memwell_daemon.core.records import Revision
from memwell_daemon.index import subjects
from memwell_daemon.index.space import Space
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.index.words import Words
from memwell_daemon.models.embedder import above, known_share
from memwell_daemon.search import candidates, keywords, query
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.times import now_ms

CONSIDERED = 12
READ_CHARACTERS = 400
WORDS_SCALE = 0.85  # brings the root of the share of words in common to the scale of vectors
# A general note is near to many others, so being near to it says less. Its crowding is its mean
# cosine with so many of them, and each point above the usual takes so much from its nearness.
CROWD, USUAL_CROWDING, PER_CROWDING = 5, 0.33, 0.7
LEAST_DISCOUNT, MOST_DISCOUNT = -0.08, 0.12


class Neighbour(NamedTuple):
    revision: Revision
    nearness: float  # after the discount for crowding
    cosine: float  # before it
    is_earlier: bool


def of(db: Db, note: Revision, by: tuple[Space, Vector] | None, words: Words) -> list[Neighbour]:
    """Finds the active notes and the user's turns in a note's project, the nearest first."""
    private_to = note.fields.private_to
    scope = Filter(
        projects=[note.project],
        now=now_ms(),
        member=private_to,
        privacy="only" if private_to else "own",
    )
    nearness: dict[int, float] = {}
    for wanted in (
        replace(scope, not_kinds=subjects.NOT_NOTES),
        replace(scope, kinds=["turn"], speaker="user"),
    ):
        if (lanes := Lanes(db, words, wanted)).size:
            nearness |= _by_vector(lanes, *by) if by else _by_words(db, lanes, note, words)
    nearness.pop(note.seq, None)
    discounts = _discounts(by[0], list(nearness)) if by else {}
    near = {
        seq: value - discounts.get(seq, 0)
        for seq, value in nearness.items()
        if value >= subjects.FARTHEST
    }
    order = """SELECT seq FROM json_each(?1) CROSS JOIN revisions ON seq = value
        WHERE (ordered_at, seq) < (SELECT ordered_at, seq FROM revisions WHERE seq = ?2)"""
    earlier = {seq for (seq,) in db.execute(order, (each(near), note.seq))}
    found = revisions.by_seq(db, sorted(near, key=near.__getitem__, reverse=True))
    return [Neighbour(r, near[r.seq], nearness[r.seq], r.seq in earlier) for r in found]


def _discounts(space: Space, seqs: list[int]) -> dict[int, float]:
    """Measures how crowded each of these notes is by the others, and gives what that costs it."""
    if len(vectors := space.index.first_vectors(seqs)) < len(seqs):  # one has just been erased
        return {}
    between = above(vectors @ vectors.T, space.embedder.vector_floor)
    np.fill_diagonal(between, 0)
    crowding = np.sort(between)[:, -CROWD:].sum(axis=1) / CROWD
    discounts = np.clip((crowding - USUAL_CROWDING) * PER_CROWDING, LEAST_DISCOUNT, MOST_DISCOUNT)
    return dict(zip(seqs, discounts.tolist(), strict=True))


def _by_vector(lanes: Lanes, space: Space, vector: Vector) -> dict[int, float]:
    found = space.index.passages(vector, lanes.by_vector(space, vector, CONSIDERED + 1))
    nearness = above(found.cosines, space.embedder.vector_floor) * found.known * known_share(vector)
    pairs = zip(nearness.tolist(), found.revisions.tolist(), strict=True)
    return {seq: value for value, seq in sorted(pairs)}


def _by_words(db: Db, lanes: Lanes, note: Revision, words: Words) -> dict[int, float]:
    statistics = Statistics(db, words)
    asked = query.read(note.fields.content[:READ_CHARACTERS], statistics)
    best = lanes.by_keyword(asked.terms, statistics.average_length, CONSIDERED + 1)
    found = candidates.load(db, best)
    keywords.measure(found, asked, statistics.average_length)
    return {each.seq: WORDS_SCALE * each.signals["coverage"] ** 0.5 for each in found}
