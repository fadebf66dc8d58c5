"""A turn of a conversation is understood through its neighbours, and through who said it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.query import Query
from memwell_daemon.store.database import Db, each
from memwell_daemon.text.terms import words

MUCH_BORROWED = 0.25  # of the whole query

_PRONOUNS = {"user": {"i", "my", "me"}, "assistant": {"you", "your"}}
_ADJACENT = """(
    SELECT n.seq FROM revisions n INDEXED BY revisions_by_thread
    WHERE n.project = r.project AND n.thread = r.thread AND n.replaced_at IS NULL
      AND n.state = r.state AND (n.ordered_at, n.position) {0} (r.ordered_at, r.position)
    ORDER BY n.ordered_at {1}, n.position {1} LIMIT 1)"""


def neighbours(db: Db, seqs: Sequence[int]) -> dict[int, tuple[int | None, int | None]]:
    """Finds the turn before and the turn after each of these that is in a thread."""
    sql = f"""SELECT r.seq, {_ADJACENT.format("<", "DESC")}, {_ADJACENT.format(">", "ASC")}
        FROM json_each(?) CROSS JOIN revisions r ON r.seq = value WHERE r.thread IS NOT NULL"""
    return {seq: (before, after) for seq, before, after in db.execute(sql, (each(seqs),))}


def link(db: Db, candidates: Sequence[Candidate]) -> None:
    """Tells each turn among the candidates which turns are next to it."""
    if turns := {candidate.seq: candidate for candidate in candidates if candidate.thread}:
        for seq, (before, after) in neighbours(db, list(turns)).items():
            turns[seq].before, turns[seq].after = before, after


def measure(candidates: Sequence[Candidate], query: Query) -> None:
    """Gives turns their signals from who said them, and from the turns around them."""
    _measure_speakers(candidates, query)
    _measure_borrowing([c for c in candidates if c.thread and c.matches is not None])


def _measure_borrowing(turns: Sequence[Candidate]) -> None:
    """How much more of the query a turn matches when it is read together with others."""
    if not turns:
        return
    own = np.array([turn.matches for turn in turns])
    rows: dict[int | None, int] = {turn.seq: row for row, turn in enumerate(turns)}
    before = np.array([rows.get(turn.before, row) for row, turn in enumerate(turns)])
    threads = np.unique([str(turn.thread) for turn in turns], return_inverse=True)[1]
    whole_threads = np.full_like(own, -1)
    np.maximum.at(whole_threads, threads, own)
    others = {
        "turns_before": np.maximum(own[before], own[before[before]]),
        "rest_of_thread": whole_threads[threads],
    }
    for name, matches in others.items():
        for turn, gain in zip(turns, np.maximum(matches - own, 0).sum(1).tolist(), strict=True):
            turn.signals[name] = gain / MUCH_BORROWED


def _measure_speakers(candidates: Sequence[Candidate], query: Query) -> None:
    @cache
    def position(speaker: str) -> int | None:
        """Where the query first names the speaker."""
        names = _PRONOUNS.get(speaker.lower()) or set(words(speaker))
        return next((at for at, word in enumerate(query.words) if word in names), None)

    speakers = {candidate.speaker for candidate in candidates if candidate.speaker}
    named = {speaker: at for speaker in speakers if (at := position(speaker)) is not None}
    for candidate in candidates:
        if named and candidate.speaker and named.get(candidate.speaker) != min(named.values()):
            candidate.signals["other_speaker"] = 0.5 if candidate.speaker in named else 1.0


def around(db: Db, seq: int, count: int) -> tuple[list[int], list[int]]:
    """Lists up to `count` turns on each side, in the order in which they were said."""
    sides: tuple[list[int], list[int]] = ([], [])
    for side, found in enumerate(sides):
        at: int | None = seq
        while at and len(found) < count:
            if at := neighbours(db, [at]).get(at, (None, None))[side]:
                found.append(at)
    return sides[0][::-1], sides[1]
