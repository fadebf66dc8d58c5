"""The sessions view: who has worked in a project, on what, and how it ended."""

from typing import Literal

import msgspec

from memwell_daemon.ledger.events import Progress, SessionState
from memwell_daemon.projects import projects
from memwell_daemon.sessions import checkpoints, situation
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db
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
    found = situation.latest_sessions(db, scope.own, asked.limit + 1, asked.offset)
    gone = call.services.roster.abandoned(db)
    summaries = [summary(db, call, session, gone) for session in found[: asked.limit]]
    has_more = len(found) > asked.limit
    return Sessions(scope.name, summaries, asked.offset + asked.limit if has_more else None)


def summary(db: Db, call: Call, session: Session, gone: list[str]) -> SessionSummary:
    """Describes a session. `gone` are those that the next sweep will close."""
    checkpoint = checkpoints.of_session(db, session.id)
    state: State = "elsewhere" if situation.is_elsewhere(db, session) else session.state
    return SessionSummary(
        id=session.id,
        project=projects.by_seq(db, session.project).name,
        agent=session.agent,
        state="interrupted" if session.id in gone else state,
        branch=session.branch,
        started_at=iso(session.started_at),
        ended_at=iso(session.ended_at) if session.ended_at else None,
        goal=(checkpoint and checkpoint.progress.goal) or session.task or "",
        memories=situation.count_memories(db, session, call.readable(db)),
        checkpoint=checkpoint.progress if checkpoint else None,
    )


def line(session: SessionSummary) -> str:
    labels = [session.agent, session.state, f"{session.started_at[:16]}Z"]
    labels += [f"branch {session.branch}"] if session.branch else []
    labels.append(counted(session.memories, "memory", "memories"))
    goal = budget.preview(session.goal, situation.GOAL_TOKENS)
    return budget.one_line(f"{session.id} [{', '.join(labels)}] {goal}")


def render(listed: Sessions) -> str:
    if not listed.sessions:
        return f"No sessions in {listed.project}."
    lines = "\n".join(map(line, listed.sessions))
    return budget.fence(lines, listed.project) + more(listed.next_offset)


VIEW = View(Sessions, read, render)
