"""The memories that a hook puts before an agent, unasked, along with the user's prompt."""

from typing import Any

from msgspec.structs import replace

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import EXCHANGE
from memwell_daemon.core.settings import Hooks
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search import hits, outcomes, pipeline, sequels
from memwell_daemon.search.confidence import EVERY_WORD, ON_THE_SUBJECT
from memwell_daemon.search.pipeline import Ranking, Request
from memwell_daemon.search.ranking import Match, Result
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.sessions import brief, sessions
from memwell_daemon.sessions.attention import Attention
from memwell_daemon.store import note_files
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, distil
from memwell_daemon.text.distil import pasted, reactions
from memwell_daemon.text.times import now_ms

PROMPT_TOKENS, NOTES_TOKENS = 500, 300
PREVIEW_TOKENS = 80
QUERY_CHARACTERS = 1000
MAX_MATCHES = 3
AS_GOOD = 1.0  # points of the best score
# An exchange is on the prompt's problem from this cosine, if that and the weight of the terms in
# common come to enough. "Run the tests" is near to many exchanges, and needs none.
NEAR, PER_COSINE, PER_WEIGHT, ENOUGH = 0.3, 8.0, 0.44, 6.4
MOST_EXCHANGES, NEARLY_AS_GOOD = 8, 9.0
SUGGESTION = "If this corrects you or sets a lasting rule, store that with Memwell's `remember`."


def context(
    db: Db,
    searcher: Searcher,
    attention: Attention,
    caller: Caller,
    scope: Scope,
    session: str,
    prompt: str,
    chosen: Hooks,
) -> str:
    """Gives what surely bears on a prompt and is new to the session, if anything does."""
    query = distil.strip_injected(prompt).strip()[:QUERY_CHARACTERS]
    if not query or distil.is_chatter(query):
        return ""
    shown = attention.shown(db, session)
    audience = note_files.audience(sessions.require(db, session).agent, caller.place)
    every = Filter(projects=scope.projects, now=now_ms(), audience=audience)

    def search(wanted: Filter, **more: Any) -> Ranking:
        request = Request(query=query, wanted=wanted, caller=caller, **more)
        return pipeline.search(db, searcher, request)

    def is_new(result: Result) -> bool:
        """What the session stored itself is in its context already."""
        return result.hit.id not in shown and result.revision.fields.session != session

    notes = replace(every, not_kinds=brief.NEVER_OFFERED)
    found = search(notes, limit=MAX_MATCHES + 1, least_chance=ON_THE_SUBJECT)
    new = [result.hit for result in _with_later_notes(_sure(found), shown) if is_new(result)]
    told = hits.fit(new, scope.name, brief.room_in(scope.name, NOTES_TOKENS), PREVIEW_TOKENS)
    suggests = chosen.suggest_remember and reactions.corrects(pasted.split(query)[0])
    after = [SUGGESTION] if suggests else []
    if chosen.past_exchanges:
        spent = [*(hits.line(hit, scope.name) for hit in told), *after]
        room = brief.room_in(scope.name, PROMPT_TOKENS) - sum(map(budget.line_cost, spent))
        found = search(replace(every, kinds=[EXCHANGE]), limit=MOST_EXCHANGES, include_weak=True)
        if found.query and (alike := list(filter(is_new, _on_the_problem(found, session)))):
            told += [match.hit for match in outcomes.share(alike, found.query, scope.name, room)]
    attention.show(db, session, {hit.id: hit.revision for hit in told})
    lines = "\n".join(hits.line(hit, scope.name) for hit in told)
    return "\n".join([budget.fence(lines, scope.name), *after] if lines else after)


def _with_later_notes(best: list[Match], shown: set[str]) -> list[Result]:
    sequels.widen([match for match in best if match.hit.id not in shown])
    for known in (match for match in best if match.hit.id in shown):
        sequels.narrow(known)
    return [*best, *sequels.brought_by(best)]


def _on_the_problem(found: Ranking, session: str) -> list[Match]:
    """Picks the exchanges of other sessions that are about what the prompt is about, if any."""
    matches = [match for match in found.matches if match.revision.fields.session != session]
    if not (matches and found.query):
        return []
    nearest = max(match.candidate.meaning["vector"] for match in matches[:3])
    shared = max(match.candidate.signals["coverage"] for match in matches[:3])
    evidence = PER_COSINE * nearest + PER_WEIGHT * shared * found.query.total_weight
    if nearest < NEAR or evidence < ENOUGH:
        return []
    return [
        match
        for match in matches[:MOST_EXCHANGES]
        if match.candidate.score >= matches[0].candidate.score - NEARLY_AS_GOOD
    ]


def _sure(found: Ranking) -> list[Match]:
    """The chance says that some memory is on the subject, not which. Unasked, that is little."""
    if not found.query:
        return []
    stands_out, has_words = len(found.matches) <= MAX_MATCHES, len(found.query.terms) > 1
    return [
        match
        for match in found.matches
        if (stands_out and match.candidate.score >= found.matches[0].candidate.score - AS_GOOD)
        or (has_words and match.candidate.signals["coverage"] >= EVERY_WORD)
    ][:MAX_MATCHES]
