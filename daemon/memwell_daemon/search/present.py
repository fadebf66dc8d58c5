"""From words that have been replaced to the memory that holds now."""

from collections.abc import Iterable

import msgspec

from memwell_daemon.search.candidates import Candidate
from memwell_daemon.store import filters, redirects
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter

LONGEST_CHAIN = 100

_decode = msgspec.json.Decoder(dict[str, tuple[int, str, str | None]]).decode


def former(wanted: Filter) -> Filter | None:
    """Gives the filter for replaced wordings, unless the past or its memories are asked for."""
    if wanted.state != "active" or wanted.known_at is not None or wanted.valid_at is not None:
        return None
    place = {name: getattr(wanted, name) for name in ("projects", "now", "member", "privacy")}
    return Filter(**place, state="former")


def heads(db: Db, memories: Iterable[str], wanted: Filter) -> dict[str, int]:
    """Gives the revision that now stands for each memory, where the filter lets that through."""
    query = """SELECT json_group_object(memory, json_array(seq, state, superseded_by))
        FROM json_each(?) CROSS JOIN revisions ON memory = value AND replaced_at IS NULL"""
    leads, found = {memory: memory for memory in memories}, dict[str, int]()
    order = list(leads)
    for _ in range(LONGEST_CHAIN):
        if not leads:
            break
        rows = _decode(db.execute(query, (each(set(leads.values())),)).get)
        following: dict[str, str] = {}
        for memory, at in leads.items():
            seq, state, successor = rows.get(at, (0, "", None))
            if state == "archived" and (canonical := redirects.canonical(db, at)) != at:
                successor = canonical
            found[memory] = seq
            following |= {memory: successor} if successor else {}
        leads = following
    passing = set(filters.passing(db, wanted, list(found.values()))) if found else set()
    return {memory: found[memory] for memory in order if found[memory] in passing}


def inherit(head: Candidate, replaced: Candidate) -> None:
    """Lets a memory match whatever its replaced wording matches."""
    ours, theirs = (each.signals | each.meaning for each in (head, replaced))
    # A revision that only adds a tag replaces no words, though it matches a little worse.
    is_reworded = replaced.body != head.body or set(replaced.head.split()) - set(head.head.split())
    if is_reworded and _closeness(theirs) > _closeness(ours):
        head.former = replaced.seq
    signals = {name: max(ours.get(name, 0), value) for name, value in theirs.items()}
    head.signals = head.signals | {
        name: value for name, value in signals.items() if name in replaced.signals and name in ours
    }


def _closeness(signals: dict[str, float]) -> float:
    return signals["vector"] + signals["late"] + signals["keyword"]
