"""Tells an expiry that format 1 may have guessed from one that someone meant.

Format 1 gave a lifetime to whatever it took for a bug or a todo, and did not record whether the
kind was stated. Such an expiry stays in its record and has no effect, and the memory is on the
review list.
"""

from memwell_daemon.core.records import Fields, Revision
from memwell_daemon.text.content import text_of
from memwell_daemon.text.kinds import marked_kind
from memwell_daemon.text.times import DAY_MS

_FORMER_LIFETIMES = {"bug": 90 * DAY_MS, "todo": 30 * DAY_MS}


def may_be_guessed(fields: Fields, recorded_at: int, before: Revision | None) -> bool:
    lifetime = _FORMER_LIFETIMES.get(fields.kind)
    if not lifetime or fields.expires_at is None or fields.may_expire:
        return False
    if marked_kind(text_of(fields.content)) == fields.kind:
        return False
    if before and before.fields.expires_at == fields.expires_at:
        return before.has_guessed_expiry
    # The lifetime ran from the write, or for a captured statement from when it was said.
    start = fields.expires_at - lifetime
    return abs(start - recorded_at) <= DAY_MS or start == fields.observed_at
