"""The later notes that a note brings with it, and when one of them goes first.

Memwell can tell that two notes have one subject, but not which is true. So it shows both.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from memwell_daemon.index import subjects
from memwell_daemon.index.subjects import LIKELY, POSSIBLE, Pair
from memwell_daemon.search import overtaking, present
from memwell_daemon.search.ranking import Later, Match, Result, is_apart, sort
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.terms import terms
from memwell_daemon.text.updates import announces_change

LONGEST_CHAIN = 3
MOST_LIKELY, MOST_POSSIBLE = 2, 3  # later notes: that any note brings, and that the best match does
MAY_COME_FIRST, MOST_READ = 3, 6
BEARS_FROM = 0.15  # the nearness to the query that a later note needs, to go first or to be kept
RUNNERS = 3  # the places from which a later note is kept, however far it is behind
# What the user said in a later conversation takes this place, if its words match nearly as well.
LATER_TURN_PLACE, NEARLY = 3, 0.65
AS_WELL = 0.9  # of the best of those, from which the latest comes too
MARGIN = 0.01

Describe = Callable[[list[int]], list[Result]]


def attach(
    db: Db, results: Sequence[Result], wanted: Filter, describe: Describe, asked: str = ""
) -> None:
    """Gives each active note among the results its later notes, and each update its own."""
    if not (reach := _reach(wanted)):
        return
    known, asked_terms = {result.revision.seq: result for result in results}, terms(asked)[0]
    elders = [r for r in results if r.hit.state == "active" and r.revision.seq > 0]
    first = {result.hit.id for result in elders[:MAY_COME_FIRST]}
    for _ in range(LONGEST_CHAIN):
        by_id = {result.hit.id: result for result in elders}
        if not (found := _likeliest(subjects.sequels(db, by_id), first)):
            return
        heads = present.heads(db, (pair.newer for pair in found), reach)
        new = describe([seq for seq in dict.fromkeys(heads.values()) if seq not in known])
        known |= {result.revision.seq: result for result in new}
        updates: set[str] = set()
        for pair in found:
            older, newer = by_id[pair.older], known.get(heads.get(pair.newer, 0))
            if newer and (later := _judged(pair, older, newer, wanted, asked_terms)):
                older.later.append(later)
                updates.update([newer.hit.id] if later.chance >= LIKELY else ())
        for older in elders:
            older.later.sort(key=lambda later: later.chance, reverse=True)
            _keep(older, LIKELY, MOST_LIKELY)
        elders = [result for result in new if result.hit.id in updates]


def widen(results: Sequence[Result]) -> None:
    """Lets the first result, which a reader will believe, bring what only possibly replaces it."""
    for best in results[:1]:
        _keep(best, POSSIBLE, MOST_POSSIBLE)


def narrow(older: Result) -> None:
    """Lets a note bring only what probably replaces it."""
    older.hit.later = [later.result.hit.id for later in older.later if later.is_probable]


def promote(matches: list[Match]) -> None:
    """Lifts an update to just above its elder, or else to just below it if it tells of a change."""
    for older in sorted(matches, key=lambda match: match.revision.observed_at):
        for later in older.later if older.is_relevant else ():
            newer = later.result
            if not (isinstance(newer, Match) and later.overtakes):
                continue
            gap = older.candidate.score - newer.candidate.score
            goes_first = gap < later.overtakes and _may_go_first(older, newer, later.tells)
            if goes_first or later.tells:
                is_behind = gap > 0 or (gap == 0 and matches.index(newer) > matches.index(older))
                if is_behind and (lift := gap + (MARGIN if goes_first else -MARGIN)) > 0:
                    newer.candidate.credit("update", lift)
                newer.is_relevant = True
    sort(matches)


def _may_go_first(older: Match, newer: Match, tells: bool) -> bool:
    if older.revision.is_users_word and not newer.revision.is_users_word:
        return False
    if newer.candidate.meaning["vector"] < BEARS_FROM or is_apart(older, newer):
        return False
    is_nearer_home = older.shares.get("folder", 0) > newer.shares.get("folder", 0)
    return tells or not (is_nearer_home or newer.hit.id in older.hit.contradicts)


def keep_runner_up(matches: list[Match]) -> None:
    """Keeps a later note that matches next best, as it may be a correction that was not paired."""
    notes = [match for match in matches[:RUNNERS] if subjects.has_subject(match.revision.fields)]
    if not (notes and (best := notes[0]) is matches[0] and best.is_relevant):
        return
    later = (match for match in notes if match.revision.observed_at > best.revision.observed_at)
    if (newer := next(later, None)) and newer.candidate.signals.get("vector", 0) >= BEARS_FROM:
        newer.is_relevant = True


def follow_turn(matches: list[Match]) -> None:
    """Lifts the best that the user has said on the query since the conversation of the best match.

    A turn has several subjects, and a new value is often an aside in it. So the turn is not near
    the earlier one as a whole, and only the query's tokens can find it.
    """
    if not (matches and (best := matches[0]).is_relevant and best.candidate.thread):
        return

    def closeness(match: Match) -> float:
        return match.candidate.meaning["late"]

    since = [
        match
        for match in matches
        if match.candidate.thread not in (None, best.candidate.thread)
        and match.revision.is_users_word
        and match.revision.observed_at > best.revision.observed_at
        and closeness(match) >= NEARLY * closeness(best)
    ]
    if not (closest := max(since, key=closeness, default=None)):
        return
    # It may have changed more than once.
    rivals = (match for match in since if closeness(match) >= AS_WELL * closeness(closest))
    latest = max(rivals, key=lambda match: (match.revision.observed_at, closeness(match)))
    for newer in [closest] if latest is closest else [closest, latest]:
        newer.is_relevant = True
        if matches.index(newer) >= LATER_TURN_PLACE:
            gap = matches[LATER_TURN_PLACE - 1].candidate.score - newer.candidate.score
            newer.candidate.credit("update", gap + MARGIN)
            sort(matches)
        others = [later for later in best.later if later.result is not newer]
        best.later = [Later(newer, LIKELY), *others]
    _keep(best, LIKELY, MOST_LIKELY)


def brought_by(page: Sequence[Result]) -> list[Result]:
    """Lists the later notes that a page lacks, and labels every later note with its elders."""
    shown = {result.hit.id: result for result in page}
    queue = list(page)
    for older in queue:
        for newer in (later.result for later in older.later):
            if newer.hit.id not in older.hit.later:
                continue
            if newer.hit.id not in shown:
                shown[newer.hit.id] = newer
                queue.append(newer)
            if older.hit.id not in newer.hit.earlier:
                newer.hit.earlier = [*newer.hit.earlier, older.hit.id]
    return queue[len(page) :]


def _keep(older: Result, least_chance: float, most: int) -> None:
    older.hit.later = [
        each.result.hit.id for each in older.later[:most] if each.chance >= least_chance
    ]


def _reach(wanted: Filter) -> Filter | None:
    """Whatever narrows a search, a correction comes along; but not into a view of the past."""
    if wanted.known_at is not None or wanted.valid_at is not None:
        return None
    privacy = "any" if wanted.privacy == "only" else wanted.privacy  # a pair is of one member
    return Filter(projects=wanted.projects, now=wanted.now, member=wanted.member, privacy=privacy)


def _likeliest(pairs: list[Pair], first: Collection[str]) -> list[Pair]:
    """Leaves out the pairs that no reply would bring, so that their notes need not be read."""
    counts, kept = Counter[str](), []
    for pair in pairs:
        least = POSSIBLE if pair.older in first else LIKELY
        counts[pair.older] += 1
        if pair.chance >= least and counts[pair.older] <= MOST_READ:
            kept.append(pair)
    return kept


def _judged(
    pair: Pair, older: Result, newer: Result, wanted: Filter, asked: Collection[str]
) -> Later | None:
    """Decides whether a later note comes along, and how much better an elder it may overtake."""
    is_taken = newer is older or any(later.result is newer for later in older.later)
    if is_taken or newer.revision.fields.private_to != older.revision.fields.private_to:
        return None
    judged = pair.chance, older.hit.text, newer.hit.text, asked
    if pair.tells if newer.hit.id == pair.newer else announces_change(newer.hit.text):
        return Later(newer, pair.chance, overtaking.if_told(*judged), tells=True)
    if wanted.among is not None and newer.revision.seq not in wanted.among:
        return None
    overtakes = overtaking.if_untold(*judged)
    return None if overtakes is None else Later(newer, pair.chance, overtakes)
