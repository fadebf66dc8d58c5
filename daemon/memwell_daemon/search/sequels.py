"""The later notes that a note brings with it, and when one of them goes first.

Memwell can tell that two notes have one subject, but not which is true. So it shows both.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from memwell_daemon.index import subjects
from memwell_daemon.index.subjects import Sequel
from memwell_daemon.search import present
from memwell_daemon.search.ranking import Later, Match, Result, sort
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import languages
from memwell_daemon.text.terms import stem, terms, words
from memwell_daemon.text.updates import announces_change

LONGEST_CHAIN = 3
# The log odds that a later note replaces an earlier one, fitted on `bench/truth_sets`.
NEARNESS, LEAD, TELLS_OF_A_CHANGE, BIAS = 2.8, 4.8, 2.5, -4.2
# The odds from which any note brings a later one, and how many; and the same for the best match.
LIKELY, MOST_LIKELY = -1.8, 2
POSSIBLE, MOST_POSSIBLE = -3.3, 3
MAY_COME_FIRST, MOST_READ = 3, 6
PARALLEL = 0.4  # of a note's terms: one that shares as many is worded like it

# An update tells of a change, and the note that it updates is the nearest to it.
UPDATE_FROM, UPDATE_LEAD = 0.3, -0.02
# It goes first if it bears on the query itself, and the older note is not better by so many points.
BEARS_FROM, UPDATE_WITHIN = 0.15, 12.0
# What the user said in a later conversation takes this place, if its words match nearly as well.
LATER_TURN_PLACE, NEARLY = 3, 0.65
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
        heads = present.heads(db, (sequel.newer for sequel in found), reach)
        new = describe([seq for seq in dict.fromkeys(heads.values()) if seq not in known])
        known |= {result.revision.seq: result for result in new}
        updates: set[str] = set()
        for sequel in found:
            older, newer = by_id[sequel.older], known.get(heads.get(sequel.newer, 0))
            if newer and (later := _judged(sequel, older, newer, wanted, asked_terms)):
                older.later.append(later)
                updates.update([newer.hit.id] if later.is_update else ())
        for older in elders:
            older.later.sort(key=lambda later: later.odds, reverse=True)
            _keep(older, LIKELY, MOST_LIKELY)
        elders = [result for result in new if result.hit.id in updates]


def widen(results: Sequence[Result]) -> None:
    """Lets the first result, which a reader will believe, bring what only possibly replaces it."""
    for best in results[:1]:
        _keep(best, POSSIBLE, MOST_POSSIBLE)


def narrow(older: Result) -> None:
    """Lets a note bring only its updates."""
    older.hit.later = [later.result.hit.id for later in older.later if later.is_update]


def promote(matches: list[Match]) -> None:
    """Lifts an update to just above its elder, or to just below one that matches clearly better."""
    for older in sorted(matches, key=lambda match: match.revision.observed_at):
        for later in older.later if older.is_relevant else ():
            newer = later.result
            is_rival = newer.hit.id in older.hit.contradicts
            if isinstance(newer, Match) and later.is_update and not is_rival:
                gap = older.candidate.score - newer.candidate.score
                is_outranked = older.revision.is_users_word and not newer.revision.is_users_word
                bears = newer.candidate.meaning["vector"] >= BEARS_FROM
                goes_first = bears and gap < UPDATE_WITHIN and not is_outranked
                if (lift := gap + (MARGIN if goes_first else -MARGIN)) > 0:
                    newer.candidate.credit("update", lift)
                newer.is_relevant = True
    sort(matches)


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
    if newer := max(since, key=closeness, default=None):
        newer.is_relevant = True
        if matches.index(newer) >= LATER_TURN_PLACE:
            gap = matches[LATER_TURN_PLACE - 1].candidate.score - newer.candidate.score
            newer.candidate.credit("update", gap + MARGIN)
            sort(matches)
        others = [later for later in best.later if later.result is not newer]
        best.later = [Later(newer, LIKELY, False), *others]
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


def _keep(older: Result, least_odds: float, most: int) -> None:
    older.hit.later = [each.result.hit.id for each in older.later[:most] if each.odds >= least_odds]


def _reach(wanted: Filter) -> Filter | None:
    """Whatever narrows a search, a correction comes along; but not into a view of the past."""
    if wanted.known_at is not None or wanted.valid_at is not None:
        return None
    privacy = "any" if wanted.privacy == "only" else wanted.privacy  # a pair is of one member
    return Filter(projects=wanted.projects, now=wanted.now, member=wanted.member, privacy=privacy)


def _likeliest(sequels: list[Sequel], first: Collection[str]) -> list[Sequel]:
    """Leaves out the sequels that no reply would bring, so that their notes need not be read."""
    counts, kept = Counter[str](), []
    for sequel in sorted(sequels, key=lambda each: _odds(each, each.tells), reverse=True):
        least = POSSIBLE if sequel.older in first else LIKELY
        counts[sequel.older] += 1
        if _odds(sequel, sequel.tells) >= least and counts[sequel.older] <= MOST_READ:
            kept.append(sequel)
    return kept


def _odds(sequel: Sequel, tells: bool) -> float:
    return NEARNESS * sequel.nearness + LEAD * sequel.lead + TELLS_OF_A_CHANGE * tells + BIAS


def _judged(
    sequel: Sequel, older: Result, newer: Result, wanted: Filter, asked: Collection[str]
) -> Later | None:
    is_taken = newer is older or any(later.result is newer for later in older.later)
    if is_taken or newer.revision.fields.private_to != older.revision.fields.private_to:
        return None
    is_same = newer.hit.id == sequel.newer
    if not (tells := sequel.tells if is_same else announces_change(newer.hit.text)):
        is_off_topic = wanted.among is not None and newer.revision.seq not in wanted.among
        if is_off_topic or _is_parallel(older.hit.text, newer.hit.text, asked):
            return None
    is_update = tells and sequel.nearness >= UPDATE_FROM and sequel.lead >= UPDATE_LEAD
    return Later(newer, _odds(sequel, tells), is_update)


def _is_parallel(older: str, newer: str, asked: Collection[str]) -> bool:
    """Tells whether a note says the same of something else than what was asked about.

    Asked about Atlas, "Omar leads Borealis" does not follow from "Priya leads Atlas".
    """
    if not asked or (ours := _telling(older)).isdisjoint(asked):
        return False
    theirs = _telling(newer)
    is_alike = len(ours & theirs) >= PARALLEL * min(len(ours), len(theirs))
    return is_alike and bool(theirs - ours) and not (ours - theirs).isdisjoint(asked)


def _telling(text: str) -> set[str]:
    """Gives a text's terms without numbers and stop words, which make no two notes alike."""
    language = languages.detect(said := words(text))
    empty = languages.stop_words(language)
    return {stem(word, language) for word in said if word not in empty and not word.isdigit()}
