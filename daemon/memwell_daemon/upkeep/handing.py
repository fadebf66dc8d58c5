"""Hands out batches of turns, and takes them back, by the rules of `planners.backlog`."""

from collections.abc import Mapping, Sequence

from memwell_daemon.core.content import text_of
from memwell_daemon.core.records import new_id
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db, numbers
from memwell_daemon.upkeep import journal
from memwell_daemon.upkeep.planners import backlog
from memwell_daemon.upkeep.planners.backlog import Turn
from memwell_daemon.upkeep.records import BATCH_TAG, Batch
from memwell_daemon.upkeep.reports import Backlog

FINISHED = "its turns will not be handed out again"

_FINISHED = """SELECT turn.value FROM patrol_batches, json_each(turns) turn
    WHERE finished_at IS NOT NULL"""


def waiting(db: Db, project: int) -> tuple[list[Turn], int]:
    """The oldest of a project's turns that are yet to be distilled, and how many there are."""
    query = f"""SELECT json_group_array(seq) FROM (
        SELECT seq FROM revisions WHERE project = ? AND kind = 'turn' AND replaced_at IS NULL
        AND state = 'active' AND private_to IS NULL AND memory NOT IN ({_FINISHED})
        ORDER BY observed_at, position)"""
    seqs = numbers(db, query, project)
    turns = [
        Turn(r.memory, r.fields.speaker or "", text_of(r.fields.content), r.observed_at)
        for r in revisions.by_seq(db, seqs[: backlog.MOST_TURNS + 1])
    ]
    return turns, len(seqs)


def finished_turns(db: Db) -> set[str]:
    return {id for (id,) in db.execute(_FINISHED)}


def status(
    db: Db, scope: str, name: str, turns: Sequence[Turn], count: int, now: int, force: bool
) -> Backlog:
    """In a write to the journal."""
    batches = journal.batches(db, scope)
    if batches and batches[-1].finished_at and {t.id for t in turns} & set(batches[-1].turns):
        return Backlog(name, "busy", "a batch has just been finished; ask again", count)
    verdict = backlog.status(turns, batches, now, force)
    answer = Backlog(name, verdict.status, verdict.reason, count, turns=list(verdict.turns))
    if verdict.turns:
        ids = [turn.id for turn in verdict.turns]
        batch = Batch(new_id(), ids, [], now, count > len(ids), None)
        journal.add_batch(db, scope, batch)
        answer.batch, answer.tag = batch.id, BATCH_TAG + batch.id
    return answer


def finish(db: Db, batch: str, written: Mapping[str, int | None], now: int) -> None:
    """In a write to the journal."""
    if backlog.finish(batch, journal.batches(db, journal.scope_of_batch(db, batch)), written):
        journal.finish_batch(db, batch, written, now)
