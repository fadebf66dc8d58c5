"""A search's results, and the adjustments to their order. `pipeline` says when each applies."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import CONDENSES, Revision
from memwell_daemon.graph.inferred import IS_RARE_SQL
from memwell_daemon.index import subjects
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.hits import Hit
from memwell_daemon.store import filters
from memwell_daemon.store.database import Db, each, each_at
from memwell_daemon.store.filters import Filter

CLEARLY_BETTER = 2.0  # points of score, from which a match keeps its place above its rival
FACTS_ENDED = -3.0
LINKED, SHARES_AN_ENTITY = 0.08, 0.02  # these only break ties

_HOLDING = f"""source != target AND relation NOT IN ('distinct', '{CONDENSES}')
    AND {filters.holds_sql("?2")} AND NOT EXISTS (SELECT 1 FROM revisions ends
        WHERE ends.memory IN (source, target)
          AND +ends.project NOT IN {each_at(3)})"""
_CONNECTIONS = f"""SELECT json_group_array(json_array(r.seq,
        CASE WHEN EXISTS (SELECT 1 FROM links WHERE source = r.memory AND {_HOLDING})
               OR EXISTS (SELECT 1 FROM links WHERE target = r.memory AND {_HOLDING})
             THEN {LINKED}
             WHEN EXISTS (SELECT 1 FROM mentions m CROSS JOIN entities e ON e.seq = m.entity
                          WHERE m.memory = r.memory AND m.counts = 1 AND {IS_RARE_SQL})
             THEN {SHARES_AN_ENTITY} END,
        (SELECT min(coalesce(valid_to <= ?2, 0)) FROM facts
         WHERE source = r.memory AND +project = r.project)))
    FROM json_each(?1) CROSS JOIN revisions r ON r.seq = value"""
_decode = msgspec.json.Decoder(list[tuple[int, float | None, int | None]]).decode


class Later(NamedTuple):
    result: "Result"
    chance: float  # that it replaces the older note
    overtakes: float = 0.0  # it goes above an older note that is less than so many points better
    tells: bool = False  # of a change

    @property
    def is_probable(self) -> bool:
        return self.chance >= subjects.PROBABLE


class Result(msgspec.Struct):
    revision: Revision
    hit: Hit
    shares: dict[str, float]  # of its score
    later: list[Later]


class Match(Result):
    """A result that was ranked, not listed or named. Its `shares` are its candidate's."""

    candidate: Candidate
    is_relevant: bool


def weigh_links_and_facts(db: Db, wanted: Filter, candidates: Sequence[Candidate]) -> None:
    """Lifts memories that are connected to others, and lowers those whose facts have all ended."""
    by_seq = {candidate.seq: candidate for candidate in candidates}
    answer = db.execute(_CONNECTIONS, (each(by_seq), wanted.moment, each(wanted.projects))).get
    for seq, connected, has_ended in _decode(answer):
        if connected and not by_seq[seq].thread:  # a turn is linked to what was distilled from it
            by_seq[seq].credit("connected", connected)
        if has_ended:
            by_seq[seq].credit("facts_ended", FACTS_ENDED)


def sort(matches: list[Match]) -> None:
    """Puts the best first. Those with equal scores keep their order."""
    matches.sort(key=lambda match: match.candidate.score, reverse=True)


def overrules(one: Result, other: Result) -> bool:
    """Tells whether `one` contradicts `other` and is the one to believe.

    What the user said goes before what an agent inferred, and then the newer.
    """

    def authority(revision: Revision) -> tuple[bool, int, int]:
        return revision.is_users_word, revision.observed_at, revision.seq

    is_rival = one.hit.id in other.hit.contradicts
    return is_rival and authority(one.revision) > authority(other.revision)


def is_apart(upper: Match, lower: Match) -> bool:
    """Tells whether only the upper is about the caller's package, which may have its own answer."""
    return upper.shares.get("folder", 0) > 0 > lower.shares.get("folder", 0)


def apply_precedence(matches: list[Match]) -> None:
    """Puts first the one to believe, unless its rival matches clearly better.

    Rivals trade places and scores, so no other result moves.
    """
    places = [place for place, match in enumerate(matches) if match.hit.contradicts]
    for index, above in enumerate(places):
        for below in places[index + 1 :]:
            upper, lower = matches[above], matches[below]
            gap = upper.candidate.score - lower.candidate.score
            if overrules(lower, upper) and (gap >= CLEARLY_BETTER or is_apart(upper, lower)):
                lower.is_relevant |= upper.is_relevant
            elif overrules(lower, upper):
                upper.candidate.credit("conflict", -gap)
                lower.candidate.credit("conflict", gap)
                lower.is_relevant |= upper.is_relevant
                matches[above], matches[below] = lower, upper
