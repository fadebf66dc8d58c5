"""The end of a bug or a todo: it is marked done, or else archived when its time is up."""

from datetime import timedelta
from itertools import takewhile
from typing import Any

from memwell.errors import invalid
from memwell_daemon.core.records import KINDS, MEMWELL, TO_BE_DONE, Fields, Revision
from memwell_daemon.memories import states
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store import receipts, revisions
from memwell_daemon.store.database import EACH, Database, Db, each
from memwell_daemon.text import kinds
from memwell_daemon.text.times import now_ms

DONE_TAG = "done"
PER_SLICE = 200

SLACK_MS = 60_000  # between working a default expiry out and recording it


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


def next_expiry(db: Db, before: Revision, after: Fields, now: int) -> int | None:
    """Gives the expiry of a next revision whose reviser has stated none.

    A pin holds off the default expiry of a bug or a todo, and leaves a stated one alone.
    """
    lifetime = kinds.default_lifetime(after.kind)
    if not lifetime or not (after.pinned or before.fields.pinned):
        return after.expires_at
    lifetime_ms = lifetime // timedelta(milliseconds=1)
    own = (each for each in revisions.history(db, before.memory) if each.memory == before.memory)
    latest_first = sorted(own, key=lambda each: -each.number)
    if after.pinned and after.expires_at is not None:
        alike = takewhile(lambda each: each.fields.expires_at == after.expires_at, latest_first)
        set_at = min((each.recorded_at for each in alike), default=now)
        is_default = abs(after.expires_at - lifetime_ms - set_at) < SLACK_MS
        return None if is_default else after.expires_at
    if not after.pinned and after.expires_at is None and after.may_expire:
        held_off = next(filter(None, (each.fields.expires_at for each in latest_first)), 0)
        return held_off if held_off > now else now + lifetime_ms
    return after.expires_at
