"""Puts notes before imported code, documents and commits, unless a query is about code.

Among thousands of chunks, notes are scored on the wrong scale and judged by the wrong company. So
they are ranked again by themselves, as if nothing had been imported.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memwell_daemon.core.records import CHUNK
from memwell_daemon.search import confidence, scores
from memwell_daemon.search.candidates import Candidate, best_first
from memwell_daemon.search.confidence import Verdict
from memwell_daemon.search.query import Query
from memwell_daemon.search.shortlist import Shortlist
from memwell_daemon.store.filters import Filter

CLEARLY_BETTER = 3.0  # points over the best note, by which a chunk shows what a query is about
LEADING, LEAD = 3, 2.0  # so many notes go so many points ahead of the best chunk
CHUNKS_A_NOTE, MARGIN = 2, 0.01

_ASKS_FOR_CODE = re.compile(
    r"\b(?:(?:which|what) (?:function|class|method|file|module|commit)"
    r"|where\b.{1,80}\bdefined|(?:definition|implementation|source code) of)(?:e?s)?\b",
    re.I,
)
_IDENTIFIER = re.compile(r"\S*(?:\w_\w|[a-z][A-Z]|\w\(\)|::)\S*")


class Ranked(NamedTuple):
    query: Query
    scored: list[Candidate]  # the best first
    verdict: Verdict


def rank(shortlist_of: Callable[[Filter], Shortlist], wanted: Filter, text: str) -> Ranked:
    """Scores and judges a query's candidates, with the notes in their place among the chunks."""
    everything = ranked(shortlist := shortlist_of(wanted), wanted.now)
    if (only_notes := shortlist.without_chunks()) and not _is_about_code(text, everything):
        notes = ranked(shortlist_of(only_notes), wanted.now)
        if notes.verdict.relevant:
            return _notes_first(notes, everything)
    _intersperse(everything.verdict.relevant)
    return everything


def asks_for_code(text: str) -> bool:
    """Tells whether a query says that it wants code, or is nothing but an identifier."""
    return bool(_ASKS_FOR_CODE.search(text) or _IDENTIFIER.fullmatch(text.strip()[:200]))


def ranked(shortlist: Shortlist, now: int) -> Ranked:
    """Scores and judges the candidates of a shortlist."""
    scored = scores.rank(shortlist.candidates, shortlist.usual, shortlist.encoder, now)
    return Ranked(shortlist.query, scored, confidence.judge(scored, shortlist))


def _is_about_code(text: str, everything: Ranked) -> bool:
    if not any(candidate.kind == CHUNK for candidate in everything.verdict.relevant):
        return False
    best_note = max((c.score for c in everything.scored if c.kind != CHUNK), default=-math.inf)
    return everything.scored[0].score - best_note >= CLEARLY_BETTER or asks_for_code(text)


def _notes_first(notes: Ranked, everything: Ranked) -> Ranked:
    """Lifts all notes by one amount, so that their order and their distances stay."""
    chunks = [candidate for candidate in everything.scored if candidate.kind == CHUNK]
    lift = chunks[0].score + LEAD - notes.verdict.relevant[:LEADING][-1].score
    for note in notes.scored:
        note.credit("note", lift)
    relevant = [c for c in everything.verdict.relevant if c.kind == CHUNK]
    relevant += notes.verdict.relevant
    surer = max(notes.verdict, everything.verdict, key=lambda verdict: verdict.chance)
    verdict = surer._replace(relevant=best_first(relevant))
    return Ranked(everything.query, best_first([*notes.scored, *chunks]), verdict)


def _intersperse(relevant: Sequence[Candidate]) -> None:
    """Gives notes every third place or better, so that thousands of chunks cannot bury them."""
    chunks = [candidate for candidate in relevant if candidate.kind == CHUNK]
    notes = (candidate for candidate in relevant if candidate.kind != CHUNK)
    for note, chunk in zip(notes, chunks[CHUNKS_A_NOTE::CHUNKS_A_NOTE], strict=False):
        if note.score <= chunk.score:
            note.credit("note", chunk.score - note.score + MARGIN)
