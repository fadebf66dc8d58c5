"""The notes that are nearest to a note: by its vector, or by its words where it has none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from memwell_daemon.core.records import Revision
from memwell_daemon.index import subjects
from memwell_daemon.index.space import Space
from memwell_daemon.index.subjects import Pair
from memwell_daemon.index.vector_index import Vector
from memwell_daemon.index.words import Words
from memwell_daemon.models.embedder import above, known_share
from memwell_daemon.search import candidates, keywords, query, replacing
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import now_ms
from memwell_daemon.text.updates import announces_change

CONSIDERED = 12
FARTHEST = 0.15  # the nearness below which two notes have nothing to do with each other
FARTHEST_BY_WORDS = 0.4  # unless the newer tells of a change: a word is often shared by chance
READ_CHARACTERS = 400
WORDS_SCALE = 0.85  # brings the root of the share of words in common to the scale of vectors
MOST_KEPT = 3  # of a note's earlier notes, and of its later ones

By = tuple[Space, Vector] | None  # a note's vector, if it has one that stands for it


class Neighbour(NamedTuple):
    revision: Revision
    nearness: float
    is_earlier: bool


def of(db: Db, note: Revision, by: By, words: Words) -> list[Neighbour]:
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
    near = {seq: value for seq, value in nearness.items() if value >= FARTHEST and seq != note.seq}
    order = """SELECT seq FROM json_each(?1) CROSS JOIN revisions ON seq = value
        WHERE (ordered_at, position)
            < (SELECT ordered_at, position FROM revisions WHERE seq = ?2)"""
    earlier = {seq for (seq,) in db.execute(order, (each(near), note.seq))}
    found = revisions.by_seq(db, sorted(near, key=near.__getitem__, reverse=True))
    return [
        Neighbour(other, near[other.seq], other.seq in earlier)
        for other in found
        if by
        or near[other.seq] >= FARTHEST_BY_WORDS
        or announces_change(text_of((note if other.seq in earlier else other).fields.content))
    ]


def pairs(note: Revision, near: Sequence[Neighbour], by: By) -> list[Pair]:
    """Pairs a note with the earlier ones that it may replace, the likeliest first.

    A later note that was stored before it could not see it then, and so is paired with it now.
    """
    near = [other for other in near if not _are_written_together(note, other.revision)]
    earlier = [other for other in near if other.is_earlier][:CONSIDERED]
    later = [
        other
        for other in near
        if not other.is_earlier
        and other.revision.seq < note.seq
        and subjects.has_subject(other.revision.fields)
    ][:MOST_KEPT]
    notes = [note, *(other.revision for other in earlier + later)]
    wordings = [replacing.read(text_of(each.fields.content)) for each in notes]
    between = _between(earlier + later, by[0]) if by and len(notes) > 1 else None

    def weighed(newer: int, elders: range) -> list[Pair]:
        rows = [newer, *elders]
        own = None if between is None else between[np.ix_(rows, rows)]
        chances = replacing.chances(wordings[newer], [wordings[at] for at in elders], own)
        tells = announces_change(wordings[newer].text)
        return [
            Pair(notes[at].memory, notes[newer].memory, chance, tells)
            for at, chance in zip(elders, chances, strict=True)
        ]

    first_later = len(earlier) + 1
    found = sorted(weighed(0, range(1, first_later)), key=lambda pair: pair.chance, reverse=True)
    found[MOST_KEPT:] = [
        weighed(at, range(first_later))[0] for at in range(first_later, len(notes))
    ]
    return [pair for pair in found if pair.chance >= subjects.POSSIBLE]


def _are_written_together(one: Revision, other: Revision) -> bool:
    """Tells whether two notes came from one reading of a file, where neither is the later."""
    is_of_one_file = one.fields.is_followed and one.fields.from_file == other.fields.from_file
    return is_of_one_file and one.observed_at == other.observed_at


def _between(others: Sequence[Neighbour], space: Space) -> replacing.Between | None:
    """Gives the nearness of a note and its neighbours. The note may not be in the index yet."""
    vectors = space.index.first_vectors([other.revision.seq for other in others])
    if len(vectors) < len(others):  # one has just been erased
        return None
    between = np.pad(above(vectors @ vectors.T, space.embedder.vector_floor), (1, 0))
    between[0, 1:] = between[1:, 0] = [other.nearness for other in others]
    return between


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
