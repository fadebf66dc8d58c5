"""A search from end to end. The `search` tool, the brief, the prompt hook and chats all use it."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CHUNK, EXCHANGE, ID, Notice, Revision
from memwell_daemon.core.settings import Mode
from memwell_daemon.search import (
    chunks,
    days,
    essentials,
    excerpts,
    hits,
    lookup,
    outcomes,
    ranking,
    rerank,
    sequels,
    workplace,
)
from memwell_daemon.search.candidates import Candidate, best_first
from memwell_daemon.search.confidence import Confidence, Verdict
from memwell_daemon.search.days import Entry
from memwell_daemon.search.query import Query
from memwell_daemon.search.ranking import Match, Result
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.search.shortlist import Shortlist
from memwell_daemon.search.when import When
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter, Order

MAX_RANKED = 1000
SPARE = 3


class Request(msgspec.Struct, frozen=True, kw_only=True):
    query: str
    wanted: Filter
    caller: Caller  # whose worktree says which files are in play, and what is stale
    limit: int
    offset: int = 0
    dates: When | None = None  # from `when.read`; without it, the query's dates are only words
    include_weak: bool = False
    least_chance: float = 0.0  # give no matches if the subject is less likely to be in scope
    mode: Mode = "fast"
    is_asked: bool = False  # by a search, whose query may be an id, a key or a title
    listing: Order | None = None  # list in this order, and rank nothing
    by_day: bool = False  # list the work of the query's time, unless the query is a name
    scratch: Sequence[Revision] = ()  # the session's notes that match, which go first


class Ranking(msgspec.Struct):
    request: Request
    results: list[Result] = []  # the page that was asked for
    later: list[Result] = []  # later notes on its subjects, which the page lacks
    has_more: bool = False  # of a listing
    direct: list[Result] = []  # listed or named, and so ahead of every match
    days: list[Entry] | None = None  # all of a time's work, if that is what `direct` lists
    matches: list[Match] = []  # the best first, without regard to the page
    query: Query | None = None  # as it was read, if anything was ranked
    verdict: Verdict = Verdict()  # on the matches
    notices: list[Notice] = []
    pending: rerank.Plan | None = None  # while there is one, `finish` has yet to be called
    reranked: int = 0

    @property
    def confidence(self) -> Confidence:
        return "strong" if self.direct else self.verdict.confidence

    @property
    def is_narrowed(self) -> bool:
        """Tells whether the results must be those of a listing or a filter, and no others."""
        wanted = self.request.wanted
        plain = Filter(projects=wanted.projects, now=wanted.now)
        return bool(self.request.listing or self.direct or self.request.offset) or wanted != plain

    def focus(self, result: Result) -> int:
        """Gives the place in a result's text at which its preview should begin."""
        if result.hit.kind == EXCHANGE:
            return 0
        if self.query and isinstance(result, Match):
            return excerpts.focus(result.hit.text, result.candidate, self.query)
        dated = (entry.dated_at for entry in self.days or () if entry.seq == result.revision.seq)
        return excerpts.sentence_start(result.hit.text, next(dated, None) or 0)


def search(db: Db, searcher: Searcher, request: Request) -> Ranking:
    """Finds and ranks the memories for a request.

    In `fast` mode the ranking is always finished. In the others it may be left `pending`, so that
    the reranker can run outside the read.
    """
    found, query, wanted = Ranking(request), request.query, request.wanted
    if request.listing:
        seqs = lookup.listed(db, wanted, request.listing, request.limit + 1, request.offset)
    else:
        seqs = lookup.named(db, query, wanted) if request.is_asked else []
    if request.by_day and request.dates and not seqs:
        return _list_days(db, searcher, found, request.dates)
    # A title or key of one plain word may just as well be meant as a topic.
    is_named = seqs and not request.include_weak and (ID.fullmatch(query) or not query.isalpha())
    if request.is_asked and not (seqs or request.listing):
        seqs = essentials.asked_for(db, query, wanted)
    notes = request.scratch[request.offset if request.listing else 0 :]
    found.direct = describe(
        db, searcher, request.caller, [*notes, *_load(db, seqs, wanted)], wanted
    )
    for result in found.direct:
        result.hit.text = hits.readable(result.revision.fields)
    if not request.listing and not is_named:
        _rank(db, searcher, found)
    asked = " ".join(term.word for term in found.query.terms) if found.query else ""
    attach_later(db, searcher, request.caller, [*found.direct, *found.matches], wanted, asked)
    if not found.pending:
        finish(searcher, found)
    return found


def _list_days(db: Db, searcher: Searcher, found: Ranking, dates: When) -> Ranking:
    request, wanted = found.request, found.request.wanted
    found.days = days.entries(db, wanted, dates)
    page = found.days[request.offset :][: request.limit]
    loaded = _load(db, [entry.seq for entry in page], wanted)
    found.results = found.direct = describe(db, searcher, request.caller, loaded, wanted)
    for entry, result in zip(page, found.results, strict=True):
        result.hit.date_match = "observation" if entry.dated_at is None else "content"
    attach_later(db, searcher, request.caller, found.results, wanted)
    found.later = sequels.brought_by(found.results)
    found.has_more = len(found.days) > request.offset + request.limit
    return found


