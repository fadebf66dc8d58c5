"""Which words are topics: those that are used as names, by memories that are otherwise alike."""

import math
from collections import Counter, defaultdict
from itertools import chain

from memwell_daemon.patrol import vocabulary
from memwell_daemon.patrol.corpus import Note
from memwell_daemon.text.terms import fold, is_unspaced

FEWEST = 3  # memories that make a topic
SAMPLE = 10
ENOUGH = 30  # memories, past which a topic is no better for having more
TAG_WEIGHT, UNNAMED_WEIGHT = 4.0, 0.05
LEAST_NAMED = 0.5  # of the memories that have a word, unless they are very much alike
LEAST_COHESION, VERY_ALIKE = 0.01, 0.2

_NO_TOPICS = frozenset(
    vocabulary.terms_of(
        """good great best better bad big small large long short high low old first second last next
        current previous following same different similar specific general important significant
        main whole entire few little bit lot way right part number time example case kind type list
        mind order place point end use idea world people"""
    )
)


def index(notes: list[Note]) -> dict[str, list[Note]]:
    """The memories that have each term or `#tag`, in their order."""
    having: defaultdict[str, list[Note]] = defaultdict(list)
    for note in notes:
        for topic in (*note.terms, *{f"#{fold(tag)}" for tag in note.tags}):
            having[topic].append(note)
    return dict(having)


def ranked(notes: list[Note], having: dict[str, list[Note]]) -> list[str]:
    """The best first."""
    named = Counter(chain.from_iterable(note.names for note in notes))
    rarity = {term: math.log(1 + len(notes) / len(some)) ** 2 for term, some in having.items()}
    worth = {}
    for topic, some in having.items():
        if len(some) < FEWEST or topic[0].isdigit() or topic in _NO_TOPICS:
            continue
        sample = some[:: max(len(some) // SAMPLE, 1)][:SAMPLE]
        weight = _weight(topic, sample, named[topic] / len(some))
        if weight < LEAST_NAMED and len(set(sample[0].terms).intersection(sample[-1].terms)) < 3:
            continue  # most words end here, which spares measuring them
        cohesion = _cohesion(topic, sample, rarity)
        if weight >= LEAST_NAMED or cohesion >= VERY_ALIKE:
            worth[topic] = weight * min(len(some), ENOUGH) * cohesion
    return sorted(worth, key=lambda topic: (-worth[topic], topic))


def is_about(note: Note, topic: str) -> bool:
    """Given that it has the word."""
    return topic[0] == "#" or is_unspaced(topic) or topic in (*note.terms[:2], *note.names)


def label(topic: str, notes: list[Note]) -> str:
    """As the memories write it."""
    return vocabulary.spellings(note.text for note in notes[:2]).get(topic, topic)


def of_label(label: str) -> str:
    return label if label.startswith("#") else vocabulary.term(label)


def _weight(topic: str, sample: list[Note], named_share: float) -> float:
    if topic.startswith("#"):
        return TAG_WEIGHT
    if is_unspaced(topic):  # Chinese has no capitals or articles, but puts its topic first
        return LEAST_NAMED + sum(1 / (2 + n.terms.index(topic)) for n in sample) / len(sample)
    return UNNAMED_WEIGHT + named_share


def _cohesion(topic: str, sample: list[Note], rarity: dict[str, float]) -> float:
    """How much of their other words they have in common, rare words counting most."""
    counts = Counter(chain.from_iterable(note.terms for note in sample))
    del counts[topic]
    shared = sum(rarity[term] * count * (count - 1) for term, count in counts.items() if count > 1)
    whole = sum(rarity[term] * count for term, count in counts.items()) * (len(sample) - 1)
    return LEAST_COHESION + shared / (whole or 1)
