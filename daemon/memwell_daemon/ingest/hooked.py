"""What a hook's event does to its session."""

from typing import Annotated, Literal, NamedTuple

import msgspec

from memwell_daemon.continuity import sessions
from memwell_daemon.continuity.roster import Roster
from memwell_daemon.continuity.sessions import Session
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.redaction import redact
from memwell_daemon.core.settings import Hooks
from memwell_daemon.ingest import switches
from memwell_daemon.ingest.transcript_rows import signature
from memwell_daemon.store.database import Db, Value
from memwell_daemon.workspace import scope

RECENT_SESSIONS = 10

Path = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^(/[^\x00]*)?$")]


class Event(msgspec.Struct, kw_only=True):
    client: Literal["claude-code", "codex", "gemini", "cursor"]
    event: Literal["start", "prompt", "stop", "compact", "end"]
    session: Annotated[str, msgspec.Meta(max_length=256)]  # the client's own id
    transcript: Path = ""
    folder: Path = ""
    at: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0
    prompt: Annotated[str, msgspec.Meta(max_length=100_000)] = ""  # searched for, never stored


class Hooked(msgspec.Struct):
    """A row of the table of that name."""

    session: str
    path: str | None
    heard_at: int
    owes_brief: bool
    due: int
    signature: str | None
    standing: bytes | None
    checkpoint_at: int | None
    is_stated: bool


class Heard(NamedTuple):
    session: Session
    injects: bool
    owes_brief: bool


def hear(
    db: Db,
    roster: Roster,
    chosen: Hooks,
    event: Event,
    place: Place | None,
    pid: int | None = None,
    is_late: bool = False,
) -> Heard | None:
    """None if there is nothing to do. A late event does not show that the agent is still there."""
    captures = chosen.capture and not switches.is_listed(db, chosen.capture_except, place)
    injects = chosen.inject and not switches.is_listed(db, chosen.inject_except, place)
    own_id = redact(event.session)[0]
    session = sessions.by_external_id(db, event.client, own_id)
    before = of(db, session.id) if session else None
    if not (captures or injects or before) or (is_late and before and event.at < before.heard_at):
        return None
    if not session or not (is_late or event.event == "end"):
        caller, branch = Caller(event.client, place=place), place.branch if place else None
        project = session.project if session else scope.for_writing(db, caller, None)[0].seq
        session = roster.open_external(db, project, event.client, own_id, pid=pid, branch=branch)
    path = (event.transcript or (before.path if before else None)) if captures else None
    is_fresh = event.event in ("start", "compact")
    owes_brief = injects and (is_fresh or bool(before and before.owes_brief))
    db.execute(
        """INSERT INTO hooked (session, path, heard_at, owes_brief) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET path = ?2, heard_at = ?3, owes_brief = ?4""",
        (session.id, path, event.at, owes_brief),
    )
    if is_fresh:
        roster.attention.reset(db, session.id)
    if event.event in ("stop", "compact", "end") or is_late:
        request_reading(db, session.id)
    if event.event == "end" and session.state != "ended":
        roster.end(db, session)
    if event.event == "start":
        roster.sweep(db)
        if captures:
            _request_unread(db, session.project)
    return Heard(session, injects, owes_brief)


def request_reading(db: Db, session: str) -> bool:
    db.execute("UPDATE hooked SET due = due + 1 WHERE session = ? AND path NOT NULL", (session,))
    return db.changes() > 0


def briefed(db: Db, session: str) -> None:
    db.execute("UPDATE hooked SET owes_brief = 0 WHERE session = ?", (session,))


def of(db: Db, session: str) -> Hooked | None:
    return next(iter(select(db, "session = ?", session)), None)


def select(db: Db, where: str, *parameters: Value) -> list[Hooked]:
    query = f"SELECT h.* FROM hooked h JOIN sessions s ON s.id = h.session WHERE {where}"
    return [Hooked(*row) for row in db.execute(query, parameters)]


def has_grown(row: Hooked) -> bool:
    return bool(row.path) and signature(row.path or "") not in (None, row.signature)


def _request_unread(db: Db, project: int) -> None:
    """A crash fires no hook, and without the agent's process id it cannot be told from a pause."""
    where = "s.project = ? ORDER BY h.heard_at DESC LIMIT ?"
    for row in filter(has_grown, select(db, where, project, RECENT_SESSIONS)):
        request_reading(db, row.session)
