"""Fitting a new fact in among the other values of its predicate."""

from typing import NamedTuple

from memwell_daemon import ledger
from memwell_daemon.graph import facts
from memwell_daemon.graph.facts import Fact
from memwell_daemon.ledger.events import FactAdded
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms

_ALWAYS = 2**62


class Outcome(NamedTuple):
    id: str
    is_new: bool
    ended: list[str]
    rivals: list[str]  # other values that hold at the same time


def state(db: Db, project: int, new: FactAdded, author: str) -> Outcome:
    """Adds a fact. One that replaces leaves one value at a time, in any order of telling."""
    known, key = facts.values(db, project, new.subject, new.predicate), facts.key_for(new.object)
    start = new.valid_from
    if start is None:
        start = min(now_ms(), (new.valid_to or _ALWAYS) - 1)
    if new.replaces and new.valid_from is None and new.valid_to is None:
        for fact in [fact for fact in known if _is_from_a_later_clock(fact, start)]:
            facts.end(db, fact.id, fact.valid_from or start, author)
            known.remove(fact)
    others = [fact for fact in known if fact.object_key != key]
    earlier = [fact for fact in others if _holds(fact, start)]
    if new.replaces:
        later = [f.valid_from for f in others if f.valid_from is not None and f.valid_from > start]
        stop = min([*later, _ALWAYS if new.valid_to is None else new.valid_to])
        new.valid_to = None if stop == _ALWAYS else stop
        for fact in earlier:
            facts.end(db, fact.id, start, author)
    same = next((f for f in known if f.object_key == key and _covers(f, new, start)), None)
    has_forerunner = any(fact.valid_to is not None and fact.valid_to <= start for fact in known)
    if (
        new.valid_from is None
        and new.valid_to is None
        and (has_forerunner or (new.replaces and earlier))
    ):
        new.valid_from = start  # else it would seem to have held beside what came before it
    id = same.id if same else ledger.record(db, None, new, author).subject
    ids = [fact.id for fact in earlier]
    return Outcome(id, not same, ids if new.replaces else [], [] if new.replaces else ids)


def _is_from_a_later_clock(fact: Fact, now: int) -> bool:
    """It had begun when it was told, and yet it begins after now: the clock has gone back."""
    return fact.valid_from is not None and now < fact.valid_from <= fact.recorded_at


def _holds(fact: Fact, moment: int) -> bool:
    has_begun = fact.valid_from is None or fact.valid_from <= moment
    return has_begun and (fact.valid_to is None or fact.valid_to > moment)


def _covers(fact: Fact, new: FactAdded, start: int) -> bool:
    """Whether the new one would add nothing to it."""
    told = (new.valid_from, new.valid_to, new.confidence, new.source)
    kept = (fact.valid_from, fact.valid_to, fact.confidence, fact.source)
    return _holds(fact, start) and all(t in (None, k) for t, k in zip(told, kept, strict=True))
