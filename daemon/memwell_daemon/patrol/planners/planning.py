"""The whole plan. A memory that one step changes is left out of the later ones."""

from collections.abc import Callable, Iterable

from memwell_daemon.patrol.actions import Action, Rules, Step
from memwell_daemon.patrol.corpus import Corpus, Note
from memwell_daemon.patrol.planners import capsules, decay, duplicates, expiry, orphans, themes
from memwell_daemon.patrol.planners.themes import Pick


def plan(corpus: Corpus, rules: Rules, picks: list[Pick] | None = None) -> list[Action]:
    planners: dict[Step, Callable[[list[Note]], Iterable[Action]]] = {
        "orphans": lambda _: orphans.plan(corpus, rules),
        "expiry": lambda notes: expiry.plan(notes, rules),
        "themes": lambda notes: themes.plan(notes, picks),
        "duplicates": lambda notes: duplicates.plan(in_force(notes, rules), corpus.apart, rules),
        "capsules": lambda notes: capsules.plan(notes, rules),
        "decay": lambda notes: decay.plan(notes, rules),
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
    """Of a plan that was seen earlier, the actions that still stand."""
    seen = set(fingerprints or ())
    return actions if fingerprints is None else [a for a in actions if a.fingerprint in seen]


def in_force(notes: list[Note], rules: Rules) -> list[Note]:
    return [note for note in notes if note.expires_at is None or note.expires_at > rules.now]
