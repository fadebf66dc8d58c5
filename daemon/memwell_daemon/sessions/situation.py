"""Where the work in a project stands: its last checkpoint, who has dropped out, who is at it."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.sessions.checkpoints import Checkpoint, Progress
from memwell_daemon.sessions.roster import COMMAND_LINE, Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import EACH, Db, each

MAX_LISTED = 5
LOOKED_BACK = 50  # sessions
LOOKED_BACK_CHECKPOINTS = 5

_IN_PROJECTS = f"project IN {EACH}"


class Work(msgspec.Struct):
    session: Session
    goal: str
    next_action: str


class Situation(msgspec.Struct):
    checkpoint: Checkpoint | None
    checkpointer: Session | None
    later: Checkpoint | None  # on another branch, or of a session that left only its task
    unfinished: Checkpoint | None  # other work, from before a `checkpoint` that leaves nothing
    interrupted: list[Work]
    at_work: list[Work]


def of(
    db: Db, roster: Roster, projects: Sequence[int], own: Session | None, branch: str | None
) -> Situation:
    own_id = own.id if own else ""
    live = [id for id in roster.active_at(db) if id != own_id]
    latest = checkpoints.latest(db, projects)
    chosen = _to_go_on_from(db, projects, branch) or _to_go_on_from(db, projects, None)
    # An agent that resumes beside another goes on with its own work.
    if chosen and (mine := checkpoints.of_session(db, own_id)):
        is_other_work = mine.progress.is_unfinished and mine.progress.goal != chosen.progress.goal
        chosen = mine if chosen.session in live or is_other_work else chosen
    is_named = latest and chosen and latest.session in live and latest.branch == chosen.branch
    where = f"id IN {EACH} AND {_IN_PROJECTS} ORDER BY started_at DESC"
    others = [_work(db, other) for other in sessions.select(db, where, each(live), each(projects))]
    return Situation(
        chosen,
        sessions.by_id(db, chosen.session) if chosen else None,
        None if is_named or latest == chosen else latest,
        None if not chosen or chosen.progress.is_unfinished else _set_aside(db, projects, live),
        [_work(db, session) for session in _newly_interrupted(db, projects, own_id)],
        [work for work in others if work.goal or work.session.agent != COMMAND_LINE][:MAX_LISTED],
    )


def taken_over(db: Db, roster: Roster, session: Session, stated: Progress) -> Progress | None:
    """The unfinished work in the session's brief, if what it now states goes on with that."""
    situation = of(db, roster, [session.project], session, session.branch)
    left = situation.checkpoint
    if not left or not left.progress.is_unfinished or left.session in roster.active_at(db):
        return None
    before = left.progress
    takes_a_step = {before.next_action, *before.pending} & {*stated.completed, stated.task} - {""}
    goal = stated.goal or (before.goal if takes_a_step else session.task or before.goal)
    is_the_same = goal == before.goal
    return msgspec.structs.replace(before, task="", state="", summary="") if is_the_same else None


def _set_aside(db: Db, projects: Sequence[int], live: list[str]) -> Checkpoint | None:
    """Work that was left unfinished, and that no later checkpoint is about."""
    goals, later_sessions = set[str](), set(live)
    for checkpoint in checkpoints.recent(db, projects, None, LOOKED_BACK_CHECKPOINTS):
        is_passed = checkpoint.progress.goal in goals or checkpoint.session in later_sessions
        if checkpoint.progress.is_unfinished and not is_passed:
            return checkpoint
        goals.add(checkpoint.progress.goal)
        later_sessions.add(checkpoint.session)
    return None


def _to_go_on_from(db: Db, projects: Sequence[int], branch: str | None) -> Checkpoint | None:
    """The latest; but a session that left only its task does not hide unfinished work."""
    recent = checkpoints.recent(db, projects, branch, LOOKED_BACK_CHECKPOINTS)
    for checkpoint in recent:
        progress, session = checkpoint.progress, sessions.by_id(db, checkpoint.session)
        if progress.is_unfinished:
            return checkpoint
        if not session or progress != Progress(goal=session.task or ""):
            break
    return recent[0] if recent else None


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
    progress = checkpoint.progress if checkpoint else Progress()
    return Work(session, progress.goal or session.task or "", progress.next_action)
