"""`search`: finding memories, or listing them."""

from datetime import datetime
from functools import partial
from typing import Annotated

import anyio
import msgspec

from memwell.errors import too_large
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import ID, Notice
from memwell_daemon.core.settings import Mode
from memwell_daemon.memories.arguments import Reference
from memwell_daemon.search import chunks, excerpts, finding, precedence, reranking, when
from memwell_daemon.search.confidence import Confidence
from memwell_daemon.search.finding import Found
from memwell_daemon.search.when import When
from memwell_daemon.sessions import scratch
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Order
from memwell_daemon.text import budget
from memwell_daemon.text.times import iso, now_ms, parse_ms, parse_time
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, counted, with_warnings
from memwell_daemon.tools.parts import files_in_search, models_in_search
from memwell_daemon.tools.parts.filtering import Narrowing, filter_of
from memwell_daemon.tools.replies import hits, related, staleness
from memwell_daemon.tools.replies.fact_lines import FactShown
from memwell_daemon.tools.replies.hits import Hit
from memwell_daemon.tools.replies.related import Related

MAX_QUERY_BYTES = 16 * 1024
MAX_RANKED = 1000
DEFAULT_BUDGET = 1500
PREVIEW_TOKENS = {"text": 120, "json": 500}  # unless a budget is given
NONE_FROM_THEN = "None of these is from then."


class Search(Narrowing, kw_only=True):
    query: (
        Annotated[str, about('A question or words; "a phrase", a prefix*. Omit it to list')] | None
    ) = None
    files: Annotated[list[Reference], about("Only about these paths", max_length=64)] | None = None
    limit: Annotated[int, about("Default 10", ge=1, le=MAX_RANKED)] = 10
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


class Searched(msgspec.Struct, omit_defaults=True):
    results: list[Hit]
    confidence: Confidence
    project: str
    warnings: list[Notice]
    omitted: int = 0  # results that the budget had no room for
    next_offset: int | None = None
    dates: Dates | None = None
    reranked: int = 0
    related: list[Related] = []
    facts: list[FactShown] = []


class Matches(msgspec.Struct):
    """What one visit to the database brings back."""

    reply: Searched
    hits: dict[int, Hit]  # by seq
    first: list[int]  # listed or named, and so ahead of anything that is ranked
    is_listing: bool
    found: Found | None
    context: related.Context


async def search(call: Call, asked: Search) -> Searched:
    query = (asked.query or "").strip()
    mode = asked.mode = asked.mode or call.services.settings.search.mode
    if len(query.encode()) > MAX_QUERY_BYTES:
        raise too_large("query", "16 KiB", "Ask with the few words that matter.")
    if query:
        await models_in_search.await_embedder(call.services)
    catch_up = partial(models_in_search.await_fresh, call.services) if query else None
    matches = await call.read(lambda db: _match(db, call, asked, query), first=catch_up)
    reply, found = matches.reply, matches.found
    if found and (asked.include_weak or found.relevant):
        reply.reranked, warnings = await models_in_search.rerank(call, found, mode)
        reply.warnings += warnings
    if found:
        precedence.apply(
            found, {h.id: h.contradicts for h in matches.hits.values() if h.contradicts}
        )
    if sum(len(hit.text) for hit in matches.hits.values()) > 200_000:
        return await anyio.to_thread.run_sync(_page, call, asked, matches)
    return _page(call, asked, matches)


