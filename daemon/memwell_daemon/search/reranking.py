"""A second look at the best candidates, by the cross-encoder. Its opinion is added to the score."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from memwell_daemon.index.indexer import passage_text
from memwell_daemon.search.candidates import Candidate, best_first
from memwell_daemon.search.finding import KEPT, Found
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import text_of

FEW, MANY = 5, 40
CLEAR_LEAD = 2.0  # over the runner-up, from which a second look seldom changes anything
UNEMBEDDED_CHARACTERS = 600
LEAD_IN_CHARACTERS = 120
MAX_QUERY_CHARACTERS = 400


class Trust(NamedTuple):
    weight: float  # of a logit
    reach: int  # how many of the best it may reorder


# Cross-encoders learn from questions and prose. They do little for other queries, and harm code.
FOR_TURNS, FOR_QUESTIONS = Trust(0.9, MANY), Trust(0.35, KEPT)
FOR_OTHER_QUERIES, FOR_CODE = Trust(0.2, FEW), Trust(0, 0)

_ASKING = {"how", "what", "when", "where", "which", "who", "why"}


def trust_in(found: Found, is_thorough: bool) -> Trust:
    best, question = found.ranked[:KEPT], found.question
    if 2 * sum(bool(candidate.thread) for candidate in best) > len(best):
        trust = FOR_TURNS
    elif 2 * sum(candidate.form == "code" for candidate in best) > len(best):
        trust = FOR_CODE
    elif question.text.rstrip().endswith("?") or _ASKING.intersection(question.words[:1]):
        trust = FOR_QUESTIONS
    else:
        trust = FOR_OTHER_QUERIES
    if is_thorough:
        return trust
    is_unclear = len(best) > 1 and best[0].score - best[1].score < CLEAR_LEAD
    return trust._replace(reach=min(trust.reach, FEW) if is_unclear else 0)


def passages(db: Db, found: Found, count: int) -> list[str]:
    """What the model reads of each of the best. A turn comes after the end of the one before."""
    best = found.ranked[:count]
    before = {r.seq: r.fields for r in revisions.by_seq(db, (c.before for c in best if c.before))}

    def passage(candidate: Candidate) -> str:
        fields = found.revisions[candidate.seq].fields
        start, stop = candidate.passage or (0, UNEMBEDDED_CHARACTERS)
        own = passage_text(fields, text_of(fields.content)[start:stop])
        if start or not (earlier := before.get(candidate.before or 0)):
            return own
        if len(lead_in := text_of(earlier.content)) > LEAD_IN_CHARACTERS:
            lead_in = lead_in[-LEAD_IN_CHARACTERS:].partition(" ")[2]
        return f"{passage_text(earlier, lead_in)} {own}"

    return [passage(candidate) for candidate in best]


def rerank(
    found: Found,
    texts: Sequence[str],
    weight: float,
    score: Callable[[str, str], float],
    threads: ThreadPoolExecutor,
    seconds: float,
) -> int:
    """Reorders as many of the best as time allows, among themselves. Returns how many."""
    deadline = time.monotonic() + seconds
    query = found.question.text[:MAX_QUERY_CHARACTERS]

    def in_time(text: str) -> float:
        return score(query, text) if time.monotonic() < deadline else math.nan

    logits = list(threads.map(in_time, texts))
    count = next((at for at, logit in enumerate(logits) if math.isnan(logit)), len(logits))
    if count > 1:
        # Counted from the worst of them, so that none falls below one that was not looked at.
        floor = min(logits[:count])
        for candidate, logit in zip(found.ranked[:count], logits, strict=False):
            candidate.credit("reranker", weight * (logit - floor))
        found.ranked = best_first(found.ranked)
    return count
