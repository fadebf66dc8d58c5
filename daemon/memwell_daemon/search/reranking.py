"""A second look at the best candidates, by the cross-encoder."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from memwell_daemon.core.content import text_of
from memwell_daemon.inference.reranker import Reranker
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.finding import RERANKED, Found
from memwell_daemon.search.indexer import passage_text

WEIGHT = 0.3
CLEAR_LEAD = 2.0  # over the runner-up, from which a second look seldom changes anything
UNEMBEDDED_CHARACTERS = 600
MAX_QUERY_CHARACTERS = 400


def is_unclear(found: Found) -> bool:
    ranked = found.ranked
    return len(ranked) > 1 and ranked[0].score - ranked[1].score < CLEAR_LEAD


def rerank(
    found: Found, reranker: Reranker, model: Any, threads: ThreadPoolExecutor, seconds: float
) -> int:
    """Reorders as many of the best as time allows, among themselves. Returns how many."""
    deadline = time.monotonic() + seconds
    query = found.question.text[:MAX_QUERY_CHARACTERS]

    def score(candidate: Candidate) -> float:
        if time.monotonic() > deadline:
            return math.nan
        return reranker.score(model, query, shown(found, candidate))

    best = found.ranked[:RERANKED]
    logits = list(threads.map(score, best))
    count = next((at for at, logit in enumerate(logits) if math.isnan(logit)), len(logits))
    if count > 1:
        # Counted from the worst of them, so that none falls below one that was not looked at.
        floor = min(logits[:count])
        for candidate, logit in zip(best[:count], logits, strict=False):
            candidate.shares["reranker"] = WEIGHT * (logit - floor)
            candidate.score += candidate.shares["reranker"]
        found.ranked.sort(key=lambda candidate: candidate.score, reverse=True)
    return count


def shown(found: Found, candidate: Candidate) -> str:
    fields = found.revisions[candidate.seq].fields
    start, stop = candidate.passage or (0, UNEMBEDDED_CHARACTERS)
    return passage_text(fields, text_of(fields.content)[start:stop])
