"""Finds the notes and the user's rulings that are surely about one file."""

import posixpath
from collections.abc import Callable

from memwell_daemon.core.records import EXCHANGE, Revision
from memwell_daemon.index import named_files
from memwell_daemon.sessions import brief
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import exchanges

MOST_NOTES = 3
MOST_FILES = 3


def about(
    db: Db, wanted: Filter, path: str, is_new: Callable[[Revision], bool]
) -> tuple[list[Revision], list[tuple[Revision, str]]]:
    """Gives the notes on a file, and the rulings with their exchanges, the weightiest first."""
    seqs = filters.passing(db, wanted, named_files.about(db, path))
    found = [r for r in revisions.by_seq(db, sorted(seqs, reverse=True)[:200]) if is_new(r)]
    notes = [r for r in found if r.fields.kind not in brief.NEVER_OFFERED]
    rulings = [
        (r, ruling)
        for r in found
        if r.fields.kind == EXCHANGE and (exchange := exchanges.parse(r.fields.content))
        for ruling in exchange.rulings
        if posixpath.basename(path) in ruling or len(r.fields.files) <= MOST_FILES
    ]
    return notes[:MOST_NOTES], rulings[:MOST_NOTES]
