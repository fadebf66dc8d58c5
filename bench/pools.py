"""A question's candidates with their signals, kept so that weights can be tried on them."""

from typing import NamedTuple

from bench.datasets import Question
from bench.inside import Inside
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.query import Query
from memwell_daemon.search.weights import Encoder

DEPTH = {"documents": 10, "conversations": 50}  # results asked for


class Pool(NamedTuple):
    asked: Question
    query: Query
    candidates: list[Candidate]
    labels: list[str]
    usual: set[int]
    encoder: Encoder
    scope_size: int
    now: int
    by_conversation: bool


def pool(inside: Inside, asked: Question, by_conversation: bool, by_meaning: bool) -> Pool:
    depth = DEPTH["conversations" if by_conversation else "documents"]
    shortlist = inside.shortlist(asked, depth, by_meaning=by_meaning)
    labels = inside.labels([candidate.seq for candidate in shortlist.candidates])
    kept = [at for at, label in enumerate(labels) if label not in asked.ignored]
    for candidate in shortlist.candidates:
        candidate.head = candidate.body = ""  # they have been measured, and are large
    return Pool(
        asked,
        shortlist.query,
        [shortlist.candidates[at] for at in kept],
        [labels[at] for at in kept],
        shortlist.usual,
        shortlist.encoder,
        shortlist.scope_size,
        inside.scope(asked).now,
        by_conversation,
    )
