"""Keeps imported code, documents and commits from crowding out notes."""

from collections.abc import Sequence

from memwell_daemon.core.records import CHUNK
from memwell_daemon.search.candidates import Candidate

CHUNKS_A_NOTE, MARGIN = 2, 0.01


def lift_notes(relevant: Sequence[Candidate]) -> None:
    """Gives notes every third place or better, so that thousands of chunks cannot bury them."""
    chunks = [candidate for candidate in relevant if candidate.kind == CHUNK]
    notes = (candidate for candidate in relevant if candidate.kind != CHUNK)
    for note, chunk in zip(notes, chunks[CHUNKS_A_NOTE::CHUNKS_A_NOTE], strict=False):
        if note.score <= chunk.score:
            note.credit("note", chunk.score - note.score + MARGIN)
