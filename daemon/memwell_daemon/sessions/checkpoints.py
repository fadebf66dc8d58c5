"""Checkpoints: where a session's work stands, for whoever comes next."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import msgspec

from memwell_daemon import ledger
from memwell_daemon.core.records import Notice
from memwell_daemon.ledger.events import Checkpoint, Progress
from memwell_daemon.memories.fields import redaction_notices
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import EACH, Db, Value, each
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.redaction import redact_json
from memwell_daemon.text.times import day_span, from_ms, now_ms

MOST_DAILY = 500  # checkpoints that are read for one span of time: the latest


def save(
    db: Db,
    session: Session,
    given: dict[str, Any],
    at: int | None = None,
    taken_over: Progress | None = None,
) -> tuple[Checkpoint, list[Notice]]:
    """Saves a checkpoint of a session, unless it would repeat the last one.

    `given` holds fields of `Progress`; the others carry over from the session's last one.

    The session may be anyone's and in any state. `at` is when its work stood so, if not now.
    Its first checkpoint starts from `taken_over`, the work that another session left.
    """
    clean, secrets = redact_json(given)
    last = of_session(db, session.id)
    before = last.progress if last else taken_over or Progress(goal=session.task or "")
    progress = msgspec.structs.replace(before, **{n: _tidy(value) for n, value in clean.items()})
    if "pending" not in given:
        progress.pending = [step for step in progress.pending if step not in progress.completed]
    if "next_action" not in given and progress.next_action in progress.completed:
        progress.next_action = ""
    if last and (last.progress, last.branch) == (progress, session.branch):
        return last, redaction_notices(secrets)
    checkpoint = Checkpoint(session.id, session.agent, at or now_ms(), progress, session.branch)
    ledger.record(db, session.id, checkpoint, session.agent)
    return checkpoint, redaction_notices(secrets)


def of_session(db: Db, session: str) -> Checkpoint | None:
    return next(iter(select(db, "session = ? ORDER BY clock DESC LIMIT 1", session)), None)


def latest(db: Db, projects: Sequence[int], branch: str | None = None) -> Checkpoint | None:
    return next(iter(recent(db, projects, branch, 1)), None)


def recent(db: Db, projects: Sequence[int], branch: str | None, limit: int) -> list[Checkpoint]:
    """Lists the latest checkpoints that say anything: on `branch` if it is given, else on any."""
    where = f"""project IN {EACH} AND NOT is_blank
        {"AND branch = ?" if branch else ""} ORDER BY ordered_at DESC, clock DESC LIMIT ?"""
    return select(db, where, each(projects), *filter(None, [branch]), limit)


def daily(
    db: Db, projects: Sequence[int], spans: Sequence[tuple[int, int]], zone: tzinfo | None
) -> list[Checkpoint]:
    """Gives each session's last checkpoint of each day in these spans, the latest first.

    Each has only the steps and the summary that are new that day, and is left out if nothing is.
    """
    where = f"""project IN {EACH} AND saved_at BETWEEN ? AND ?
        ORDER BY saved_at DESC, clock DESC LIMIT {MOST_DAILY}"""
    saved = [found for span in spans for found in select(db, where, each(projects), *span)]
    last = {(c.session, from_ms(c.saved_at, zone).date()): c for c in reversed(saved)}
    before = "session = ? AND saved_at < ? ORDER BY clock DESC LIMIT 1"
    days = []
    for (session, day), checkpoint in last.items():
        earlier = select(db, before, session, day_span(day, day, zone)[0])
        now, then = checkpoint.progress, earlier[0].progress if earlier else Progress()
        now.completed = [step for step in now.completed if step not in then.completed]
        now.summary = "" if now.summary == then.summary else now.summary
        if now.completed or now.summary or (now.task, now.goal) != (then.task, then.goal):
            days.append(checkpoint)
    return sorted(days, key=lambda checkpoint: checkpoint.saved_at, reverse=True)


def select(db: Db, where: str, *parameters: Value) -> list[Checkpoint]:
    query = f"SELECT (SELECT data FROM changes WHERE seq = c.seq) FROM checkpoints c WHERE {where}"
    return [msgspec.json.decode(data, type=Checkpoint) for (data,) in db.execute(query, parameters)]


def _tidy(value: str | list[str]) -> str | list[str]:
    if isinstance(value, str):
        return one_line(value)
    return list(dict.fromkeys(filter(None, map(one_line, value))))
