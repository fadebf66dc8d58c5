"""A project's sessions and standing instructions go where the project goes."""

from memwell_daemon.sessions import sessions
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db

_TABLES = ("sessions", "checkpoints", "instructions")


def move(db: Db, source: int, target: int) -> None:
    for table in _TABLES:
        db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (target, source))


def erase(db: Db, roster: Roster, project: int, author: str) -> None:
    for session in sessions.select(db, "project = ?", project):
        erase_session(db, roster, session.id, author)
    query = "DELETE FROM instructions WHERE project = ? RETURNING id"
    for (id,) in db.execute(query, (project,)).fetchall():
        changes.erase(db, str(id), author)


def erase_session(db: Db, roster: Roster, session: str, author: str) -> None:
    """With its checkpoints. The memories that it stored stay."""
    roster.release(db, session)
    db.execute("DELETE FROM checkpoints WHERE session = ?", (session,))
    db.execute("DELETE FROM sessions WHERE id = ?", (session,))
    changes.erase(db, session, author)
