"""Old memories of little value, gathered by topic."""

import math
from collections.abc import Iterator

from memwell_daemon.patrol.actions import Action, Rules, versions
from memwell_daemon.patrol.corpus import ORDINARY, Note, by_scope, oldest_first
from memwell_daemon.patrol.planners import topics
from memwell_daemon.text import budget

MOST_ORIGINALS = 50
FEWEST_TOKENS = 200  # less would hardly shrink
ORDINARY_PATIENCE = 3  # times as long as for an unimportant memory
MISCELLANY = "various topics"


def plan(notes: list[Note], rules: Rules) -> Iterator[Action]:
    for scope in by_scope(notes):
        old = oldest_first([note for note in scope if _is_of_little_value(note, rules)])
        having, left = topics.index(old), {note.id for note in old}
        growing = [note for note in scope if note.topic and note.holds < MOST_ORIGINALS]
        for capsule in growing:
            topic = topics.of_label(capsule.topic or "")
            on_topic = [note for note in having.get(topic, ()) if topics.is_about(note, topic)]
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
        count, having = len(notes), topics.index(notes)
        for topic in topics.ranked(notes, having):
            yield from _gather(topic, having[topic], left, rules)


def _grow(capsule: Note, notes: list[Note], left: set[str], rules: Rules) -> Iterator[Action]:
    """Like the gathering, it takes what it uses out of `left`."""
    if joining := [note for note in notes if note.id in left][: MOST_ORIGINALS - capsule.holds]:
        left.difference_update(note.id for note in joining)
        yield _condense(joining, capsule.topic, rules, capsule)


def _gather(topic: str, notes: list[Note], left: set[str], rules: Rules) -> Iterator[Action]:
    group = [note for note in notes if note.id in left]
    if len(group) < topics.FEWEST or not _would_shrink(group):
        return
    left.difference_update(note.id for note in group)
    label, parts = topics.label(topic, group), math.ceil(len(group) / MOST_ORIGINALS)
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