def _rank(db: Db, searcher: Searcher, found: Ranking) -> None:
    request = found.request
    wanted = msgspec.structs.replace(request.wanted, through_capsules=True)
    dates, count = request.dates or When(request.query), request.offset + request.limit
    count = min(count, MAX_RANKED)
    space, found.notices = searcher.space(db, request.caller)

    def shortlist(among: Filter) -> Shortlist:
        return Shortlist(db, dates, among, space, searcher.words, count)

    ranked = chunks.rank(shortlist, wanted, dates.rest)
    found.query, scored, found.verdict = outcomes.among_turns(db, shortlist, wanted, ranked)
    _, chance, relevant = found.verdict
    if chance < request.least_chance or not (relevant or request.include_weak):
        return

    # The adjustments, here and in `finish`, come after the judging: none can hide a match.
    ranking.weigh_links_and_facts(db, wanted, scored)

    # Text is read only for those that the later steps could still bring onto the page.
    count = max(count + SPARE, rerank.MANY if request.mode == "quality" else 0)
    scored, relevant_seqs = best_first(scored), {candidate.seq for candidate in relevant}
    notes = [c for c in scored if c.kind != CHUNK]  # chunks must not displace a note's update
    kept = {c.seq for some in (scored, notes, best_first(relevant)) for c in some[:count]}
    best = [candidate for candidate in scored if candidate.seq in kept]

    def matches(chosen: list[Candidate]) -> list[Match]:
        loaded = _load(db, [candidate.seq for candidate in chosen], wanted)
        described = zip(describe(db, searcher, request.caller, loaded, wanted), chosen, strict=True)
        return [
            Match(r.revision, r.hit, c.shares, [], c, c.seq in relevant_seqs) for r, c in described
        ]

    found.matches = matches(best)  # the weak too: one may be a relevant one's update, or its rival
    for match in found.matches:
        match.hit.by_former_words = bool(match.candidate.former)
    outcomes.drop_withdrawn(db, found.matches)
    outcomes.follow_amendment(db, searcher.words, found.matches)
    workplace.weigh_files(db, searcher.worktrees, request.caller, found.matches)
    if request.mode != "fast":
        is_thorough = request.mode == "quality"
        found.pending, notices = rerank.plan(db, searcher, found.query, found.matches, is_thorough)
        found.notices += notices


def finish(searcher: Searcher, found: Ranking) -> None:
    """Reranks if that is pending, settles contradictions, and cuts the page. It needs no read."""
    request = found.request
    if plan := found.pending:
        found.reranked, notices = rerank.run(searcher, plan, found.matches)
        found.pending, found.notices = None, found.notices + notices
    sequels.promote(found.matches)
    sequels.follow_turn(found.matches)
    ranking.apply_precedence(found.matches)
    if request.is_asked:
        sequels.keep_runner_up(found.matches)
    found.matches = [match for match in found.matches if match.is_relevant or request.include_weak]

    if request.listing:
        found.results = found.direct[: request.limit]
        found.has_more = len(found.direct) > request.limit
        found.later = sequels.brought_by(found.results)
        return
    top = max((match.candidate.score for match in found.matches), default=0.0)
    others: dict[int, Result] = {match.revision.seq: match for match in found.matches}
    named = [others.pop(result.revision.seq, result) for result in found.direct]
    for result in named:
        result.shares["name"] = top + 1 - sum(result.shares.values())
    found.results = [*named, *others.values()][request.offset :][: request.limit]
    if request.is_asked:
        sequels.widen(found.results)
    found.later = sequels.brought_by(found.results)


def attach_later(
    db: Db,
    searcher: Searcher,
    caller: Caller,
    results: Sequence[Result],
    wanted: Filter,
    asked: str = "",
) -> None:
    """Gives each result the later notes on its subject. `asked` are the query's telling words."""

    def described(seqs: list[int]) -> list[Result]:
        return describe(db, searcher, caller, _load(db, seqs, wanted), wanted)

    sequels.attach(db, results, wanted, described, asked)


def describe(
    db: Db, searcher: Searcher, caller: Caller, loaded: Sequence[Revision], wanted: Filter
) -> list[Result]:
    """Makes results of revisions, marked with their conflicts, feedback, staleness and branch."""
    drifts = searcher.anchors.drifts(db, caller, loaded) if loaded else {}
    described = hits.hits_of(db, loaded, wanted.moment, drifts)
    results = [Result(r, hit, {}, []) for r, hit in zip(loaded, described, strict=True)]
    workplace.mark_branches(db, searcher.worktrees, caller, results)
    for result in results:
        workplace.mark_folder(caller, result.revision, result.hit)
    return results


def _load(db: Db, seqs: Sequence[int], wanted: Filter) -> list[Revision]:
    loaded = revisions.by_seq(db, seqs) if seqs else []
    if wanted.known_at is None:
        return loaded
    return [revisions.rewind(db, revision, wanted.known_at) for revision in loaded]
