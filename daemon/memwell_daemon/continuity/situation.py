"""Where the work in a project stands: its last checkpoint, who has dropped out, who is at it."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.continuity import checkpoints, sessions
from memwell_daemon.continuity.checkpoints import Checkpoint
from memwell_daemon.continuity.roster import COMMAND_LINE, Roster
from memwell_daemon.continuity.sessions import Session
from memwell_daemon.store.database import Db, each

MAX_LISTED = 5
LOOKED_BACK = 50  # sessions

_IN_PROJECTS = "project IN (SELECT value FROM json_each(?))"


class Work(msgspec.Struct):
    session: Session
    goal: str


class Situation(msgspec.Struct):
    checkpoint: Checkpoint | None
    checkpointer: Session | None
    elsewhere: Checkpoint | None  # a later one, on another branch
    interrupted: list[Work]
    at_work: list[Work]


def of(
    db: Db, roster: Roster, projects: Sequence[int], own: Session | None, branch: str | None
) -> Situation:
    own_id = own.id if own else ""
    live = [id for id in roster.active_at(db) if id != own_id]
    latest = checkpoints.latest(db, projects)
    chosen = (checkpoints.latest(db, projects, branch) if branch else None) or latest
    # An agent that resumes beside another goes on with its own work.
    if chosen and chosen.session in live and (mine := checkpoints.of_session(db, own_id)):
        chosen = mine
    where = f"id IN (SELECT value FROM json_each(?)) AND {_IN_PROJECTS} ORDER BY started_at DESC"
    others = [_work(db, other) for other in sessions.select(db, where, each(live), each(projects))]
    return Situation(
        chosen,
        sessions.by_id(db, chosen.session) if chosen else None,
        latest if latest and chosen and latest.branch != chosen.branch else None,
        [_work(db, session) for session in _newly_interrupted(db, projects, own_id)],
        [work for work in others if work.goal or work.session.agent != COMMAND_LINE][:MAX_LISTED],
    )


def _newly_interrupted(db: Db, projects: Sequence[int], own_id: str) -> list[Session]:
    """Those that no other session has begun since, and so has been told of."""
    where = f"{_IN_PROJECTS} AND id != ? AND agent != ? ORDER BY started_at DESC LIMIT ?"
    recent = sessions.select(db, where, each(projects), own_id, COMMAND_LINE, LOOKED_BACK)

    def recorded(session: Session, which: str) -> int:
        query = f"SELECT {which}(seq) FROM changes WHERE subject = ? AND action = 'session'"
        return int(db.execute(query, (session.id,)).get)

    last_begun = recorded(recent[0], "min") if recent else 0
    interrupted = [session for session in recent if session.state == "interrupted"]
    return [s for s in interrupted if recorded(s, "max") >= last_begun][:MAX_LISTED]


def _work(db: Db, session: Session) -> Work:
    checkpoint = checkpoints.of_session(db, session.id)
    return Work(session, (checkpoint and checkpoint.progress.goal) or session.task or "")
