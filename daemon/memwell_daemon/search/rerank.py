"""The cross-encoder's opinion of the best matches, which is added to their scores."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from memwell_daemon.core.records import Notice
from memwell_daemon.index.indexer import passage_text
from memwell_daemon.search import ranking
from memwell_daemon.search.query import Query
from memwell_daemon.search.ranking import Match
from memwell_daemon.search.searcher import Searcher, not_reranked
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import text_of

FEW, SOME, MANY = 5, 16, 40
CLEAR_LEAD = 2.0  # over the runner-up, from which reranking seldom changes anything
UNEMBEDDED_CHARACTERS = 600
LEAD_IN_CHARACTERS = 120
MAX_QUERY_CHARACTERS = 400

# The weight of a logit, and how many of the best may be reordered. Cross-encoders learn from
# questions and prose. They do little for other queries, and harm code.
FOR_TURNS, FOR_QUESTIONS, FOR_OTHER_QUERIES, FOR_CODE = (
    (0.9, MANY),
    (0.35, SOME),
    (0.2, FEW),
    (0, 0),
)

_ASKING = {"how", "what", "when", "where", "which", "who", "why"}


class Plan(NamedTuple):
    """All that reranking needs from the database, so that the model holds up no reader."""

    query: Query
    passages: list[str]  # of the best matches
    weight: float
    is_thorough: bool


def plan(
    db: Db, searcher: Searcher, query: Query, matches: Sequence[Match], is_thorough: bool
) -> tuple[Plan | None, list[Notice]]:
    """Decides whether to rerank, and reads the passages for it."""
    may_rerank = searcher.settings.search.rerank_ms and searcher.reranker.state != "off"
    if len(matches) < 2 or not (is_thorough or may_rerank):
        return None, []
    best = [match.candidate for match in matches[:SOME]]
    if 2 * sum(bool(candidate.thread) for candidate in best) > len(best):
        weight, count = FOR_TURNS
    elif 2 * sum(candidate.form == "code" for candidate in best) > len(best):
        weight, count = FOR_CODE
    elif query.text.rstrip().endswith("?") or _ASKING.intersection(query.words[:1]):
        weight, count = FOR_QUESTIONS
    else:
        weight, count = FOR_OTHER_QUERIES
    if not is_thorough:
        count = min(count, FEW) if best[0].score - best[1].score < CLEAR_LEAD else 0
    if not count:
        return None, [not_reranked("it does not help with code")] * is_thorough
    return Plan(query, _passages(db, matches[:count]), weight, is_thorough), []


def run(searcher: Searcher, plan: Plan, matches: list[Match]) -> tuple[int, list[Notice]]:
    """Reorders as many of the best as time allows, among themselves, and says how many."""
    languages = {plan.query.language, matches[0].candidate.language}
    model, notices = searcher.cross_encoder(languages, waits=plan.is_thorough)
    if not model:
        return 0, notices
    seconds = math.inf if plan.is_thorough else searcher.settings.search.rerank_ms / 1000
    deadline, asked = time.monotonic() + seconds, plan.query.text[:MAX_QUERY_CHARACTERS]

    def in_time(passage: str) -> float:
        is_late = time.monotonic() >= deadline
        return math.nan if is_late else searcher.reranker.score(model, asked, passage)

    logits = list(searcher.rerank_threads.map(in_time, plan.passages))
    count = next((at for at, logit in enumerate(logits) if math.isnan(logit)), len(logits))
    if count > 1:
        # Counted from the worst of them, so that none falls below one that was not looked at.
        floor = min(logits[:count])
        for match, logit in zip(matches[:count], logits, strict=False):
            match.candidate.credit("reranker", plan.weight * (logit - floor))
        ranking.sort(matches)
    return count, []


def _passages(db: Db, best: Sequence[Match]) -> list[str]:
    """What the model reads of each. A turn comes after the end of the one before.

    A memory that was found by the wording that it replaced comes after that.
    """
    seqs = [seq for m in best for seq in (m.candidate.before, m.candidate.former) if seq]
    before = {r.seq: r.fields for r in revisions.by_seq(db, seqs)} if seqs else {}

    def passage(match: Match) -> str:
        start, stop = match.candidate.passage or (0, UNEMBEDDED_CHARACTERS)
        own = passage_text(match.revision.fields, match.hit.text[start:stop])
        if replaced := before.get(match.candidate.former or 0):
            return f"{text_of(replaced.content)[:UNEMBEDDED_CHARACTERS]} {own}"
        if start or not (earlier := before.get(match.candidate.before or 0)):
            return own
        if len(lead_in := text_of(earlier.content)) > LEAD_IN_CHARACTERS:
            lead_in = lead_in[-LEAD_IN_CHARACTERS:].partition(" ")[2]
        return f"{passage_text(earlier, lead_in)} {own}"

    return [passage(match) for match in best]
