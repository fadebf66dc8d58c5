"""From words that have been replaced to the memory that holds now."""

from collections.abc import Iterable

from memwell_daemon.search.candidates import Candidate
from memwell_daemon.store import filters, redirects
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter

LONGEST_CHAIN = 100


def former(wanted: Filter) -> Filter | None:
    """Gives the filter for replaced wordings, unless the past or its memories are asked for."""
    if wanted.state != "active" or wanted.known_at is not None or wanted.valid_at is not None:
        return None
    place = {name: getattr(wanted, name) for name in ("projects", "now", "member", "privacy")}
    return Filter(**place, state="former")


def heads(db: Db, memories: Iterable[str], wanted: Filter) -> dict[str, int]:
    """Gives the revision that now stands for each memory, where the filter lets that through."""
    query = """SELECT seq, state, superseded_by FROM revisions WHERE memory = ?
        ORDER BY number DESC LIMIT 1"""
    found: dict[str, int] = {}
    for memory in dict.fromkeys(memories):
        at: str | None = memory
        for _ in range(LONGEST_CHAIN):
            seq, state, successor = db.execute(query, (at,)).get or (None, None, None)
            if state == "archived" and (canonical := redirects.canonical(db, at or "")) != at:
                successor = canonical
            if not (at := successor):
                break
        if seq:
            found[memory] = seq
    passing = set(filters.passing(db, wanted, list(found.values()))) if found else set()
    return {memory: seq for memory, seq in found.items() if seq in passing}


def inherit(head: Candidate, replaced: Candidate) -> None:
    """Lets a memory match whatever its replaced wording matches."""
    ours, theirs = (each.signals | each.meaning for each in (head, replaced))
    if _closeness(theirs) > _closeness(ours):
        head.former = replaced.seq
    signals = {name: max(ours.get(name, 0), value) for name, value in theirs.items()}
    head.signals = head.signals | {
        name: value for name, value in signals.items() if name in replaced.signals and name in ours
    }


def _closeness(signals: dict[str, float]) -> float:
    return signals["vector"] + signals["late"] + signals["keyword"]
