"""Turns where a transcript's work stands into its session's checkpoint."""

from typing import Any

import msgspec

from memwell_daemon.capture import hooks
from memwell_daemon.core.records import digest
from memwell_daemon.importers.rows import Handover
from memwell_daemon.ledger.events import Progress
from memwell_daemon.sessions import checkpoints
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db


def save(db: Db, session: Session, handover: Handover, at: int) -> None:
    """Saves a transcript's checkpoint. One that the agent wrote stays until the work moves on."""
    row = hooks.of(db, session.id)
    query = "SELECT may_quote FROM transcripts WHERE path = ?"
    if not row or db.execute(query, (row.path,)).get == 0:
        return
    last = checkpoints.of_session(db, session.id)
    if last and last.progress == Progress(goal=session.task or ""):
        last = None  # written only because the session ended
    goal = digest(handover.goal.encode())
    work = goal + digest(msgspec.json.encode([handover.task, handover.files]))
    is_new = last is not None and last.saved_at != row.checkpoint_at
    is_stated = is_new or (last is not None and row.is_stated and work == row.work_digest)
    if not is_stated:
        given = _progress(handover)
        if last and last.progress.goal and (row.work_digest or b"").startswith(goal):
            del given["goal"]
        elif not handover.goal:
            given |= _taken_over(db, session, handover)
        last, _ = checkpoints.save(db, session, given, max(at, last.saved_at + 1 if last else 0))
    db.execute(
        "UPDATE hooked SET work_digest = ?, checkpoint_at = ?, is_stated = ? WHERE session = ?",
        (work, last and last.saved_at, is_stated, session.id),
    )


def _progress(handover: Handover) -> dict[str, Any]:
    given = msgspec.structs.asdict(handover)
    files = given.pop("files")
    if handover.task == handover.goal:
        given["task"] = ""
    return given | {"state": f"Edited {', '.join(files)}" if files else ""}


def _taken_over(db: Db, session: Session, handover: Handover) -> dict[str, Any]:
    """A session that was only told to continue has the goal of the one before it."""
    projects = [session.project]
    earlier = checkpoints.latest(db, projects, session.branch) or checkpoints.latest(db, projects)
    if not earlier:
        return {}
    taken: dict[str, Any] = {"goal": earlier.progress.goal}
    if not (handover.completed or handover.pending):
        taken |= {"completed": earlier.progress.completed, "pending": earlier.progress.pending}
    return taken
