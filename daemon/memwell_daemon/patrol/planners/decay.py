"""Unimportant memories that lie unused. Their age sets a ceiling, so runs do not add up."""

from collections.abc import Iterator

from memwell_daemon.patrol.actions import Action, Rules, versions
from memwell_daemon.patrol.corpus import UNIMPORTANT, Note


def plan(notes: list[Note], rules: Rules) -> Iterator[Action]:
    for note in notes:
        if note.importance > UNIMPORTANT or not note.may_fade:
            continue
        if note.kind == "snippet" and note.importance > 1:
            continue  # a snippet is unimportant by default, which is nobody's judgement of it
        reason = f"importance {note.importance}, and unused for {note.idle_days(rules.now)} days"
        if note.has_lain_for(2 * rules.decay_days, rules.now):
            yield Action("decay", "archive", [note.id], reason, versions(note))
        elif note.importance > 1 and note.has_lain_for(rules.decay_days, rules.now):
            yield Action("decay", "lower", [note.id], reason, versions(note), importance=1)
