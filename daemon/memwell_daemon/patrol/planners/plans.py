"""The whole plan. A memory that one step changes is left out of the later ones."""

from collections.abc import Callable, Iterable, Iterator

from memwell_daemon.patrol.actions import Action, Rules, Step, versions
from memwell_daemon.patrol.corpus import UNIMPORTANT, Corpus, Note
from memwell_daemon.patrol.planners import backlog, capsules, duplicates, expiry, themes
from memwell_daemon.patrol.planners.themes import Pick


def plan(corpus: Corpus, rules: Rules, picks: list[Pick] | None = None) -> list[Action]:
    """Runs each step's planner in turn, and returns all their actions."""
    planners: dict[Step, Callable[[list[Note]], Iterable[Action]]] = {
        "orphans": lambda _: _orphans(corpus, rules),
        "expiry": lambda notes: expiry.plan(notes, rules),
        "narration": lambda notes: _narration(notes, rules),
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
    """Leaves out the notes that have expired."""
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


def _narration(notes: list[Note], rules: Rules) -> Iterator[Action]:
    """Offers to archive what capture once kept and no longer would, such as a list of changes."""
    for note in () if rules.is_unattended else notes:
        if note.is_narration and not note.is_pinned:
            reason = "capture no longer keeps such a sentence, and its turn stays"
            yield Action("narration", "archive", [note.id], reason, versions(note))


def _orphans(corpus: Corpus, rules: Rules) -> Iterator[Action]:
    """Clears links and entities that lead nowhere, and what an unfinished pass left behind."""
    for link in corpus.broken_links:
        yield Action("orphans", "unlink", [link], "one of its ends does not exist")
    for entity in corpus.bare_entities:
        yield Action("orphans", "drop_entity", [entity], "no memory mentions it")
    # Until its turns have been distilled again, what is left is the best that there is.
    done = _distilled_turns(corpus)
    redone = {batch.id for batch in corpus.batches if done.issuperset(batch.turns)}
    for note in left_behind(corpus, rules.now):
        if note.batch in redone and not note.is_pinned and note.changed_at is None:
            reason = f"the batch {note.batch} was never finished, and has been distilled again"
            yield Action("orphans", "archive", [note.id], reason, versions(note))


def left_behind(corpus: Corpus, now: int) -> list[Note]:
    """Lists the notes that were made of a batch which was never finished."""
    owned = {memory for batch in corpus.batches for memory in batch.memories}
    done = _distilled_turns(corpus)
    abandoned = {
        batch.id
        for batch in corpus.batches
        if batch.finished_at is None
        and (not backlog.is_leased(batch, now) or not done.isdisjoint(batch.turns))
    }
    return [note for note in corpus.notes if note.batch in abandoned and note.id not in owned]


def _distilled_turns(corpus: Corpus) -> set[str]:
    return {turn for batch in corpus.batches if batch.finished_at for turn in batch.turns}
