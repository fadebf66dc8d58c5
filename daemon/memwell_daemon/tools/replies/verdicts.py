"""What feedback, facts and merges say about a memory, as it is shown beside it."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import Origin, Revision
from memwell_daemon.graph import facts, feedback
from memwell_daemon.graph.feedback import Signal, Standing
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import iso


class Verdict(msgspec.Struct, omit_defaults=True):
    signal: Signal
    origin: Origin
    author: str
    at: str
    note: str | None = None


def marks(db: Db, revisions: Sequence[Revision], now: int) -> list[list[str]]:
    """For each revision, the reasons to trust it less, or more."""
    ended = facts.all_ended(db, [revision.memory for revision in revisions], now)
    return [
        _marks(standing) + (["facts ended"] if revision.memory in ended else [])
        for revision, standing in zip(
            revisions, feedback.standings(db, revisions, now), strict=True
        )
    ]


def verdict(db: Db, revision: Revision, now: int) -> Verdict | None:
    if not (said := feedback.standings(db, [revision], now)[0].verdict):
        return None
    return Verdict(said.signal, said.origin, said.author, iso(said.recorded_at), said.note)


def _marks(standing: Standing) -> list[str]:
    found = []
    if said := standing.verdict:
        found.append(f"{said.origin} says {said.signal}")
    return found + (["overdue"] if standing.is_overdue else [])
