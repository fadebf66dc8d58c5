"""What an agent has missed, when it resumes a context that still holds its brief."""

from collections.abc import Sequence

from memwell_daemon.core.caller import Place
from memwell_daemon.core.records import Notice
from memwell_daemon.projects.scope import Scope
from memwell_daemon.search import hits
from memwell_daemon.sessions import brief, instructions, situation
from memwell_daemon.sessions.attention import Attention
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import filters, note_files, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.times import now_ms

TOKENS = 500
CHECKPOINT_TOKENS = 120
PREVIEW_TOKENS = 60
MOST_NOTES = 8
RECENT_SESSIONS = 10


def context(
    db: Db,
    attention: Attention,
    scope: Scope,
    session: Session,
    place: Place | None,
    since: int,
    news: Sequence[Notice],
    *,
    is_fork: bool,
) -> str:
    """Gives the instructions, the checkpoint and the notes that others have added since then."""
    lines = [f"Your session: {session.id}"] if is_fork else []
    lines += [notice.message for notice in news]
    others = [
        s for s in situation.latest_sessions(db, scope.own, RECENT_SESSIONS) if s.id != session.id
    ]
    for saved in situation.latest_checkpoints(db, others, 1) if not is_fork else ():
        if saved.saved_at > since:
            progress = situation.progress_lines(saved.progress, CHECKPOINT_TOKENS)
            lines += [f"Later checkpoint by {saved.agent}:", *progress] if progress else []

    audience = note_files.audience(session.agent, place)
    wanted = Filter(
        projects=scope.projects,
        now=now_ms(),
        not_kinds=brief.NEVER_OFFERED,
        since=since,
        audience=audience,
    )
    shown = attention.shown(db, session.id)
    written = revisions.by_seq(db, filters.listed(db, wanted, "importance", 3 * MOST_NOTES))
    new = [r for r in written if r.memory not in shown and r.fields.session != session.id]
    room = brief.room_in(scope.name, TOKENS) - sum(map(budget.line_cost, lines))
    described = hits.hits_of(db, new[:MOST_NOTES], wanted.now)
    fitted = hits.fit(described, scope.name, room, PREVIEW_TOKENS)
    attention.show(db, session.id, {hit.id: hit.revision for hit in fitted})
    lines += [hits.line(hit, scope.name) for hit in fitted]

    query = "SELECT 1 FROM changes WHERE subject = ? AND recorded_at >= ?"
    given = instructions.of(db, scope.projects)
    added = [f"- {each.text}" for each in given if db.execute(query, (each.id, since)).get]
    fences = [(added, brief.INSTRUCTIONS_NOTE), (lines, budget.DATA_NOTE)]
    return "\n".join(budget.fence("\n".join(own), scope.name, note) for own, note in fences if own)
