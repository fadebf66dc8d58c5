"""A question's candidates with their signals, kept so that weights can be tried on them."""

from typing import NamedTuple

from bench.datasets import Question
from bench.inside import Inside
from memwell_daemon.search import question
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.weights import Reader

DEPTH = {"documents": 10, "conversations": 50}  # results asked for


class Pool(NamedTuple):
    asked: Question
    question: question.Question
    candidates: list[Candidate]
    labels: list[str]
    usual: set[int]
    reader: Reader
    scope_size: int
    now: int
    by_conversation: bool


def pool(inside: Inside, asked: Question, by_conversation: bool, by_meaning: bool) -> Pool:
    depth = DEPTH["conversations" if by_conversation else "documents"]
    gathering = inside.gathered(asked, depth, by_meaning=by_meaning)
    labels = inside.labels([candidate.seq for candidate in gathering.candidates])
    kept = [at for at, label in enumerate(labels) if label not in asked.ignored]
    for candidate in gathering.candidates:
        candidate.head = candidate.body = ""  # they have been measured, and are large
    return Pool(
        asked,
        gathering.question,
        [gathering.candidates[at] for at in kept],
        [labels[at] for at in kept],
        gathering.usual,
        gathering.reader,
        gathering.scope_size,
        inside.scope(asked).now,
        by_conversation,
    )
