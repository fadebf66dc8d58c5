"""Memories that say the same. One is merged only into another that has every word of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from memwell_daemon.core.records import CAPSULE
from memwell_daemon.memories.checks import LONGEST_STATEMENT, NOT_STATEMENTS
from memwell_daemon.patrol.actions import Action, Rules, versions
from memwell_daemon.patrol.corpus import LASTING, Note, by_scope, oldest_first
from memwell_daemon.text import likeness
from memwell_daemon.text.dates import find_dates
from memwell_daemon.text.terms import normalise

OPENING_TERMS = 6
RAREST = 2  # terms by which a memory looks for its like
COMPARED = 4  # the latest memories that have each of them
LEAST_OVERLAP, NEARLY_ALL = 0.5, 0.75
FEWEST_TERMS = 5  # in a shorter memory, one more word may change the meaning
MOST_ADDED = 2  # words; more may be a condition, or a quotation's frame
MOST_PER_ACTION = 50

_PLAIN_KINDS = ("note", "fact")
_ARTICLES = frozenset({"a", "an", "the", "的", "了"})
# Symbols stay, since "x > 1" is not "x < 1", and so do marks inside a word: 1.5, a/b.
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")
_STOPS = ".,;:!。、\"'“”‘’"


def plan(notes: list[Note], apart: set[frozenset[str]], rules: Rules) -> Iterator[Action]:
    """Plans which duplicates to merge."""
    for statements in by_scope(statements_in(notes)):
        alike: defaultdict[tuple[str, ...], list[Note]] = defaultdict(list)
        openings = Counter(note.terms[:OPENING_TERMS] for note in statements)
        for note in statements:
            # Only those that open alike are worth reading closely.
            if openings[note.terms[:OPENING_TERMS]] > 1:
                alike[_wording(note)].append(note)
        merged: set[str] = set()
        for group in alike.values():
            for kept, copies in _repeats(group, apart) if len(group) > 1 else ():
                merged.update(copy.id for copy in copies)
                for start in range(0, len(copies), MOST_PER_ACTION):
                    yield _merge(kept, copies[start : start + MOST_PER_ACTION], "the same words as")
        if not rules.is_unattended:
            yield from _near_repeats([n for n in statements if n.id not in merged], apart)


def statements_in(notes: list[Note]) -> list[Note]:
    """Picks the notes that are short statements in prose, and so can be compared."""
    return [
        note
        for note in notes
        if note.is_prose
        and note.kind not in (*NOT_STATEMENTS, CAPSULE)
        and 0 < len(note.text) <= LONGEST_STATEMENT
    ]


def close_pairs(notes: list[Note], least: float) -> Iterator[tuple[Note, Note]]:
    """Pairs each memory with the earlier one that is most like it.

    The work grows in step with them.
    """
    frequency = Counter(chain.from_iterable(note.terms for note in notes))
    latest: defaultdict[str, list[Note]] = defaultdict(list)
    for note in oldest_first(notes):
        own = set(note.terms)
        shared = sorted((frequency[t], t) for t in own if frequency[t] > 1 and not t.isdigit())
        best, closest = least, None
        for _, term in shared[:RAREST]:
            for other in latest[term][-COMPARED:]:
                both = len(own.intersection(other.terms))
                if (share := both / (len(own) + len(other.terms) - both)) >= best:
                    best, closest = share, other
            latest[term].append(note)
        if closest:
            yield note, closest


def are_of_one_occasion(one: Note, other: Note) -> bool:
    """Tells whether two notes concern the same days, files and title."""
    return _circumstances(one) == _circumstances(other)


def _repeats(group: list[Note], apart: set[frozenset[str]]) -> Iterator[tuple[Note, list[Note]]]:
    kept: dict[object, list[tuple[Note, list[Note]]]] = {}
    for note in sorted(group, key=_rank, reverse=True):
        heads = kept.setdefault(_circumstances(note), [])
        for head, copies in heads[:COMPARED]:
            if _may_merge(note, head, apart):
                copies.append(note)
                break
        else:
            heads.append((note, []))
    return (pair for heads in kept.values() for pair in heads if pair[1])


def _near_repeats(notes: list[Note], apart: set[frozenset[str]]) -> Iterator[Action]:
    merged: set[str] = set()
    keepers: set[str] = set()
    for pair in close_pairs(notes, NEARLY_ALL):
        copy, kept = sorted(pair, key=lambda note: len(note.text))
        if copy.id in merged or copy.id in keepers or kept.id in merged:
            continue
        if (
            len(copy.terms) >= FEWEST_TERMS
            and set(copy.terms) <= set(kept.terms)
            and copy.importance <= kept.importance
            and _may_merge(copy, kept, apart)
            and _is_within(copy, kept)
            and likeness.compare(kept.text, copy.text) == "duplicate"
            and are_of_one_occasion(copy, kept)
        ):
            merged.add(copy.id)
            keepers.add(kept.id)
            yield _merge(kept, [copy], "says nothing beyond")


def _merge(kept: Note, copies: list[Note], why: str) -> Action:
    ids, relied_on = [copy.id for copy in copies], versions(kept, *copies)
    return Action("duplicates", "merge", ids, f"{why} {kept.id}", relied_on, into=kept.id)


def _wording(note: Note) -> tuple[str, ...]:
    tokens = (
        token.rstrip(_STOPS).lstrip("\"'“‘") for token in _TOKEN.findall(normalise(note.text))
    )
    # A path or a name in code keeps its case, and the A of "plan A" is no article.
    kept = (t for at, t in enumerate(tokens) if t and (t if at else t.lower()) not in _ARTICLES)
    return tuple(token.lower() if token.isalpha() else token for token in kept)


def _is_within(copy: Note, kept: Note) -> bool:
    shorter, longer = _wording(copy), _wording(kept)
    remaining = iter(longer)
    return len(longer) - len(shorter) <= MOST_ADDED and all(token in remaining for token in shorter)


def _circumstances(note: Note) -> object:
    """The same words about another day are another memory."""
    days = [(m.first, m.last) for m in find_dates(note.text, note.day)] if note.day else []
    return note.qualifier, note.kind == "milestone" and note.day, *days


def _may_merge(copy: Note, kept: Note, apart: set[frozenset[str]]) -> bool:
    outlives = kept.expires_at is not None and (copy.expires_at or 1 << 62) > kept.expires_at
    return (
        not (copy.is_pinned or outlives or (copy.key and kept.key))
        and set(copy.tags) <= set(kept.tags)
        and copy.kind in (kept.kind, *_PLAIN_KINDS)
        and frozenset((copy.id, kept.id)) not in apart
    )


def _rank(note: Note) -> tuple[object, ...]:
    sort = note.kind in LASTING, note.kind not in _PLAIN_KINDS
    weight = note.importance, bool(note.key), len(note.tags)
    return note.is_pinned, *sort, *weight, note.written_at or 0, note.id
