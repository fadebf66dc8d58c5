"""`search`: finding memories, or listing them."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated, TypeVar

import anyio
import msgspec

from memwell.errors import too_large
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Mode
from memwell_daemon.graph.walk import Step
from memwell_daemon.memories.arguments import Reference
from memwell_daemon.projects import relatives
from memwell_daemon.search import hits, lookup, outcomes, pipeline, related, sequels, when
from memwell_daemon.search.confidence import ON_THE_SUBJECT, Confidence
from memwell_daemon.search.hits import Hit
from memwell_daemon.search.pipeline import MAX_RANKED, Ranking, Request
from memwell_daemon.search.ranking import Match
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.search.when import When
from memwell_daemon.sessions import scratch
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Order
from memwell_daemon.text import budget
from memwell_daemon.text.times import iso, now_ms, parse_ms, parse_time
from memwell_daemon.tools import day_lines, fact_lines
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.day_lines import Day
from memwell_daemon.tools.fact_lines import FactShown
from memwell_daemon.tools.filters import FilterArguments, filter_of, means_every_kind
from memwell_daemon.tools.hits import preview
from memwell_daemon.tools.operation import Operation, counted, with_warnings
from memwell_daemon.tools.views import graph, view

T = TypeVar("T")

MAX_QUERY_BYTES = 16 * 1024
DEFAULT_LIMIT, DEFAULT_BUDGET = 10, 1500
SHORTEST_LINE = 20  # tokens
PREVIEW_TOKENS = {"text": 120, "json": 500}  # unless a budget is given
ASKED_ONLY = 30  # tokens, of the line of an exchange that gets no sentence
EXCHANGES_ROOM = 2  # times that of another result
NONE_FROM_THEN = "None of these is from then."


class Search(FilterArguments, kw_only=True):
    query: (
        Annotated[str, about('A question or words; "a phrase", a prefix*. Omit it to list')] | None
    ) = None
    files: Annotated[list[Reference], about("Only about these paths", max_length=64)] | None = None
    limit: Annotated[int, about("Default 10", ge=1, le=MAX_RANKED)] | None = None
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0
    order: Annotated[Order, about("When listing")] = "recent"
    include_weak: Annotated[bool, about("Fill up to limit with weak matches")] = False
    mode: Annotated[Mode, about("quality reranks, slowly. Default: auto")] | None = None
    known_at: Annotated[str, about("What was recorded by then")] | None = None
    valid_at: Annotated[str, about("What was true then")] | None = None
    now: Annotated[str, about("What 'yesterday' is counted from")] | None = None
    time_windows: (
        Annotated[
            list[str],
            about("Up to 4 START/END dates to favour; [] ignores the query's", max_length=4),
        ]
        | None
    ) = None
    budget: Annotated[int, about(f"Tokens. Default {DEFAULT_BUDGET}", ge=1, le=10**7)] | None = None
    explain: Annotated[bool, about("Show what makes up each score")] = False


class Dates(msgspec.Struct, omit_defaults=True):
    """How the query's dates were read."""

    windows: list[str] = []
    phrases: list[str] = []
    known_at: str | None = None


class Related(msgspec.Struct, omit_defaults=True):
    id: str
    to: str  # the result that brought it
    path: list[Step]
    memory: Hit
    later: list[Hit] = []  # later notes on its subject, unless the reply has them already


class Searched(msgspec.Struct, omit_defaults=True):
    results: list[Hit]
    confidence: Confidence
    project: str
    warnings: list[Notice]
    omitted: int = 0  # results that the budget had no room for
    next_offset: int | None = None
    dates: Dates | None = None
    reranked: int = 0
    later: list[Hit] = []  # later notes on the results' subjects, beyond `limit` or the filters
    days: list[Day] = []  # of a question that is only about a time
    related: list[Related] = []
    facts: list[FactShown] = []


