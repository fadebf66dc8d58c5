"""The later notes that a note brings with it, and when one of them goes first.

Memwell can tell that two notes have one subject, but not which is true. So it shows both.
"""

from collections.abc import Callable, Sequence

import msgspec

from memwell_daemon.index import subjects
from memwell_daemon.index.subjects import Sequel
from memwell_daemon.search import present
from memwell_daemon.search.ranking import Later, Match, Result, sort
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.updates import announces_change

MOST_BROUGHT = 2  # by one note
LONGEST_CHAIN = 3
# How near a later note must be to come along: if it tells of a change, or if it does not.
BROUGHT_FROM = {True: 0.24, False: 0.33}
# How much nearer it may be to another earlier note.
LEAST_LEAD = {True: -0.12, False: -0.05}
# To go first it needs evidence of a change, and to match nearly as well: within so many points.
UPDATE_FROM, UPDATE_LEAD = 0.3, -0.02
UPDATE_WITHIN, CONTRADICTION_WITHIN = 6.0, 1.5
MARGIN = 0.01

Describe = Callable[[list[int]], list[Result]]


def attach(db: Db, results: Sequence[Result], wanted: Filter, describe: Describe) -> None:
    """Gives each active note among the results its later notes, and those theirs."""
    reach = _reach(wanted)
    known = {result.revision.seq: result for result in results}
    elders = [r for r in results if r.hit.state == "active" and r.revision.seq > 0]
    for _ in range(LONGEST_CHAIN if reach else 0):
        by_id = {result.hit.id: result for result in elders}
        found = subjects.sequels(db, by_id) if by_id else []
        found = [sequel for sequel in found if sequel.lead >= LEAST_LEAD[True]]
        if not (found and reach):
            return
        heads = present.heads(db, (sequel.newer for sequel in found), reach)
        new = describe([seq for seq in dict.fromkeys(heads.values()) if seq not in known])
        known |= {result.revision.seq: result for result in new}
        elders = []
        for sequel in found:
            older, newer = by_id[sequel.older], known.get(heads.get(sequel.newer, 0))
            if newer and (later := _judged(sequel, older, newer)):
                older.later.append(later)
                older.hit.later = [*older.hit.later, newer.hit.id]
                if later.is_update and any(newer is result for result in new):
                    elders.append(newer)


def promote(matches: list[Match]) -> None:
    """Lifts an update to just above its elder, or to just below one that matches clearly better."""
    for older in sorted(matches, key=lambda match: match.revision.observed_at):
        for later in older.later if older.is_relevant else ():
            newer = later.result
            is_rival = newer.hit.id in older.hit.contradicts
            if isinstance(newer, Match) and later.is_update and not is_rival:
                gap = older.candidate.score - newer.candidate.score
                is_outranked = (
                    older.revision.fields.origin == "user" != newer.revision.fields.origin
                )
                goes_first = gap < UPDATE_WITHIN and not is_outranked
                if (lift := gap + (MARGIN if goes_first else -MARGIN)) > 0:
                    newer.candidate.credit("update", lift)
                newer.is_relevant = True
    sort(matches)


def brought_by(page: Sequence[Result]) -> list[Result]:
    """Lists the later notes that a page lacks, and labels every later note with its elders."""
    shown = {result.hit.id: result for result in page}
    queue = list(page)
    for older in queue:
        for later in older.later:
            if (newer := later.result).hit.id not in shown:
                shown[newer.hit.id] = newer
                queue.append(newer)
            if older.hit.id not in newer.hit.earlier:
                newer.hit.earlier = [*newer.hit.earlier, older.hit.id]
    return queue[len(page) :]


def _reach(wanted: Filter) -> Filter | None:
    """Whatever narrows a search, a correction comes along; but not into a view of the past."""
    if wanted.known_at is not None or wanted.valid_at is not None:
        return None
    privacy = "any" if wanted.privacy == "only" else wanted.privacy  # a pair is of one member
    return msgspec.structs.replace(
        Filter(projects=wanted.projects, now=wanted.now), member=wanted.member, privacy=privacy
    )


def _judged(sequel: Sequel, older: Result, newer: Result) -> Later | None:
    is_taken = newer is older or any(later.result is newer for later in older.later)
    is_apart = newer.revision.fields.private_to != older.revision.fields.private_to
    if is_taken or is_apart or len(older.later) >= MOST_BROUGHT:
        return None
    tells = announces_change(newer.hit.text)
    if sequel.nearness < BROUGHT_FROM[tells] or sequel.lead < LEAST_LEAD[tells]:
        return None
    return Later(newer, tells and sequel.nearness >= UPDATE_FROM and sequel.lead >= UPDATE_LEAD)
