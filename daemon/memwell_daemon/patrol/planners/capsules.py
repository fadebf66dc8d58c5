"""Old memories of little value, gathered by topic.

A topic is a word that is used as a name, by memories that are otherwise alike.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from memwell_daemon.patrol import vocabulary
from memwell_daemon.patrol.actions import Action, Rules, versions
from memwell_daemon.patrol.corpus import ORDINARY, Note, by_scope, oldest_first
from memwell_daemon.text import budget
from memwell_daemon.text.terms import fold, is_unspaced

MOST_ORIGINALS = 50
FEWEST_TOKENS = 200  # less would hardly shrink
ORDINARY_PATIENCE = 3  # times as long as for an unimportant memory
MISCELLANY = "various topics"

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


def plan(notes: list[Note], rules: Rules) -> Iterator[Action]:
    """Plans which old memories to gather into capsules."""
    for scope in by_scope(notes):
        old = oldest_first([note for note in scope if _is_of_little_value(note, rules)])
        having, left = _index(old), {note.id for note in old}
        growing = [note for note in scope if note.topic and note.holds < MOST_ORIGINALS]
        for capsule in growing:
            topic = _of_label(capsule.topic or "")
            on_topic = [note for note in having.get(topic, ()) if _is_about(note, topic)]
            yield from _grow(capsule, on_topic, left, rules)
        yield from _gather_topics(old, left, rules)
        # What has found no topic in all this time would otherwise stay for good, or be lost.
        strays = [note for note in old if _is_of_little_value(note, rules, waits=1)]
        for capsule in growing:
            yield from _grow(capsule, strays, left, rules) if capsule.topic == MISCELLANY else ()
        yield from _gather(MISCELLANY, strays, left, rules)
        yield from _gather_topics(old, left, rules) if strays else ()


def _gather_topics(notes: list[Note], left: set[str], rules: Rules) -> Iterator[Action]:
    """Among fewer notes other topics stand out, so it repeats until it finds none."""
    count = None
    while count != len(notes := [note for note in notes if note.id in left]):
        count, having = len(notes), _index(notes)
        for topic in _ranked(notes, having):
            yield from _gather(topic, having[topic], left, rules)


def _grow(capsule: Note, notes: list[Note], left: set[str], rules: Rules) -> Iterator[Action]:
    """Like the gathering, it takes what it uses out of `left`."""
    if joining := [note for note in notes if note.id in left][: MOST_ORIGINALS - capsule.holds]:
        left.difference_update(note.id for note in joining)
        yield _condense(joining, capsule.topic, rules, capsule)


def _gather(topic: str, notes: list[Note], left: set[str], rules: Rules) -> Iterator[Action]:
    group = [note for note in notes if note.id in left]
    if len(group) < FEWEST or not _would_shrink(group):
        return
    left.difference_update(note.id for note in group)
    label, parts = _label(topic, group), math.ceil(len(group) / MOST_ORIGINALS)
    for part in range(parts):
        yield _condense(
            group[len(group) * part // parts : len(group) * (part + 1) // parts], label, rules
        )


def _is_of_little_value(note: Note, rules: Rules, waits: int = 0) -> bool:
    if note.importance > ORDINARY or not note.may_fade or not note.is_prose:
        return False
    waits += ORDINARY_PATIENCE if note.importance == ORDINARY else 1
    return note.kind != "snippet" and note.has_lain_for(rules.condense_days * waits, rules.now)


def _would_shrink(group: list[Note]) -> bool:
    texts = (note.text[: FEWEST_TOKENS * 4] for note in group[:MOST_ORIGINALS])
    return sum(map(budget.tokens, texts)) >= FEWEST_TOKENS


def _condense(
    originals: list[Note], topic: str | None, rules: Rules, capsule: Note | None = None
) -> Action:
    days = min(note.idle_days(rules.now) for note in originals)
    return Action(
        "capsules",
        "condense",
        [note.id for note in originals],
        f"of little value, and unused for {days} days or more",
        versions(*originals, *([capsule] if capsule else [])),
        into=capsule.id if capsule else None,
        topic=topic,
    )


def _index(notes: list[Note]) -> dict[str, list[Note]]:
    """The memories that have each term or `#tag`, in their order."""
    having: defaultdict[str, list[Note]] = defaultdict(list)
    for note in notes:
        for topic in (*note.terms, *{f"#{fold(tag)}" for tag in note.tags}):
            having[topic].append(note)
    return dict(having)


def _ranked(notes: list[Note], having: dict[str, list[Note]]) -> list[str]:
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


def _is_about(note: Note, topic: str) -> bool:
    """Given that it has the word."""
    return topic[0] == "#" or is_unspaced(topic) or topic in (*note.terms[:2], *note.names)


def _label(topic: str, notes: list[Note]) -> str:
    """As the memories write it."""
    return vocabulary.spellings(note.text for note in notes[:2]).get(topic, topic)


def _of_label(label: str) -> str:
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
