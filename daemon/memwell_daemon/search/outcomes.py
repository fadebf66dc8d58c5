"""Exchanges in a search: each is found by its problem, and shown by how it ended.

The weights are log odds that a sentence is the one needed, fitted on `bench/session_labels.json`.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import CAPTURED_FROM, EXCHANGE
from memwell_daemon.index.words import Words
from memwell_daemon.search import chunks, hits
from memwell_daemon.search.candidates import Candidate, best_first
from memwell_daemon.search.chunks import Ranked
from memwell_daemon.search.query import Query
from memwell_daemon.search.ranking import Match, Result, sort
from memwell_daemon.search.shortlist import Shortlist
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.store import database, filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, exchanges
from memwell_daemon.text.content import text_of
from memwell_daemon.text.distil import lasting
from memwell_daemon.text.distil.sentences import Sentence
from memwell_daemon.text.exchanges import Exchange
from memwell_daemon.text.terms import terms

SPEAKERS = 5  # tokens
SCORE, KEYWORDS = 0.5, 5.5  # the exchange's; its keyword signal, which tells more than it scores
BEARING, LASTING = 1.5, 0.8  # the query's words in the sentence; its signs
NEARNESS, BEST_NEARNESS = 3.3, -5.9  # of the sentence's passage; of the exchange's nearest
FAR_BEHIND = 6.0  # the best sentence; the room that is left is not worth filling with such a one
CROWD, PLACE, LENGTH = -0.6, -0.45, -1.1  # each for a logarithm
SHORTEST = 24  # tokens; a shorter sentence, such as "no.", is no better for that
ONLY_THE_PROBLEM, AMENDED, SUMS_UP = -0.5, -1.5, 3.0
# A later exchange amends the best one if it says so, and their weighted terms have this cosine.
SAME_SUBJECT, TERMS_COMPARED = 0.22, 300
MARGIN = 0.01
# The best exchange leads the best turn, and the others within so many points follow more closely.
LEAD, WITHIN, CLOSER = 1.5, 6.0, 0.6
TURNS_SHARE = 0.45  # of the points by which an exchange's best turn is inside `WITHIN`


class _Said(NamedTuple):
    worth: float
    text: str
    match: Match


def among_turns(
    db: Db, shortlist_of: Callable[[Filter], Shortlist], wanted: Filter, everything: Ranked
) -> Ranked:
    """Ranks exchanges by themselves, and puts them among the turns that they were taken from.

    An exchange is long and a turn has its neighbours' help, so their scores do not compare.
    """

    def ranked(kind: str) -> Ranked:
        only = msgspec.structs.replace(wanted, kinds=[kind])
        return chunks.ranked(shortlist_of(only), wanted.now)

    if list(wanted.kinds) == [EXCHANGE] and everything.scored:
        return _lifted(db, everything, ranked("turn").scored)
    turns = [candidate for candidate in everything.verdict.relevant if candidate.kind == "turn"]
    is_open = not (wanted.kinds or EXCHANGE in wanted.not_kinds or wanted.thread)
    if not (turns and is_open and EXCHANGE in filters.kinds_in(db, wanted.projects)):
        return everything
    own = _lifted(db, ranked(EXCHANGE), [c for c in everything.scored if c.kind == "turn"])
    if not own.verdict.relevant:
        return everything
    best = own.scored[0].score
    relevant = [candidate for candidate in own.scored if candidate.score >= best - WITHIN]
    for candidate in own.scored:
        place = turns[0].score + LEAD - (best - candidate.score) * CLOSER
        candidate.credit("exchange", place - candidate.score)
    others, also = (
        [candidate for candidate in candidates if candidate.kind != EXCHANGE]
        for candidates in (everything.scored, everything.verdict.relevant)
    )
    verdict = everything.verdict._replace(relevant=best_first([*also, *relevant]))
    return Ranked(everything.query, best_first([*others, *own.scored]), verdict)


def among(results: Sequence[Result]) -> list[Match]:
    """Picks the exchanges that were ranked."""
    return [result for result in results if isinstance(result, Match) and _of(result)]


def share(results: Sequence[Result], query: Query, project: str, room: int) -> list[Match]:
    """Gives the exchanges, as their texts, the best of all their sentences that fit `room`.

    Returns those that got any. The others tell only what was asked.
    """
    matches = among(results)
    parsed = {match.hit.id: exchange for match in matches if (exchange := _of(match))}

    def line_cost(match: Match) -> int:
        match.hit.text = exchanges.told(parsed[match.hit.id], [])
        return budget.line_cost(hits.line(match.hit, project)) + SPEAKERS

    said = [each for m in matches for each in _sentences(m, parsed[m.hit.id], query)]
    chosen = list(_fitting(sorted(said, key=_worth, reverse=True), room, line_cost))
    for match in matches:
        own = [each.text for each in chosen if each.match is match]
        match.hit.text = exchanges.told(parsed[match.hit.id], own)
    return [match for match in matches if any(each.match is match for each in chosen)]


def follow_amendment(db: Db, words: Words, matches: list[Match]) -> None:
    """Puts ahead of the best exchange a later one that amends it, whatever the query's words."""
    found = [(match, exchange) for match in matches if (exchange := _of(match))]
    if not found or not (best := found[0][0]).is_relevant:
        return
    for match, exchange in found[1:]:
        if match.revision.observed_at > best.revision.observed_at and exchanges.amends(exchange):
            statistics = Statistics(db, words)
            ours, theirs = (_weighted_terms(each, statistics) for each in (best, match))
            if sum(weight * theirs.get(term, 0) for term, weight in ours.items()) >= SAME_SUBJECT:
                gap = best.candidate.score - match.candidate.score
                match.candidate.credit("update", gap + MARGIN)
                match.is_relevant, match.hit.earlier = True, [best.hit.id]
                best.hit.later = [match.hit.id]
                sort(matches)
                return


