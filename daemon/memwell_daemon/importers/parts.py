"""Rows that stand for a part of something that changes, such as a function in a file."""

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CHUNK, Project
from memwell_daemon.importers.rows import Complete
from memwell_daemon.memories import states, writes
from memwell_daemon.memories.writes import Draft, Outcome
from memwell_daemon.projects import scope
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import EACH, Db, each

AUTHOR = "import"


class Replacing:
    def __init__(self, caller: Caller, default: str | None) -> None:
        self.complete: Complete | None = None
        self._caller = caller
        self._default = default
        self._keys: set[str | None] = set()

    def store(self, db: Db, project: Project, draft: Draft, id: str) -> Outcome | None:
        """Stores a part.

        Returns None for one that the user has forgotten, which stays forgotten.
        """
        self._keys.add(draft.fields.key)
        if not changes.knows(db, id):
            return writes.remember(db, project, draft, id)
        last = changes.last_edit(db, id)
        action, author = (last.action, last.author) if last else (None, None)
        if action in ("erase", "supersede") or (action == "archive" and author != AUTHOR):
            return None
        before = revisions.current(db, id)
        if before and before.fields.observed_at and before.fields.content == draft.fields.content:
            draft.given.pop("observed_at", None)  # it is another part of its file that has changed
        return writes.remember(db, project, draft)

    def outdated(self, db: Db) -> list[int]:
        """Lists what an earlier import stored, and this one has not met."""
        if not (complete := self.complete):
            return []
        caller = self._caller
        if complete.place:
            caller = msgspec.structs.replace(caller, place=complete.place)
        try:
            projects = scope.for_reading(db, caller, complete.project or self._default).own
        except MemwellError:  # nothing has been stored in it
            return []
        query = f"""SELECT seq, key FROM revisions WHERE project IN {EACH}
            AND key BETWEEN ?2 AND ?2 || char(0x10ffff)
            AND replaced_at IS NULL AND state = 'active' AND +kind = ?"""
        rows = db.execute(query, (each(projects[:1]), complete.prefix, CHUNK))
        return [seq for seq, key in rows if key not in self._keys]


def archive(db: Db, seqs: list[int]) -> None:
    for revision in revisions.by_seq(db, seqs):
        states.archive(db, revision, AUTHOR)
