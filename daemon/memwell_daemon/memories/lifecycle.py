"""The end of a bug or a todo: it is marked done, or else archived when its time is up."""

from typing import Any

from memwell.errors import invalid
from memwell_daemon.core.records import KINDS, MEMWELL, TO_BE_DONE, Revision
from memwell_daemon.memories import states
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store import receipts, revisions
from memwell_daemon.store.database import EACH, Database, Db, each
from memwell_daemon.text import kinds
from memwell_daemon.text.times import now_ms

DONE_TAG = "done"
PER_SLICE = 200


def marked(db: Db, before: Revision, given: dict[str, Any], is_done: bool) -> dict[str, Any]:
    """Adds to `given` what marks a memory as done, and so a milestone, or as open again."""
    tags = [tag for tag in given.get("tags", before.fields.tags) if tag != DONE_TAG]
    own = [r for r in revisions.history(db, before.memory) if r.memory == before.memory]
    was = [revision.fields.kind for revision in own if revision.fields.kind in TO_BE_DONE]
    if not was:
        problem = f"is for bugs and todos, and the kind of {before.memory} is {before.fields.kind}"
        raise invalid("done", problem, "If it is one, `revise` its kind first; or `forget` it.")
    if is_done:
        return {"kind": "milestone", **given, "tags": [*tags, DONE_TAG]}
    return {"kind": was[-1], **given, "tags": tags}


class Expiry(Worker):
    """Archives the bugs and todos whose time is up, and drops old receipts."""

    job, period_s, delay_s = "Archiving what has expired", 3600, TICK_S

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database

    def start(self) -> None:
        self._database.write(_expire_some)  # ahead of the first call
        super().start()

    def work(self) -> None:
        while self._database.write(_expire_some).result() and not self.stopping.is_set():
            pass


def _expire_some(db: Db) -> bool:
    """True if more may be left. Other kinds stay `expired`: their end was stated, not inferred."""
    receipts.prune(db)
    where = f"""r.project IN (SELECT seq FROM projects) AND r.expires_at <= ?
        AND r.replaced_at IS NULL AND r.state = 'active'
        AND +r.kind IN {EACH} LIMIT ?"""
    short_lived = each(kind for kind in KINDS if kinds.default_lifetime(kind))
    expired = revisions.select(db, where, now_ms(), short_lived, PER_SLICE)
    for revision in expired:
        states.archive(db, revision, MEMWELL)
    return len(expired) == PER_SLICE