def drop_withdrawn(db: Db, matches: Sequence[Match]) -> None:
    """Takes out of exchanges what was also kept as a statement, and has been withdrawn since."""
    where = f"""r.kind != '{EXCHANGE}' AND r.memory IN (
        SELECT theirs.source FROM links own CROSS JOIN links theirs USING (target, relation)
        WHERE own.source = ? AND relation = '{CAPTURED_FROM}')"""
    for match in matches:
        if (exchange := _of(match)) and (kept := revisions.select(db, where, match.hit.id)):
            latest = {r.memory: r for r in sorted(kept, key=lambda r: r.number)}.values()
            gone = {text_of(r.fields.content) for r in kept}
            gone -= {text_of(r.fields.content) for r in latest if r.state == "active"}
            match.revision.fields.content = msgspec.to_builtins(exchanges.without(exchange, gone))


def _lifted(db: Db, own: Ranked, turns: Sequence[Candidate]) -> Ranked:
    """Lifts each exchange by the best turn that it quotes, which has the words that it left out."""
    leads = {turn.memory: turn.score - turns[0].score + WITHIN for turn in turns}
    sql = f"""SELECT source, target FROM json_each(?)
        CROSS JOIN links ON source = value AND relation = '{CAPTURED_FROM}'"""
    best: dict[str, float] = {}
    for exchange, turn in db.execute(sql, (database.each(c.memory for c in own.scored),)):
        best[exchange] = max(best.get(exchange, 0), leads.get(turn, 0))
    for candidate in own.scored:
        candidate.credit("turn", TURNS_SHARE * best.get(candidate.memory, 0))
    return own._replace(scored=best_first(own.scored))


def _of(match: Match) -> Exchange | None:
    fields = match.revision.fields
    return exchanges.parse(fields.content) if fields.kind == EXCHANGE else None


def _weighted_terms(match: Match, statistics: Statistics) -> dict[str, float]:
    counts = Counter(match.candidate.body.replace('"', "").split()).most_common(TERMS_COMPARED)
    weights = {
        term: (1 + math.log(n)) * statistics.weight(statistics.holders(f'"{term}"'))
        for term, n in counts
    }
    length = math.hypot(*weights.values()) or 1
    return {term: weight / length for term, weight in weights.items()}


def _worth(said: _Said) -> float:
    return said.worth


def _sentences(match: Match, exchange: Exchange, query: Query) -> Iterator[_Said]:
    language, known = match.candidate.language, [term for term in query.terms if term.postings]
    total = sum(term.weight for term in known) or 1
    count = len(exchange.rulings) + len(exchange.outcome)
    score = match.candidate.score - match.shares.get("exchange", 0)  # as among exchanges alone
    base = SCORE * score + CROWD * math.log(count or 1)
    base += KEYWORDS * match.candidate.signals["keyword"] + AMENDED * bool(match.hit.later)
    passages, whole = match.candidate.passages, match.hit.text
    base += BEST_NEARNESS * max((near for _, near in passages), default=0)

    def said(text: str, speaker: lasting.Speaker, more: float) -> _Said:
        held = set(terms(text, language)[0])
        bearing = sum(term.weight for term in known if term.stems[language] in held) / total
        odds = lasting.odds(Sentence(text, "", False), 3, speaker)
        length = math.log(max(budget.tokens(text), SHORTEST))
        middle = whole.find(text) + len(text) // 2
        nearness = next((near for stop, near in passages if stop > middle), 0)
        more += BEARING * bearing + NEARNESS * nearness + LASTING * odds + LENGTH * length
        return _Said(base + more, text, match)

    for text in filter(str.strip, exchange.rulings):
        yield said(text, "user", ONLY_THE_PROBLEM * (text[:60] in exchange.asked))
    for place, text in enumerate(filter(str.strip, exchange.outcome)):
        sums_up = place == 0 and lasting.shows("sums up", text)
        yield said(text, "assistant", PLACE * math.log1p(place) + SUMS_UP * sums_up)


def _fitting(said: list[_Said], room: int, line_cost: Callable[[Match], int]) -> Iterator[_Said]:
    opened: dict[str, int] = {}
    told: set[str] = set()
    for each in said:
        if each.worth < said[0].worth - FAR_BEHIND:
            return
        if each.match.hit.id not in opened:
            opened[each.match.hit.id] = line_cost(each.match)
        cost = budget.line_cost(each.text) + opened[each.match.hit.id]
        if cost <= room and each.text not in told:
            told.add(each.text)
            room, opened[each.match.hit.id] = room - cost, 0
            yield each
