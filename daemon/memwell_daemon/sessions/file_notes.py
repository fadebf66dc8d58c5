"""Finds the notes and the user's rulings that are surely about one file."""

import posixpath
from collections.abc import Callable
from fnmatch import fnmatchcase

from memwell_daemon.core.records import EXCHANGE, Revision
from memwell_daemon.index import named_files
from memwell_daemon.sessions import brief
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import exchanges

MOST_NOTES = 3
MOST_FILES = 3
MOST_SCOPED = 500


def about(
    db: Db, wanted: Filter, path: str, is_new: Callable[[Revision], bool]
) -> tuple[list[Revision], list[tuple[Revision, str]]]:
    """Gives the notes on a file, and the rulings with their exchanges, the weightiest first."""
    seqs = filters.passing(db, wanted, named_files.about(db, path))
    found = [r for r in revisions.by_seq(db, sorted(seqs, reverse=True)[:200]) if is_new(r)]
    notes = [r for r in found if r.fields.kind not in brief.NEVER_OFFERED]
    notes += [r for r in _rules_for(db, wanted, path) if is_new(r) and r not in notes]
    rulings = [
        (r, ruling)
        for r in found
        if r.fields.kind == EXCHANGE and (exchange := exchanges.parse(r.fields.content))
        for ruling in exchange.rulings
        if posixpath.basename(path) in ruling or len(r.fields.files) <= MOST_FILES
    ]
    return notes[:MOST_NOTES], rulings[:MOST_NOTES]


def _rules_for(db: Db, wanted: Filter, path: str) -> list[Revision]:
    """Lists the rules of files that speak for some paths only, if this is one of those."""
    query = """SELECT DISTINCT seq FROM note_files CROSS JOIN revisions r USING (memory)
        CROSS JOIN named_files ON revision = seq WHERE instr(named_files.path, '*') ORDER BY seq"""
    scoped = filters.passing(db, wanted, [seq for (seq,) in db.execute(query)])
    return [
        rule
        for rule in revisions.by_seq(db, scoped[:MOST_SCOPED])
        if any(_matches(glob, path) for glob in rule.fields.files)
    ]


def _matches(glob: str, path: str) -> bool:
    """`src/**/*.{ts,tsx}` matches `src/a.ts` and `src/web/b.tsx`."""
    before, _, rest = glob.partition("{")
    choices, _, after = rest.partition("}")
    globs = [before + choice + after for choice in choices.split(",")]
    return any(fnmatchcase(path, g) or fnmatchcase(path, g.replace("**/", "")) for g in globs)
