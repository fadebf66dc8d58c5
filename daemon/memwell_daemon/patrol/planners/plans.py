"""The whole plan. A memory that one step changes is left out of the later ones."""

from collections.abc import Callable, Iterable, Iterator

from memwell_daemon.patrol.actions import Action, Rules, Step, versions
from memwell_daemon.patrol.corpus import UNIMPORTANT, Corpus, Note
from memwell_daemon.patrol.planners import capsules, duplicates, expiry, orphans, themes
from memwell_daemon.patrol.planners.themes import Pick


def plan(corpus: Corpus, rules: Rules, picks: list[Pick] | None = None) -> list[Action]:
    """Runs each step's planner in turn, and returns all their actions."""
    planners: dict[Step, Callable[[list[Note]], Iterable[Action]]] = {
        "orphans": lambda _: orphans.plan(corpus, rules),
        "expiry": lambda notes: expiry.plan(notes, rules),
        "themes": lambda notes: themes.plan(notes, picks),
        "duplicates": lambda notes: duplicates.plan(in_force(notes, rules), corpus.apart, rules),
        "capsules": lambda notes: capsules.plan(notes, rules),
        "decay": lambda notes: _decay(notes, rules),
    }
    actions: list[Action] = []
    notes = corpus.notes
    for step, planner in planners.items():
        if step in rules.steps:
            actions += (new := list(planner(notes)))
            taken = {id for action in new if action.versions for id in action.ids}
            notes = [note for note in notes if note.id not in taken]
    return actions


def only(actions: list[Action], fingerprints: list[str] | None) -> list[Action]:
    """Keeps the actions of an earlier plan that still hold."""
    seen = set(fingerprints or ())
    return actions if fingerprints is None else [a for a in actions if a.fingerprint in seen]


def in_force(notes: list[Note], rules: Rules) -> list[Note]:
    return [note for note in notes if note.expires_at is None or note.expires_at > rules.now]


def _decay(notes: list[Note], rules: Rules) -> Iterator[Action]:
    """Lowers or archives unused memories. Their age sets a ceiling, so runs do not add up."""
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
