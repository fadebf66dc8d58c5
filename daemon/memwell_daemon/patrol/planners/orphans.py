"""Links and entities that lead nowhere, and what a pass that never finished left behind."""

from collections.abc import Iterator

from memwell_daemon.patrol.actions import Action, Rules, versions
from memwell_daemon.patrol.corpus import Corpus, Note
from memwell_daemon.patrol.planners import backlog


def plan(corpus: Corpus, rules: Rules) -> Iterator[Action]:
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
