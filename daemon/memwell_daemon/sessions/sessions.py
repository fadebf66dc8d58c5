"""The record of each session: one agent's stretch of work in one project."""

from typing import Literal

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.projects import projects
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


class Stated(msgspec.Struct, omit_defaults=True):
    """The stored format."""

    project: str  # its id
    agent: str
    state: SessionState
    started_at: int
    ended_at: int | None = None
    branch: str | None = None
    window: str | None = None
    external_id: str | None = None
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
    raise unknown(id)


def unknown(id: str) -> MemwellError:
    message = f"No session has the id {id[:40]!r}."
    return MemwellError("not_found", message, "Use the id that `recall` gave, or none.", "session")


def save(db: Db, session: Session) -> None:
    """Adds a session, or records what has changed about it."""
    if by_id(db, session.id) == session:
        return
    stated = Stated(projects.id_of(db, session.project), *msgspec.structs.astuple(session)[2:])
    changes.append(db, session.id, "session", session.agent, stated)
    apply(db, session.id, stated)


def apply(db: Db, id: str, stated: Stated) -> None:
    row = id, projects.seq_of(db, stated.project), *msgspec.structs.astuple(stated)[1:]
    db.execute(f"INSERT OR REPLACE INTO sessions VALUES (?{', ?' * (len(row) - 1)})", row)
