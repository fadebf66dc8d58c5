"""Working the derived tables out again from the log, and what the ledger does at each start."""

import os
import socket
import time
from pathlib import Path
from typing import get_args

from memwell_daemon.core.records import digest
from memwell_daemon.index import entries
from memwell_daemon.ledger import events, inbox, log, projects
from memwell_daemon.ledger.events import ACTIONS, Sort
from memwell_daemon.store import changes
from memwell_daemon.store.database import SLICE_S, Db

# The derived tables, and which of their rows the log does not account for.
_LIVE = "(SELECT subject FROM changes WHERE action != 'erase')"
_STRAYS = {
    "revisions": "seq NOT IN (SELECT seq FROM changes WHERE action = 'revise')",
    "checkpoints": "seq NOT IN (SELECT seq FROM changes WHERE action = 'checkpoint')",
    "heads": f"subject NOT IN {_LIVE}",
    "project_merges": f"source NOT IN {_LIVE}",
    "project_names": "project NOT IN (SELECT seq FROM projects)",
    **dict.fromkeys(("states", "overruled", "feedback"), f"memory NOT IN {_LIVE}"),
    **dict.fromkeys(("links", "merges", "facts", "sessions", "instructions"), f"id NOT IN {_LIVE}"),
}
# What a subject rests on is worked out before it.
_RANK = " ".join(
    f"WHEN '{name}' THEN {get_args(Sort).index(action.sort)}"
    for name, action in ACTIONS.items()
    if action.sort
)


def start(db: Db) -> None:
    """Finishes an upgrade, tries the set-aside records again, and notices a copied database."""
    _check_fingerprint(db)
    for subject in subjects(db, "subject IN (SELECT subject FROM outdated)"):
        _derive(db, subject)
    db.execute("DELETE FROM outdated WHERE 1")
    log.admit_all(db, inbox.take(db, "awaits IS NULL"))


def take_new_id(db: Db) -> None:
    """Makes this a store of its own, where another goes on under the same id."""
    db.execute("UPDATE store SET id = lower(hex(randomblob(8)))")


def subjects(db: Db, where: str = "1") -> list[str]:
    """Lists the subjects that have rows, in the order in which to rebuild them."""
    query = f"""SELECT subject FROM changes WHERE action != 'erase' AND {where}
        GROUP BY subject ORDER BY min(CASE action {_RANK} END), min(seq)"""
    return [subject for (subject,) in db.execute(query)]


def begin(db: Db) -> None:
    """Removes the rows that the log does not account for. `redo` and `finish` follow it."""
    for table, is_stray in _STRAYS.items():
        db.execute(f"DELETE FROM {table} WHERE {is_stray}")
    projects.add_global(db)


def redo(db: Db, left: list[str]) -> None:
    """Rebuilds subjects from the end of the list, taking them off it, for one slice of time."""
    deadline = time.monotonic() + SLICE_S
    while left and time.monotonic() < deadline:
        subject = left.pop()
        # No row has this date, so each is written anew, and yet keeps its vectors.
        db.execute("UPDATE revisions SET recorded_at = -1 WHERE memory = ?", (subject,))
        _derive(db, subject)


def finish(db: Db) -> None:
    """Ends a rebuild, by counting the full-text index's totals again."""
    entries.recount(db)


def _derive(db: Db, subject: str) -> None:
    for first in changes.select(db, "subject = ? AND action != 'erase' LIMIT 1", subject):
        log.apply(db, first, events.decode(first))


def _check_fingerprint(db: Db) -> None:
    """A copy has another inode, another path or another host. So may a file that was only moved."""
    path = Path(db.filename).resolve()
    found = digest(os.fsencode(f"{socket.gethostname()} {path.stat().st_ino} {path}")).hex()
    if (known := db.execute("SELECT fingerprint FROM store").get) != found:
        if known or changes.last_seq(db):
            take_new_id(db)
        db.execute("UPDATE store SET fingerprint = ?", (found,))
