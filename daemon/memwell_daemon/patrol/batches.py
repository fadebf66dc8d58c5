"""Hands out batches of turns, and takes them back, by the rules of `planners.backlog`."""

from collections.abc import Mapping, Sequence

import msgspec

from memwell_daemon.core.records import new_id
from memwell_daemon.patrol.corpus import BATCH_TAG, Batch
from memwell_daemon.patrol.planners import backlog
from memwell_daemon.patrol.planners.backlog import Turn
from memwell_daemon.patrol.reports import Backlog
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db, each, numbers
from memwell_daemon.text.content import text_of

FINISHED = "its turns will not be handed out again"

_FINISHED = """SELECT turn.value FROM patrol_batches, json_each(turns) turn
    WHERE finished_at IS NOT NULL"""


def waiting(db: Db, project: int) -> tuple[list[Turn], int]:
    """Gives the oldest of a project's turns that are yet to be distilled, and counts them all."""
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
    """Hands out the next batch if one is due, or says why not. Call it inside a write."""
    batches = select(db, scope)
    if batches and batches[-1].finished_at and {t.id for t in turns} & set(batches[-1].turns):
        return Backlog(name, "busy", "a batch has just been finished; ask again", count)
    verdict = backlog.status(turns, batches, now, force)
    answer = Backlog(name, verdict.status, verdict.reason, count, turns=list(verdict.turns))
    if ids := [turn.id for turn in verdict.turns]:
        answer.batch = new_id()
        answer.tag = BATCH_TAG + answer.batch
        insert = "INSERT INTO patrol_batches VALUES (NULL, ?, ?, ?, '[]', ?, ?, NULL)"
        db.execute(insert, (scope, answer.batch, each(ids), now, count > len(ids)))
    return answer


def finish(db: Db, batch: str, written: Mapping[str, int | None], now: int) -> None:
    """Marks a batch as distilled into these memories. Call it inside a write."""
    if backlog.finish(batch, select(db, scope_of(db, batch)), written):
        update = "UPDATE patrol_batches SET memories = ?, finished_at = ? WHERE id = ?"
        db.execute(update, (each(written), now, batch))


def select(db: Db, scope: str | None = None) -> list[Batch]:
    """Lists the batches, oldest first."""
    query = """SELECT id, turns, memories, taken_at, has_more, finished_at FROM patrol_batches
        WHERE scope = coalesce(?, scope) ORDER BY seq"""
    decode = msgspec.json.decode
    return [
        Batch(id, decode(turns), decode(memories), *rest)
        for id, turns, memories, *rest in db.execute(query, (scope,))
    ]


def scope_of(db: Db, id: str) -> str:
    return str(db.execute("SELECT scope FROM patrol_batches WHERE id = ?", (id,)).get)
