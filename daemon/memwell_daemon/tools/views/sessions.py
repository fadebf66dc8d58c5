"""The sessions view: who has worked in a project, on what, and how it ended."""

from typing import Literal

import msgspec

from memwell_daemon.projects import projects
from memwell_daemon.sessions import checkpoints, sessions, wording
from memwell_daemon.sessions.checkpoints import Progress
from memwell_daemon.sessions.sessions import Session, SessionState
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text import budget
from memwell_daemon.text.times import iso
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import counted
from memwell_daemon.tools.views.view import Explore, View, more

State = SessionState | Literal["elsewhere"]


class SessionSummary(msgspec.Struct):
    id: str
    project: str
    agent: str
    state: State
    branch: str | None
    started_at: str
    ended_at: str | None
    goal: str
    memories: int
    checkpoint: Progress | None  # its latest


class Sessions(msgspec.Struct, omit_defaults=True):
    project: str
    sessions: list[SessionSummary]  # the latest first
    next_offset: int | None = None


def read(db: Db, call: Call, asked: Explore) -> Sessions:
    scope = call.scope(db, asked.project)
    where = f"project IN {EACH} ORDER BY started_at DESC LIMIT ?, ?"
    found = sessions.select(db, where, each(scope.own), asked.offset, asked.limit + 1)
    gone = call.services.roster.abandoned(db)
    summaries = [summary(db, call, session, gone) for session in found[: asked.limit]]
    has_more = len(found) > asked.limit
    return Sessions(scope.name, summaries, asked.offset + asked.limit if has_more else None)


def summary(db: Db, call: Call, session: Session, gone: list[str]) -> SessionSummary:
    """`gone` are the sessions that the next sweep will close."""
    checkpoint = checkpoints.of_session(db, session.id)
    query = f"SELECT count(DISTINCT memory) FROM revisions WHERE project IN {EACH} AND session = ?"
    return SessionSummary(
        id=session.id,
        project=projects.by_seq(db, session.project).name,
        agent=session.agent,
        state=_state(db, session, gone),
        branch=session.branch,
        started_at=iso(session.started_at),
        ended_at=iso(session.ended_at) if session.ended_at else None,
        goal=(checkpoint and checkpoint.progress.goal) or session.task or "",
        memories=db.execute(query, (each(call.readable(db)), session.id)).get,
        checkpoint=checkpoint.progress if checkpoint else None,
    )


def _state(db: Db, session: Session, gone: list[str]) -> State:
    """An open session that nothing holds came in an export: only its own store sees it end."""
    if session.id in gone:
        return "interrupted"
    is_held = db.execute("SELECT 1 FROM holds WHERE session = ? LIMIT 1", (session.id,)).get
    return session.state if is_held or session.state != "open" else "elsewhere"


def line(session: SessionSummary) -> str:
    labels = [session.agent, session.state, f"{session.started_at[:16]}Z"]
    labels += [f"branch {session.branch}"] if session.branch else []
    labels.append(counted(session.memories, "memory", "memories"))
    goal = budget.preview(session.goal, wording.GOAL_TOKENS)
    return budget.one_line(f"{session.id} [{', '.join(labels)}] {goal}")


def render(listed: Sessions) -> str:
    if not listed.sessions:
        return f"No sessions in {listed.project}."
    lines = "\n".join(map(line, listed.sessions))
    return budget.fence(lines, listed.project) + more(listed.next_offset)


VIEW = View(Sessions, read, render)
