"""The record of each session: one agent's stretch of work in one project."""

import msgspec

from memwell.errors import MemwellError
from memwell_daemon import ledger
from memwell_daemon.core.caller import Caller
from memwell_daemon.ledger.events import Erased, SessionSaved, SessionState
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db, Value
from memwell_daemon.text.redaction import redact


class Session(msgspec.Struct):
    id: str
    project: int
    agent: str
    state: SessionState
    started_at: int
    ended_at: int | None = None
    branch: str | None = None
    window: str | None = None
    external_id: str | None = None  # the client's own id for it
    task: str | None = None


def select(db: Db, where: str, *parameters: Value) -> list[Session]:
    return [
        Session(*row) for row in db.execute(f"SELECT * FROM sessions WHERE {where}", parameters)
    ]


def by_id(db: Db, id: str) -> Session | None:
    return next(iter(select(db, "id = ?", id.strip().lower())), None)


def external_id(caller: Caller, given: str) -> str:
    """Gives a client's id as it is stored. A remote caller cannot name another caller's session."""
    return redact(f"{caller.identity.name}/{given}" if caller.machine else given)[0]


def by_external_id(db: Db, agent: str, external_id: str) -> Session | None:
    where = "external_id = ? AND agent = ? ORDER BY started_at DESC LIMIT 1"
    return next(iter(select(db, where, external_id, agent)), None)


def require(db: Db, id: str) -> Session:
    if session := by_id(db, id):
        return session
    raise unknown(id)


def unknown(id: str) -> MemwellError:
    message = f"No session has the id {id[:40]!r}."
    return MemwellError("not_found", message, "Use the id that `recall` gave, or none.", "session")


def save(db: Db, session: Session) -> None:
    """Adds a session, or records what has changed about it."""
    if by_id(db, session.id) == session:
        return
    project = projects.id_of(db, session.project)
    saved = SessionSaved(project, *msgspec.structs.astuple(session)[2:])
    ledger.record(db, session.id, saved, session.agent)


def erase(db: Db, id: str, author: str) -> None:
    """Erases a session with its checkpoints. The memories that it stored stay."""
    ledger.record(db, id, Erased(), author)
