"""The record of each session: one agent's stretch of work in one project."""

from typing import Literal

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db, Value

SessionState = Literal["open", "ended", "interrupted"]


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


def by_external_id(db: Db, agent: str, external_id: str) -> Session | None:
    where = "external_id = ? AND agent = ? ORDER BY started_at DESC LIMIT 1"
    return next(iter(select(db, where, external_id, agent)), None)


def require(db: Db, id: str) -> Session:
    if session := by_id(db, id):
        return session
    message = f"No session has the id {id[:40]!r}."
    raise MemwellError("not_found", message, "Use the id that `recall` gave, or none.", "session")


def save(db: Db, session: Session) -> None:
    """Adds a session, or records what has changed about it."""
    if by_id(db, session.id) == session:
        return
    record = {name: value for name, value in msgspec.structs.asdict(session).items() if value}
    record["project"] = project_id(db, session.project)
    changes.append(db, record.pop("id"), "session", session.agent, record)
    row = msgspec.structs.astuple(session)
    db.execute(f"INSERT OR REPLACE INTO sessions VALUES (?{', ?' * (len(row) - 1)})", row)


def project_id(db: Db, seq: int) -> str:
    id: str = db.execute("SELECT id FROM projects WHERE seq = ?", (seq,)).get
    return id
