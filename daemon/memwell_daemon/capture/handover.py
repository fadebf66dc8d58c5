"""Turns where a transcript's work stands into its session's checkpoint."""

from typing import Any

import msgspec

from memwell_daemon.capture import hooks
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import derived_id, digest
from memwell_daemon.importers.rows import Handover, Stint
from memwell_daemon.importers.transcripts.wording import cut
from memwell_daemon.ledger.events import Progress
from memwell_daemon.projects import projects, scope
from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms

GOAL_PART = 160
OPENING = 60  # characters, by which a quotation is known however it was cut


def save_imported(db: Db, stint: Stint, caller: Caller, default: str | None) -> None:
    """Gives an imported transcript a session that has ended, with a checkpoint.

    A session that hooks report on is left to them, and one that was erased does not come back.
    """
    session = sessions.by_external_id(db, stint.client, stint.id)
    if session:
        row = hooks.of(db, session.id)
        if not row or row.heard_at or stint.ended_at < (session.ended_at or 0):
            return
    else:
        writer = msgspec.structs.replace(caller, place=stint.place) if stint.project else caller
        project = scope.for_writing(db, writer, stint.project or default)[0]
        id = derived_id(project.id, "session", stint.client, stint.id)
        if changes.knows(db, id) or not _may_quote(db, stint.path):
            return
        session = Session(id, project.seq, stint.client, "ended", min(stint.started_at, now_ms()))
    session.ended_at = min(stint.ended_at, now_ms())
    session.external_id, session.branch = stint.id, stint.branch
    sessions.save(db, session)
    unheard = "INSERT OR IGNORE INTO hooked (session, heard_at, owes_brief) VALUES (?, 0, 1)"
    db.execute(unheard, (session.id,))
    save(db, session, stint.handover, session.ended_at)


def save(db: Db, session: Session, handover: Handover, at: int) -> None:
    """Saves a transcript's checkpoint. One that the agent wrote stays until the work moves on."""
    row = hooks.of(db, session.id)
    if not row or not _may_quote(db, row.path):
        return
    last = checkpoints.of_session(db, session.id)
    if last and last.progress == Progress(goal=session.task or ""):
        last = None  # written only because the session ended
    goal = digest((handover.goal + handover.lately).encode())
    work = goal + digest(msgspec.json.encode([handover.stage, handover.files]))
    is_new = last is not None and last.saved_at != row.checkpoint_at
    is_stated = is_new or (last is not None and row.is_stated and work == row.work_digest)
    if not is_stated:
        given = _progress(handover, _erased(db, session, handover))
        if last and last.progress.goal and (row.work_digest or b"").startswith(goal):
            del given["goal"]
        elif not handover.goal and row.heard_at:
            given |= _taken_over(db, session, handover)
        last, _ = checkpoints.save(db, session, given, max(at, last.saved_at + 1 if last else 0))
    db.execute(
        "UPDATE hooked SET work_digest = ?, checkpoint_at = ?, is_stated = ? WHERE session = ?",
        (work, last and last.saved_at, is_stated, session.id),
    )


def _may_quote(db: Db, path: str | None) -> bool:
    return bool(db.execute("SELECT may_quote FROM transcripts WHERE path = ?", (path,)).get != 0)


def _erased(db: Db, session: Session, handover: Handover) -> list[str]:
    """Lists the openings of the quotations whose turns have been erased."""
    project = projects.id_of(db, session.project)

    def is_erased(identity: str) -> bool:
        id = derived_id(project, identity)
        return changes.knows(db, id) and not revisions.current(db, id)

    gone = (text for text, turns in handover.sources.items() if any(map(is_erased, turns)))
    return [text.rstrip(" .:")[:OPENING] for text in gone]


def _progress(handover: Handover, erased: list[str]) -> dict[str, Any]:
    def kept(text: str) -> str:
        return "" if any(opening in text for opening in erased) else text

    goal = kept(handover.goal)
    if lately := kept(handover.lately):
        goal = f"{cut(goal, GOAL_PART)} Lately: {cut(lately, GOAL_PART)}"
    return {
        "goal": goal,
        "task": "" if handover.task == handover.goal else kept(handover.task),
        "summary": kept(handover.summary),
        "completed": list(filter(kept, handover.completed)),
        "pending": list(filter(kept, handover.pending)),
        "next_action": kept(handover.next_action),
        "state": f"Edited {', '.join(handover.files)}" if handover.files else "",
    }


def _taken_over(db: Db, session: Session, handover: Handover) -> dict[str, Any]:
    """A session that was only told to continue has the goal of the one before it."""
    own = [session.project]
    earlier = checkpoints.latest(db, own, session.branch) or checkpoints.latest(db, own)
    if not earlier:
        return {}
    taken: dict[str, Any] = {"goal": earlier.progress.goal}
    if not (handover.completed or handover.pending):
        taken |= {"completed": earlier.progress.completed, "pending": earlier.progress.pending}
    return taken
