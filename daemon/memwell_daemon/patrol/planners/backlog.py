"""The gates through which an agent distils turns: one batch at a time, and each turn once."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.patrol.corpus import Batch
from memwell_daemon.text.times import iso

MOST_TURNS, MOST_CHARACTERS = 60, 8000
FEWEST_TURNS = 10
REST_MS = 6 * 3_600_000
LEASE_MS = 30 * 60_000


class Turn(msgspec.Struct):
    id: str
    speaker: str
    text: str
    at: int | None


class Verdict(NamedTuple):
    status: Literal["work", "skip", "busy"]
    reason: str
    turns: Sequence[Turn] = ()


def status(waiting: Sequence[Turn], batches: Sequence[Batch], now: int, force: bool) -> Verdict:
    """Decides whether a batch of turns is due.

    `waiting` are the oldest turns that no finished batch holds: all, or more than a batch.
    """
    if not waiting:
        return Verdict("skip", "no turn is waiting")
    if batches and is_leased(batches[-1], now) and not force:
        return Verdict("busy", f"a batch is out until {iso(batches[-1].taken_at + LEASE_MS)}")
    turns = _fitting(waiting)
    last = max((batch.finished_at for batch in batches if batch.finished_at), default=None)
    # What the last batch left behind is due at once, however little it is.
    is_behind = len(turns) < len(waiting) or bool(batches and batches[-1].has_more)
    if not (force or is_behind):
        if last is not None and 0 <= now - last < REST_MS:
            return Verdict("skip", "the last batch was finished under 6 hours ago")
        if len(waiting) < FEWEST_TURNS:
            return Verdict("skip", f"fewer than {FEWEST_TURNS} turns are waiting")
    return Verdict("work", "turns are waiting", turns)


def finish(id: str, batches: Sequence[Batch], written: Mapping[str, int | None]) -> bool:
    """Checks that a batch may be finished, and returns False if it is already.

    `written` gives when each memory was. Raises: MemwellError.
    """
    if not (batch := next((batch for batch in batches if batch.id == id), None)):
        raise unknown(id)
    if batch.finished_at is not None:
        if set(batch.memories) == set(written):
            return False
        raise MemwellError("conflict", f"{id} is finished already.", "Ask for the status.", "batch")
    if batch is not batches[-1]:
        message = f"The turns of {id} have been handed out again."
        raise MemwellError("conflict", message, "Ask for the status.", "batch")
    since = max((earlier.finished_at or 0 for earlier in batches), default=0) or batches[0].taken_at
    for memory, at in written.items():
        if at is not None and at // 1000 < since // 1000:  # other programs keep whole seconds
            problem = f"names {memory}, which is older than this batch"
            raise invalid("memories", problem, "List only what you wrote or revised for it.")
    return True


def unknown(id: str) -> MemwellError:
    """Makes the error for a batch that does not exist."""
    message = f"No batch has the id {id[:40]!r}."
    return MemwellError("not_found", message, "Use the id that the status gave.", "batch")


def is_leased(batch: Batch, now: int) -> bool:
    """Tells whether the batch is out with an agent, whose time for it is not up."""
    return batch.finished_at is None and 0 <= now - batch.taken_at < LEASE_MS


def _fitting(waiting: Sequence[Turn]) -> list[Turn]:
    """No turn is cut: one that is too long is a batch by itself."""
    turns: list[Turn] = []
    room = MOST_CHARACTERS
    for turn in waiting[:MOST_TURNS]:
        if (room := room - len(turn.text)) < 0 and turns:
            break
        turns.append(turn)
    return turns
