"""The timeline of one session or of a project's sessions: starts, checkpoints, memories, ends."""

from typing import Literal

import msgspec

from memwell_daemon.core.records import Revision
from memwell_daemon.ledger.events import Progress
from memwell_daemon.search.timeline import latest_notes
from memwell_daemon.sessions import situation
from memwell_daemon.sessions.injections import Moment
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import iso
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.views import sessions as sessions_view
from memwell_daemon.tools.views.sessions import SessionSummary
from memwell_daemon.tools.views.view import Explore, View, more

CHECKPOINT_TOKENS = 120
MEMORY_TOKENS = 30

What = Literal["started", "checkpoint", "memory", "injected", "ended", "interrupted"]
_MOMENTS: dict[Moment, str] = {
    "brief": "the brief",
    "resume": "on resuming",
    "prompt": "at a prompt",
    "file": "at a file",
    "failure": "at a failed command",
    "rules": "the rules",
}


class Event(msgspec.Struct, omit_defaults=True):
    at: str
    what: What
    agent: str
    session: str | None
    text: str
    id: str | None = None  # the memory's
    checkpoint: Progress | None = None
    ids: list[str] = []  # of what a hook injected


class SessionTimeline(msgspec.Struct, omit_defaults=True):
    project: str
    events: list[Event]  # the latest first
    session: SessionSummary | None = None
    next_offset: int | None = None


def read(db: Db, call: Call, asked: Explore) -> SessionTimeline:
    most = asked.offset + asked.limit + 1
    timeline = SessionTimeline("", [])
    if asked.session:
        found, gone = [call.named_session(db, asked.session)], call.services.roster.abandoned(db)
        timeline.session = sessions_view.summary(db, call, found[0], gone)
        timeline.project = timeline.session.project
        written = latest_notes(db, call.readable(db), found[0].id, most)
    else:
        scope = call.scope(db, asked.project)
        found = situation.latest_sessions(db, scope.own, most)
        timeline.project, written = scope.name, latest_notes(db, scope.own, None, most)
    events = [
        *(_boundary(session, "started", session.started_at) for session in found),
        *(_injections(db, call, found[0], most) if asked.session else ()),
        *_memories(written),
        *_checkpoints(db, found, most),
        *(_boundary(s, s.state, s.ended_at) for s in found if s.state != "open" and s.ended_at),
    ]
    events.sort(key=lambda event: event.at)
    timeline.events = events[::-1][asked.offset : most - 1]
    timeline.next_offset = most - 1 if len(events) >= most else None
    return timeline


def _boundary(session: Session, what: What, at: int) -> Event:
    task = session.task if what == "started" else None
    return Event(iso(at), what, session.agent, session.id, task or "")


def _memories(written: list[Revision]) -> list[Event]:
    return [
        Event(
            iso(revision.observed_at),
            "memory",
            revision.author,
            revision.fields.session,
            budget.preview(text_of(revision.fields.content), MEMORY_TOKENS),
            revision.memory,
        )
        for revision in written
    ]


def _injections(db: Db, call: Call, session: Session, most: int) -> list[Event]:
    events, hides = [], call.permits(db).hides
    for each in call.services.roster.attention.injected(db, [session.id], _MOMENTS, most):
        ids = [id for id in each.numbers if not hides(id)]
        lead = _MOMENTS[each.moment] + (", for a subagent" if each.is_subagent else "")
        text = f"{lead}: {' '.join(ids)}" if ids else lead
        events.append(Event(iso(each.at), "injected", session.agent, session.id, text, ids=ids))
    return events


def _checkpoints(db: Db, found: list[Session], most: int) -> list[Event]:
    return [
        Event(
            iso(saved.saved_at),
            "checkpoint",
            saved.agent,
            saved.session,
            " | ".join(situation.progress_lines(saved.progress, CHECKPOINT_TOKENS)),
            checkpoint=saved.progress,
        )
        for saved in reversed(situation.latest_checkpoints(db, found, most))
    ]


def render(timeline: SessionTimeline) -> str:
    lines = []
    if session := timeline.session:
        lines.append(sessions_view.line(session))
        lines += situation.progress_lines(session.checkpoint, 2000) if session.checkpoint else []
    for event in timeline.events:
        when = f"{event.at[:16]}Z"
        if event.id:
            lead = f"{event.id} [{event.what}, {when}, {event.agent}]"
        else:
            lead = f"{when} {event.what} {'' if session else event.session} [{event.agent}]"
        lines.append(budget.one_line(f"{lead} {event.text}"))
    if not lines:
        return f"Nothing has happened in {timeline.project}."
    return budget.fence("\n".join(lines), timeline.project) + more(timeline.next_offset)


VIEW = View(SessionTimeline, read, render)
