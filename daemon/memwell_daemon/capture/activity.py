"""Reports of what an agent is doing, held until they are distilled together."""

from memwell_daemon.core.caller import Caller
from memwell_daemon.importers import batches, captured
from memwell_daemon.importers.transcripts import conversations
from memwell_daemon.memories.writes import Outcome
from memwell_daemon.projects import projects
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db
from memwell_daemon.text.distil import distil

# A flush runs on the writer, so the buffer stays small.
MAX_ITEMS = 200
MAX_CHARACTERS = 32_000


def add(db: Db, session: Session, text: str) -> None:
    db.execute("INSERT INTO activity (session, text) VALUES (?, ?)", (session.id, text))


def waiting(db: Db, session: Session) -> tuple[int, bool]:
    """Returns how many items there are, and whether the buffer is full."""
    query = "SELECT count(*), total(length(text)) FROM activity WHERE session = ?"
    items, characters = db.execute(query, (session.id,)).get
    return items, items >= MAX_ITEMS or characters >= MAX_CHARACTERS


def flush(db: Db, session: Session) -> tuple[list[Outcome], int]:
    """Distils the buffer. Returns what was kept, and how many statements were ignored."""
    query = "DELETE FROM activity WHERE session = ? RETURNING seq, text"
    outcomes, ignored = [], 0
    for _, text in sorted(db.execute(query, (session.id,)).fetchall()):
        distilled = distil(str(text), None)
        ignored += distilled.ignored
        for statement in conversations.statements(distilled.kept, None):
            draft = batches.drafted(statement, Caller(session.agent), session.branch)
            draft.fields.session, draft.fields.window = session.id, session.window
            outcomes.append(captured.keep(db, projects.by_seq(db, session.project), draft))
    return outcomes, ignored
