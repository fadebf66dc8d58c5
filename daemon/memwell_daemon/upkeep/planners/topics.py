"""Which words are topics: those that are used as names, by memories that are otherwise alike."""

import math
from collections import Counter, defaultdict

from memwell_daemon.core.terms import fold, is_unspaced
from memwell_daemon.upkeep import vocabulary
from memwell_daemon.upkeep.records import Note

FEWEST = 3  # memories that make a topic
SAMPLE = 10
ENOUGH = 30  # memories, past which a topic is no better for having more
TAG_WEIGHT, UNNAMED_WEIGHT = 4.0, 0.05
LEAST_COHESION = 0.01


def ranked(notes: list[Note]) -> dict[str, list[Note]]:
    """The memories that have each term or `#tag`, in their order. The best topic comes first."""
    having: defaultdict[str, list[Note]] = defaultdict(list)
    named: Counter[str] = Counter()
    for note in notes:
        for topic in (*note.terms, *{f"#{fold(tag)}" for tag in note.tags}):
            having[topic].append(note)
        named.update(vocabulary.names_in(note.text))
    rarity = {term: math.log(1 + len(notes) / len(some)) ** 2 for term, some in having.items()}

    def worth(topic: str) -> float:
        some = having[topic]
        if len(some) < FEWEST or topic[0].isdigit():
            return 0
        if topic.startswith("#"):
            weight = TAG_WEIGHT
        else:
            weight = 1 if is_unspaced(topic) else UNNAMED_WEIGHT + named[topic] / len(some)
        return weight * min(len(some), ENOUGH) * _cohesion(topic, some, rarity)

    return {topic: having[topic] for topic in sorted(having, key=lambda t: (-worth(t), t))}


def label(topic: str, notes: list[Note]) -> str:
    """As the memories write it."""
    return vocabulary.spellings(note.text for note in notes[:SAMPLE]).get(topic, topic)


def of_label(label: str) -> str:
    return label if label.startswith("#") else vocabulary.term(label)


def _cohesion(topic: str, notes: list[Note], rarity: dict[str, float]) -> float:
    """How much of their other words a sample of them has in common, rare words counting most."""
    sample = notes[:: max(len(notes) // SAMPLE, 1)][:SAMPLE]
    counts = Counter(term for note in sample for term in note.terms)
    del counts[topic]
    shared = sum(rarity[term] * count * (count - 1) for term, count in counts.items() if count > 1)
    whole = sum(rarity[term] * count for term, count in counts.items()) * (len(sample) - 1)
    return LEAST_COHESION + shared / (whole or 1)
