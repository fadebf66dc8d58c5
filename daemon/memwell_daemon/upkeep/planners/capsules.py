"""Old memories of little value, gathered by topic."""

import math
from collections.abc import Iterator

from memwell_daemon.core import budget
from memwell_daemon.upkeep.planners import topics
from memwell_daemon.upkeep.records import (
    ORDINARY,
    Action,
    Note,
    Rules,
    by_scope,
    oldest_first,
    versions,
)

MOST_ORIGINALS = 50
FEWEST_TOKENS = 200  # less would hardly shrink
ORDINARY_PATIENCE = 3  # times as long as for an unimportant memory


def plan(notes: list[Note], rules: Rules) -> Iterator[Action]:
    for scope in by_scope(notes):
        old = oldest_first([note for note in scope if _is_of_little_value(note, rules)])
        having, left = topics.ranked(old), {note.id for note in old}
        for capsule in scope:
            on_topic = having.get(topics.of_label(capsule.topic), ()) if capsule.topic else ()
            room = max(MOST_ORIGINALS - capsule.holds, 0)
            if joining := [note for note in on_topic if note.id in left][:room]:
                left.difference_update(note.id for note in joining)
                yield _condense(joining, capsule.topic, rules, capsule)
        for topic, on_topic in having.items():
            group = [note for note in on_topic if note.id in left]
            if topic[0].isdigit() or len(group) < topics.FEWEST or not _would_shrink(group):
                continue
            left.difference_update(note.id for note in group)
            label, parts = topics.label(topic, group), math.ceil(len(group) / MOST_ORIGINALS)
            for part in range(parts):
                some = group[len(group) * part // parts : len(group) * (part + 1) // parts]
                yield _condense(some, label, rules)


def _is_of_little_value(note: Note, rules: Rules) -> bool:
    if note.importance > ORDINARY or not note.may_fade or not note.is_prose:
        return False
    patience = ORDINARY_PATIENCE if note.importance == ORDINARY else 1
    return note.kind != "snippet" and note.has_lain_for(rules.condense_days * patience, rules.now)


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
        f"of little value, on one topic, and unused for {days} days or more",
        versions(*originals, *([capsule] if capsule else [])),
        into=capsule.id if capsule else None,
        topic=topic,
    )