def _match(db: Db, call: Call, asked: Search, query: str) -> Matches:
    scope = call.scope(db, asked.project)
    reference = parse_time("now", asked.now) if asked.now else datetime.now()
    dates = when.read(query, asked.time_windows, reference)
    known_at = parse_ms("known_at", asked.known_at, end_of_day=True)
    wanted = msgspec.structs.replace(
        filter_of(asked, scope.projects, parse_ms("now", asked.now) or now_ms()),
        known_at=dates.known_at if known_at is None else known_at,
        valid_at=parse_ms("valid_at", asked.valid_at),
        among=files_in_search.about(db, call, scope.projects, asked.files) if asked.files else None,
    )
    reply = Searched([], "strong", scope.name, _ambiguities(dates), dates=_described(dates))
    is_listing, found = not (dates.periods or dates.has_words), None
    if is_listing:
        first = chunks.listed_last(db, wanted, asked.order, asked.limit + 1, asked.offset)
    else:
        first = finding.named(db, query, wanted)
    # A title or key of one plain word may just as well be meant as a topic.
    is_settled = first and not asked.include_weak and (ID.fullmatch(query) or not query.isalpha())
    if not is_listing and not is_settled:
        space, warnings = models_in_search.space(db, call)
        count = min(asked.offset + asked.limit, MAX_RANKED)
        kept = reranking.MANY if asked.mode == "quality" else finding.KEPT
        found = finding.find(db, dates, wanted, count, space, call.services.postings, kept)
        reply.warnings += warnings
    loaded = [*revisions.by_seq(db, first), *(found.revisions.values() if found else ())]
    if wanted.known_at is not None:
        loaded = [revisions.rewind(db, revision, wanted.known_at) for revision in loaded]
    notes = scratch.find(db, call.session, query, wanted)
    notes = notes[asked.offset if is_listing else 0 :]
    loaded, first = [*notes, *loaded], [*(note.seq for note in notes), *first]
    if not first:
        reply.confidence = found.confidence if found else "none"
    if query and reply.confidence == "none" and (asked.kind or asked.tags):
        message = "Only memories of that kind or with those tags were searched."
        reply.warnings.append(Notice("narrowed", message))
    listed = staleness.hits_of(call, db, loaded, wanted.moment)
    by_seq = {revision.seq: hit for revision, hit in zip(loaded, listed, strict=True)}
    if found:
        files_in_search.break_ties(db, call, found, by_seq)
    context = related.Context()
    if not is_listing and not asked.offset:
        likely = [r for r in loaded if r.seq in first or (found and r.seq in found.relevant)]
        context = related.gather(db, call, query, likely[: asked.limit], wanted)
    reply.warnings += call.take_news(db, _budget(call, asked) // 2)
    return Matches(reply, by_seq, first, is_listing, found, context)


def _page(call: Call, asked: Search, matches: Matches) -> Searched:
    reply, found = matches.reply, matches.found
    ranked = {
        candidate.seq: candidate
        for candidate in (found.ranked if found else ())
        if found and (asked.include_weak or candidate.seq in found.relevant)
    }
    is_listing = matches.is_listing
    seqs = list(dict.fromkeys([*matches.first, *ranked]))[0 if is_listing else asked.offset :]
    page, foci = [matches.hits[seq] for seq in seqs[: asked.limit]], []
    top = max((candidate.score for candidate in ranked.values()), default=0.0)
    for seq, hit in zip(seqs, page, strict=False):
        candidate = ranked.get(seq)
        shares = dict(candidate.shares) if candidate else {}
        if not is_listing and seq in matches.first:
            shares["name"] = top + 1 - sum(shares.values())
        hit.score = round(sum(shares.values()), 4)
        hit.date_match = candidate.date_match if candidate else None
        if asked.explain and shares:
            hit.explain = {name: round(share, 4) for name, share in shares.items() if share}
        foci.append(
            excerpts.focus(hit.text, candidate, found.question) if candidate and found else 0
        )
    reply.omitted, reply.next_offset = len(page), asked.offset + len(page)  # at their longest
    room = _budget(call, asked) - call.cost(
        reply, lambda r: render(r) + budget.fence("", r.project)
    )
    room -= budget.line_cost(NONE_FROM_THEN) if reply.dates else 0
    longest = asked.budget or PREVIEW_TOKENS["json" if call.as_json else "text"]
    reply.results = hits.fit(call, page, reply.project, room, longest, foci)
    reply.omitted = len(page) - len(reply.results)
    has_more = reply.omitted or (is_listing and len(seqs) > asked.limit)
    reply.next_offset = asked.offset + len(reply.results) if has_more else None
    if matches.context.related or matches.context.facts:
        room = _budget(call, asked) - call.cost(reply, render)
        context = related.fit(call, matches.context, reply.results, reply.project, room)
        reply.related, reply.facts = context.related, context.facts
    is_inspecting = asked.explain or asked.include_weak
    if found and found.confidence == "strong" and not is_inspecting:
        call.count_uses(hit.id for hit in reply.results[:1])
    return reply


def _budget(call: Call, asked: Search) -> int:
    """A program that names no budget gets every result."""
    return asked.budget or (10**9 if call.as_json else max(DEFAULT_BUDGET, 100 * asked.limit))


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
    listed = [hits.line(hit, reply.project) for hit in reply.results]
    lines = "\n".join(listed + related.lines(reply.related, reply.facts, reply.project))
    notes = [budget.fence(lines, reply.project)] if lines else []
    if not lines and not reply.omitted:
        notes.append(f"Nothing relevant in {reply.project}.")
    elif reply.confidence != "strong" and (listed or reply.omitted):
        notes.append(f"Confidence: {reply.confidence}.")
    if dates := reply.dates:
        read = f'Read "{", ".join(dates.phrases)}" as' if dates.phrases else "Favoured"
        notes += [f"{read} {', '.join(dates.windows)}."] if dates.windows else []
        is_undated = dates.windows and listed and not any(h.date_match for h in reply.results)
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
)
