"""The memories that a hook puts before an agent, unasked, along with the user's prompt."""

from memwell_daemon.core.caller import Caller
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search import hits, pipeline, sequels
from memwell_daemon.search.confidence import EVERY_WORD, ON_THE_SUBJECT
from memwell_daemon.search.pipeline import Ranking, Request
from memwell_daemon.search.ranking import Match
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.sessions import brief, sessions
from memwell_daemon.sessions.attention import Attention
from memwell_daemon.store import note_files
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, distil
from memwell_daemon.text.times import now_ms

PROMPT_TOKENS = 300
PREVIEW_TOKENS = 80
QUERY_CHARACTERS = 1000
MAX_MATCHES = 3
AS_GOOD = 1.0  # points of the best score


def context(
    db: Db,
    searcher: Searcher,
    attention: Attention,
    caller: Caller,
    scope: Scope,
    session: str,
    prompt: str,
) -> str:
    """Gives the memories that surely bear on a prompt and are new to the session, if any."""
    query = distil.strip_injected(prompt).strip()[:QUERY_CHARACTERS]
    if not query or distil.is_chatter(query):
        return ""
    audience = note_files.audience(sessions.require(db, session).agent, caller.place)
    wanted = Filter(
        projects=scope.projects, now=now_ms(), not_kinds=brief.NEVER_OFFERED, audience=audience
    )
    request = Request(
        query=query,
        wanted=wanted,
        caller=caller,
        limit=MAX_MATCHES + 1,
        least_chance=ON_THE_SUBJECT,
    )
    best, shown = _sure(pipeline.search(db, searcher, request)), attention.shown(db, session)
    sequels.widen([match for match in best if match.hit.id not in shown])
    for known in (match for match in best if match.hit.id in shown):
        sequels.narrow(known)
    with_later = [*best, *sequels.brought_by(best)]
    # What the session stored itself is in its context already.
    new = [
        r.hit for r in with_later if r.hit.id not in shown and r.revision.fields.session != session
    ]
    fitted = hits.fit(new, scope.name, brief.room_in(scope.name, PROMPT_TOKENS), PREVIEW_TOKENS)
    attention.show(db, session, {hit.id: hit.revision for hit in fitted})
    lines = "\n".join(hits.line(hit, scope.name) for hit in fitted)
    return lines and budget.fence(lines, scope.name)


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
