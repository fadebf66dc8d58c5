"""Signals from a candidate's words: BM25, coverage, nearness, phrases, titles and tags."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from memwell_daemon.index.postings import HEAD_WEIGHT
from memwell_daemon.search.candidates import Candidate
from memwell_daemon.search.lanes import K1, B
from memwell_daemon.search.query import MAX_PHRASE_WORDS, Query, Term
from memwell_daemon.text.terms import stem

LONGER_WORD = 0.4  # what "authentication" is worth to "auth"
SHORTEST_BEGINNING = 4
NEAR_CHARACTERS = 24
MAX_OCCURRENCES = 12


def measure(candidates: Sequence[Candidate], query: Query, average_length: float) -> None:
    """Gives each candidate its signals from the query's words."""
    total = query.total_weight
    held_terms = [term for term in query.terms if term.postings]

    @cache
    def beginnings(language: str) -> list[tuple[str, Term]]:
        return [(f" {term.stems[language]}", term) for term in held_terms]

    @cache
    def phrases(language: str) -> list[str]:
        is_short = 1 < len(query.words) <= MAX_PHRASE_WORDS
        wanted = query.phrases or ([query.words] if is_short else [])
        return [f" {' '.join(stem(word, language) for word in phrase)} " for phrase in wanted]

    for candidate in candidates:
        damping = K1 * (1 - B + B * candidate.length / average_length)
        keyword = coverage = head = 0.0
        has_head = not candidate.head.isspace()
        present, both = [], candidate.head + candidate.body
        for term in [term for start, term in beginnings(candidate.language) if start in both]:
            in_body = _frequency(term, candidate.language, candidate.body)
            in_head = _frequency(term, candidate.language, candidate.head) if has_head else 0
            if frequency := in_body + HEAD_WEIGHT * in_head:
                keyword += term.weight * frequency / (frequency + damping)
                coverage += term.weight * min(in_body + in_head, 1)
                head += term.weight * min(in_head, 1)
            if in_body >= 1:
                present.append(term)
        wanted = phrases(candidate.language)
        held = sum(phrase in candidate.body or phrase in candidate.head for phrase in wanted)
        candidate.signals |= {
            "keyword": keyword / total,
            "coverage": coverage / total,
            "title": 0.0 if candidate.speaker else head / total,
            "nearness": _nearness(present, candidate) / total,
            "phrase": held / len(wanted) if wanted else 0.0,
        }


def _frequency(term: Term, language: str, text: str) -> float:
    spelling = term.stems[language]
    if not (beginnings := text.count(f" {spelling}")):
        return 0
    whole = text.count(f" {spelling} ")
    if term.is_prefix:
        return max(whole, text.count(f" {term.word}"))
    is_telling = len(spelling) >= SHORTEST_BEGINNING and spelling.isalpha()
    return whole or (min(beginnings, 2) * LONGER_WORD if is_telling else 0)


def _nearness(present: Sequence[Term], candidate: Candidate) -> float:
    """Terms that follow one another in the query, and stand close together in the text."""
    if len(present) < 2:
        return 0.0
    spans = [_spans(f" {term.stems[candidate.language]}", candidate.body) for term in present]
    nearness = 0.0
    for (first, ones), (second, others) in pairwise(zip(present, spans, strict=True)):
        gap = min(max(c - b, a - d, 0) for a, b in ones for c, d in others)
        nearness += (first.weight + second.weight) / 2 / (1 + gap / NEAR_CHARACTERS)
    return nearness


def _spans(needle: str, text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    start = text.find(needle)
    while start >= 0 and len(spans) < MAX_OCCURRENCES:
        spans.append((start, start + len(needle)))
        start = text.find(needle, start + 1)
    return spans
