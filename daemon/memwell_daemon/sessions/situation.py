"""Where the work in a project stands: its sessions, its last checkpoint, who is at it."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.ledger.events import Checkpoint, Progress
from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.sessions.roster import COMMAND_LINE, Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text import budget

MAX_LISTED = 5
GOAL_TOKENS = 30
SHORTEST_FIELD = 10
LOOKED_BACK = 50  # sessions
LOOKED_BACK_CHECKPOINTS = 5

_IN_PROJECTS = f"project IN {EACH}"
# In the order in which they keep their place when room is short.
_LABELS = {
    "goal": "goal",
    "next_action": "next action",
    "blockers": "blockers",
    "pending": "pending",
    "completed": "completed",
    "task": "task",
    "state": "state",
    "summary": "summary",
}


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
    """Reads where the work stands, as the session `own` should be told it."""
    own_id = own.id if own else ""
    live = [id for id in roster.active_at(db) if id != own_id]
    recent = checkpoints.recent(db, projects, None, LOOKED_BACK_CHECKPOINTS)
    latest = recent[0] if recent else None
    on_branch = checkpoints.recent(db, projects, branch, LOOKED_BACK_CHECKPOINTS) if branch else []
    chosen = _to_go_on_from(db, on_branch or recent)
    # An agent that resumes beside another goes on with its own work.
    if chosen and (mine := checkpoints.of_session(db, own_id)):
        is_other_work = mine.progress.is_unfinished and mine.progress.goal != chosen.progress.goal
        chosen = mine if chosen.session in live or is_other_work else chosen
    is_named = latest and chosen and latest.session in live and latest.branch == chosen.branch
    others = [_work(db, other) for other in among(db, live, projects)]
    return Situation(
        chosen,
        sessions.by_id(db, chosen.session) if chosen else None,
        None if is_named or latest == chosen else latest,
        None if not chosen or chosen.progress.is_unfinished else _set_aside(recent, live),
        [_work(db, session) for session in _newly_interrupted(db, projects, own_id)],
        [work for work in others if work.goal or work.session.agent != COMMAND_LINE][:MAX_LISTED],
    )


def among(db: Db, ids: Sequence[str], projects: Sequence[int]) -> list[Session]:
    """Loads those of these sessions that are in the projects, the latest first."""
    where = f"id IN {EACH} AND {_IN_PROJECTS} ORDER BY started_at DESC"
    return sessions.select(db, where, each(ids), each(projects)) if ids else []


def latest_sessions(db: Db, projects: Sequence[int], limit: int, offset: int = 0) -> list[Session]:
    """Lists the sessions of the projects, the latest first."""
    where = f"{_IN_PROJECTS} ORDER BY started_at DESC LIMIT ?, ?"
    return sessions.select(db, where, each(projects), offset, limit)


def latest_checkpoints(db: Db, saved_by: Sequence[Session], limit: int) -> list[Checkpoint]:
    """Lists the checkpoints of these sessions, the latest first."""
    where = f"session IN {EACH} ORDER BY ordered_at DESC, clock DESC LIMIT ?"
    return checkpoints.select(db, where, each(session.id for session in saved_by), limit)


def count_memories(db: Db, session: Session, readable: Sequence[int]) -> int:
    """Counts the memories that a session wrote in the readable projects."""
    sql = f"SELECT count(DISTINCT memory) FROM revisions WHERE {_IN_PROJECTS} AND session = ?"
    return int(db.execute(sql, (each(readable), session.id)).get)


def is_elsewhere(db: Db, session: Session) -> bool:
    """Tells whether an open session came in an export, so that only its own store sees it end."""
    sql = "SELECT 1 FROM holds WHERE session = ? LIMIT 1"
    return session.state == "open" and not db.execute(sql, (session.id,)).get


def taken_over(db: Db, roster: Roster, session: Session, stated: Progress) -> Progress | None:
    """Gives the unfinished work in the session's brief, if what it states goes on with that."""
    situation = of(db, roster, [session.project], session, session.branch)
    left = situation.checkpoint
    if not left or not left.progress.is_unfinished or left.session in roster.active_at(db):
        return None
    before = left.progress
    takes_a_step = {before.next_action, *before.pending} & {*stated.completed, stated.task} - {""}
    goal = stated.goal or (before.goal if takes_a_step else session.task or before.goal)
    is_the_same = goal == before.goal
    return msgspec.structs.replace(before, task="", state="", summary="") if is_the_same else None


def _set_aside(recent: list[Checkpoint], live: list[str]) -> Checkpoint | None:
    """Work that was left unfinished, and that no later checkpoint is about."""
    goals, later_sessions = set[str](), set(live)
    for checkpoint in recent:
        is_passed = checkpoint.progress.goal in goals or checkpoint.session in later_sessions
        if checkpoint.progress.is_unfinished and not is_passed:
            return checkpoint
        goals.add(checkpoint.progress.goal)
        later_sessions.add(checkpoint.session)
    return None


def _to_go_on_from(db: Db, recent: list[Checkpoint]) -> Checkpoint | None:
    """The latest; but a session that left only its task does not hide unfinished work."""
    for checkpoint in recent:
        if checkpoint.progress.is_unfinished:
            return checkpoint
        session = sessions.by_id(db, checkpoint.session)
        if not session or checkpoint.progress != Progress(goal=session.task or ""):
            break
    return recent[0] if recent else None


def _newly_interrupted(db: Db, projects: Sequence[int], own_id: str) -> list[Session]:
    """Those that no other session has begun since, and so has been told of."""
    where = f"{_IN_PROJECTS} AND id != ? AND agent != ? ORDER BY started_at DESC LIMIT ?"
    recent = sessions.select(db, where, each(projects), own_id, COMMAND_LINE, LOOKED_BACK)

    def recorded(session: Session, which: str) -> int:
        query = f"SELECT {which}(clock) FROM changes WHERE subject = ? AND action = 'session'"
        return int(db.execute(query, (session.id,)).get)

    interrupted = [session for session in recent if session.state == "interrupted"]
    last_begun = recorded(recent[0], "min") if interrupted else 0
    return [s for s in interrupted if recorded(s, "max") >= last_begun][:MAX_LISTED]


def _work(db: Db, session: Session) -> Work:
    checkpoint = checkpoints.of_session(db, session.id)
    progress = checkpoint.progress if checkpoint else Progress()
    return Work(session, progress.goal or session.task or "", progress.next_action)


def progress_lines(progress: Progress, tokens: int) -> list[str]:
    """Writes a checkpoint within a budget: long fields are cut, then the least needed go."""
    fields = {name: value for name in _LABELS if (value := getattr(progress, name))}
    longest = max(tokens, SHORTEST_FIELD)
    while True:
        lines = [f"{_LABELS[name]}: {_cut(name, value, longest)}" for name, value in fields.items()]
        if not lines or sum(budget.line_cost(line) for line in lines) <= tokens:
            return lines
        if longest > SHORTEST_FIELD:
            longest = longest * 4 // 5
        else:
            fields.popitem()


def _cut(name: str, value: str | list[str], tokens: int) -> str:
    if isinstance(value, str):
        return budget.preview(value, tokens)
    steps = value[::-1] if name == "completed" else value  # of what is done, the latest matters
    kept: list[str] = []
    for step in steps:
        if kept and budget.tokens(step) >= tokens:
            break
        kept.append(budget.preview(step, tokens))
        tokens -= budget.tokens(kept[-1]) + 1
    more = [f"(+{len(steps) - len(kept)} more)"] if len(kept) < len(steps) else []
    return "; ".join([*more, *kept[::-1]] if name == "completed" else [*kept, *more])
