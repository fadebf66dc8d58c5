"""A pin holds off the default expiry of a bug or a todo, and leaves a stated one alone."""

from datetime import timedelta
from itertools import takewhile

from memwell_daemon.core.records import Fields, Revision
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text import kinds

SLACK_MS = 60_000  # between working a default expiry out and recording it


def expiry(db: Db, before: Revision, after: Fields, now: int) -> int | None:
    """Gives the expiry of a next revision whose reviser has stated none."""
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