async def read_when_ready(call: Call, searcher: Searcher, function: Callable[[Db], T]) -> T:
    """Reads once the model has loaded and the latest writes are indexed, if that is soon."""
    if searcher.is_loading:  # not on a reader's thread, where it would hold up other calls
        await anyio.to_thread.run_sync(searcher.await_embedder)
    return await call.read(function, first=searcher.catch_up)


async def search(call: Call, asked: Search) -> Searched:
    query, searcher = (asked.query or "").strip(), call.services.searcher
    if len(query.encode()) > MAX_QUERY_BYTES:
        raise too_large("query", "16 KiB", "Ask with the few words that matter.")

    def read(db: Db) -> tuple[Ranking, Searched]:
        scope = call.scope(db, asked.project)
        if means_every_kind(db, asked.kind, scope.projects):
            asked.kind = None
        found = pipeline.search(db, searcher, _request(db, call, asked, query, scope.projects))
        reply = Searched([], found.confidence, scope.name, [])
        if found.days is not None:
            reply.days = day_lines.with_checkpoints(db, call, found, _budget(call, asked))
            reply.confidence = "strong" if reply.days else reply.confidence
        elif not found.request.listing and not asked.offset:
            _add_related(db, call, found, reply)
        reply.warnings = call.attendance.take_news(db, _budget(call, asked) // 2)
        if not (found.results or found.matches or asked.project or asked.budget):
            reply.warnings += relatives.nested(db, call.caller, scope.own)
        return found, reply if found.pending else _fill(call, asked, found, reply)

    def rerank() -> Searched:
        pipeline.finish(searcher, found)
        return _fill(call, asked, found, reply)

    found, reply = await (read_when_ready(call, searcher, read) if query else call.read(read))
    if found.pending:
        reply = await anyio.to_thread.run_sync(rerank)
    if found.verdict.chance >= ON_THE_SUBJECT and not (asked.explain or asked.include_weak):
        call.count_uses(hit.id for hit in reply.results[:1])
    return reply


def _request(db: Db, call: Call, asked: Search, query: str, projects: list[int]) -> Request:
    today = parse_time("now", asked.now) if asked.now else datetime.now()
    dates = when.read(query, asked.time_windows, today)
    known_at = parse_ms("known_at", asked.known_at, end_of_day=True)
    about_files = partial(lookup.about_files, db, call.services.code.anchors, call.caller, projects)
    wanted = msgspec.structs.replace(
        filter_of(asked, projects, parse_ms("now", asked.now) or now_ms()),
        known_at=dates.known_at if known_at is None else known_at,
        valid_at=parse_ms("valid_at", asked.valid_at),
        among=about_files(asked.files) if asked.files else None,
    )
    # Unless it sets a limit, an agent gets as much of a time's work as its budget holds.
    is_open = dates.is_only_a_time and not call.as_json
    limit = min(_budget(call, asked) // SHORTEST_LINE + 1, MAX_RANKED) if is_open else DEFAULT_LIMIT
    return Request(
        query=query,
        wanted=wanted,
        caller=call.caller,
        limit=asked.limit or limit,
        offset=asked.offset,
        dates=dates,
        include_weak=asked.include_weak,
        mode=asked.mode or call.services.settings.search.mode,
        is_asked=True,
        by_day=dates.is_only_a_time,
        listing=None if dates.periods or dates.has_words else asked.order,
        scratch=scratch.find(db, call.session, query, wanted),
    )


def _add_related(db: Db, call: Call, found: Ranking, reply: Searched) -> None:
    """It goes by the results as they stand before reranking, which comes after the read."""
    request, wanted = found.request, found.request.wanted
    relevant = [*found.direct, *(match for match in found.matches if match.is_relevant)]
    likely = [result.revision for result in relevant[: request.limit]]
    nodes = related.memories(db, likely, wanted, partial(view.readable, db, call, *wanted.projects))
    if nodes:
        loaded = revisions.by_seq(db, [node.revision or 0 for node in nodes])
        searcher = call.services.searcher
        described = pipeline.describe(db, searcher, call.caller, loaded, wanted)
        reach = msgspec.structs.replace(wanted, projects=[r.project for r in loaded], among=None)
        pipeline.attach_later(db, searcher, call.caller, described, reach)
        for node, result in zip(nodes, described, strict=True):
            hit, *later = (
                msgspec.structs.replace(each.hit, text=preview(call, each.hit.text))
                for each in (result, *sequels.brought_by([result]))
            )
            to = related.origin(node)
            reply.related.append(Related(node.name, to, list(node.path), hit, later))
    reply.facts = fact_lines.shown(db, call, related.facts_about(db, request.query, wanted))


def _fill(call: Call, asked: Search, found: Ranking, reply: Searched) -> Searched:
    """Fits the results into the budget, and then facts and related memories into what is left."""
    linked, facts, reply.related, reply.facts = reply.related, reply.facts, [], []
    dates, tokens = found.request.dates or When(""), _budget(call, asked)
    reply.dates, reply.reranked = _described(dates), found.reranked
    notices = [*_ambiguities(dates), *found.notices]
    if found.request.query and reply.confidence == "none" and (asked.kind or asked.tags):
        message = "Only memories of that kind or with those tags were searched."
        notices.append(Notice("narrowed", message))
    reply.warnings[:0] = notices
    described = [*found.results, *found.later]
    page = [result.hit for result in described]
    for hit, result in zip(page, described, strict=True):
        hit.score = round(sum(result.shares.values()), 4)
        hit.date_match = (
            result.candidate.date_match if isinstance(result, Match) else hit.date_match
        )
        if asked.explain and result.shares:
            hit.explain = {name: round(share, 4) for name, share in result.shares.items() if share}

    reply.omitted, reply.next_offset = len(page), asked.offset + len(page)  # at their longest
    days, reply.days = reply.days, []
    room = tokens - call.cost(reply, lambda r: render(r) + budget.fence("", r.project))
    room -= budget.line_cost(NONE_FROM_THEN) if reply.dates else 0
    longest = asked.budget or PREVIEW_TOKENS["json" if call.as_json else "text"]
    foci = [found.focus(result) for result in described]
    told = _tell_exchanges(found, reply.project, min(room, 2 * longest * len(page)))
    fitted = hits.fit(page, reply.project, room, longest, foci, is_json=call.as_json, whole=told)
    if found.days is not None:  # how many days need a heading is known only now
        room -= day_lines.cost(call, day_lines.arranged(found, days, fitted))
        fitted = hits.fit(page, reply.project, room, longest, foci, is_json=call.as_json)
        reply.days = day_lines.arranged(found, days, fitted)
    shown = {hit.id for hit in fitted}
    cut = [at for at, result in enumerate(found.results) if result.hit.id not in shown]
    # A later note that was only brought along is a result too, where nothing rules that out.
    count = len(found.results) - len(cut) if found.is_narrowed or cut else found.request.limit
    reply.results, reply.later, reply.omitted = fitted[:count], fitted[count:], len(cut)
    next_place = cut[0] if cut else len(found.results)
    reply.next_offset = (
        asked.offset + (next_place or bool(fitted)) if cut or found.has_more else None
    )
    if linked or facts:
        _fit_related(call, reply, linked, facts, tokens - call.cost(reply, render))
    return reply


def _tell_exchanges(found: Ranking, project: str, room: int) -> set[str]:
    """Pools the exchanges' part of the room, so that the best gets most. Returns their ids."""
    if not (found.query and (exchanges := outcomes.among(found.results))):
        return set()
    others = len(found.results) + len(found.later) - len(exchanges)
    part = int(room / (1 + others / (EXCHANGES_ROOM * len(exchanges))))
    outcomes.share(exchanges, found.query, project, part - ASKED_ONLY * (len(exchanges) // 4))
    return {match.hit.id for match in exchanges}


def _fit_related(
    call: Call, reply: Searched, linked: list[Related], facts: list[FactShown], room: int
) -> None:
    shown, project = {hit.id for hit in [*reply.results, *reply.later]}, reply.project
    room -= budget.tokens("Facts:\nRelated:\n" + ("" if shown else budget.fence("", project)))
    for fact in facts:
        if (cost := call.cost(fact, lambda f: fact_lines.line(f, project))) <= room:
            room -= cost
            reply.facts.append(fact)
    for item in linked:
        is_wanted = item.to in shown and item.id not in shown
        item.later = [hit for hit in item.later if hit.id not in shown]
        if is_wanted and (cost := call.cost(item, lambda i: _related_line(i, project))) <= room:
            room -= cost
            reply.related.append(item)
            shown.update([item.id, *(hit.id for hit in item.later)])


def _related_line(item: Related, project: str) -> str:
    step = item.path[-1]
    parent = step.source if step.target == item.id else step.target
    own = f"{hits.line(item.memory, project)} ({parent} {graph.arrow(step, item.id)} it)"
    return "\n".join([own, *(hits.line(hit, project) for hit in item.later)])


def _budget(call: Call, asked: Search) -> int:
    """A program that names no budget gets every result."""
    return asked.budget or (
        10**9 if call.as_json else max(DEFAULT_BUDGET, 100 * (asked.limit or 0))
    )


def _described(dates: When) -> Dates | None:
    if not dates.periods and dates.known_at is None:
        return None
    return Dates(
        [period.window for period in dates.periods],
        [period.phrase for period in dates.periods if period.phrase],
        None if dates.known_at is None else iso(dates.known_at),
    )


def _ambiguities(dates: When) -> list[Notice]:
    message = "{} could be day/month or month/day, so it was not read as a date. Write YYYY-MM-DD."
    return [Notice("ambiguous_date", message.format(text)) for text in dates.ambiguous[:4]]


def render(reply: Searched) -> str:
    shown = [*reply.results, *reply.later]
    if reply.days:
        listed = day_lines.lines(reply.days, shown, reply.project)
    else:
        listed = [hits.line(hit, reply.project) for hit in shown]
    facts = [fact_lines.line(fact, reply.project) for fact in reply.facts]
    linked = [_related_line(item, reply.project) for item in reply.related]
    extras = ["Facts:"] * bool(facts) + facts + ["Related:"] * bool(linked) + linked
    lines = "\n".join(listed + extras)
    notes = [budget.fence(lines, reply.project)] if lines else []
    if not lines and not reply.omitted:
        notes.append(f"Nothing relevant in {reply.project}.")
    elif reply.confidence != "strong" and (listed or reply.omitted):
        notes.append(f"Confidence: {reply.confidence}.")
    if dates := reply.dates:
        read = f'Read "{", ".join(dates.phrases)}" as' if dates.phrases else "Favoured"
        notes += [f"{read} {', '.join(dates.windows)}."] if dates.windows else []
        is_undated = (
            dates.windows and reply.results and not any(h.date_match for h in reply.results)
        )
        notes += [NONE_FROM_THEN] if is_undated else []
        notes += [f"As known at {dates.known_at}."] if dates.known_at else []
    if reply.omitted:
        notes.append(f"{counted(reply.omitted, 'result')} cut to fit the budget.")
    if reply.omitted and not reply.results:
        notes.append("Raise `budget`.")
    elif reply.next_offset is not None:
        notes.append(f"More: offset={reply.next_offset}.")
    return with_warnings("\n".join(notes), reply.warnings)


SEARCH = Operation(
    name="search",
    description=(
        "Find memories by meaning, words and dates; without a query, list them. Gives only what "
        "is relevant, as previews with ids."
    ),
    arguments=Search,
    handler=search,
    render=render,
    access="read",
    may_be_empty=frozenset({"time_windows"}),
)
