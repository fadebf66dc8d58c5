"""What a hook's event does to its session."""

from pathlib import PurePosixPath
from typing import Annotated, Literal, NamedTuple

import msgspec

from memwell.remote.switches import PARTS
from memwell_daemon.capture import switches
from memwell_daemon.capture.uploads import Uploads
from memwell_daemon.core.caller import Caller, Label
from memwell_daemon.core.settings import Hooks
from memwell_daemon.importers.transcripts.marks import signature
from memwell_daemon.projects import projects, scope
from memwell_daemon.sessions import injections, sessions
from memwell_daemon.sessions.presence import Process
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db, Value

RECENT_SESSIONS = 10
TOGETHER_MS = 5000

AbsolutePath = Annotated[str, msgspec.Meta(max_length=4096, pattern=r"^(/[^\x00]*)?$")]
ClientName = Literal["claude-code", "codex", "gemini", "cursor", "copilot", "vscode"]
ExternalId = Annotated[str, msgspec.Meta(max_length=256)]  # the client's own id for a session
Moment = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Names = Annotated[list[str], msgspec.Meta(max_length=256)]


class Action(msgspec.Struct, kw_only=True):
    """A tool call that has finished. It is looked up, and never stored."""

    folder: AbsolutePath = ""
    files: Annotated[list[AbsolutePath], msgspec.Meta(max_length=100)] = []
    command: Annotated[str, msgspec.Meta(max_length=20_000)] = ""
    error: Annotated[str, msgspec.Meta(max_length=20_000)] = ""


class Event(msgspec.Struct, kw_only=True):
    client: ClientName
    event: Literal["start", "prompt", "stop", "compact", "end", "action", "call"]
    session: ExternalId
    subagent: ExternalId = ""
    source: Literal["", "resume", "fork"] = ""  # of a start that keeps the agent's context
    action: Action | None = None
    call: ExternalId = ""  # the client's id for a call of Memwell's that is about to be made
    transcript: AbsolutePath = ""
    folder: AbsolutePath = ""
    at: Moment = 0
    prompt: Annotated[str, msgspec.Meta(max_length=100_000)] = ""  # searched for, never stored
    late: bool = False  # it has waited in a spool
    # From another machine: the agent's process there, and what that machine has switched off.
    host: Label = ""
    capture: bool = True
    inject: bool = True
    capture_except: Names = []
    inject_except: Names = []
    off: Names = []


class Hooked(msgspec.Struct):
    """A row of the table of that name."""

    session: str
    path: str | None
    heard_at: int
    owes_brief: bool
    due: int
    signature: str | None
    work_digest: bytes | None
    checkpoint_at: int | None
    is_stated: bool


class Heard(NamedTuple):
    session: Session
    injects: bool
    owes_brief: bool
    away_since: int | None  # when the context that it has resumed was last heard from


def switched(chosen: Hooks, event: Event) -> Hooks:
    """Gives the settings, less the parts that the sender's machine has switched off."""
    return msgspec.structs.replace(chosen, **dict.fromkeys(set(event.off) & set(PARTS), False))


def may_inject(db: Db, chosen: Hooks, event: Event, caller: Caller) -> bool:
    is_on = chosen.inject and event.inject
    return is_on and not _is_listed(db, chosen.inject_except, event.inject_except, caller)


def hear(
    db: Db,
    roster: Roster,
    chosen: Hooks,
    event: Event,
    caller: Caller,
    uploads: Uploads,
    pid: Process | None = None,
) -> Heard | None:
    """Records a hook's event, or returns None. A late one does not show that the agent is there."""
    place, is_late = caller.place, event.late
    captures, injects = chosen.capture and event.capture, may_inject(db, chosen, event, caller)
    captures = captures and not _is_listed(db, chosen.capture_except, event.capture_except, caller)
    own_id = sessions.external_id(caller, event.session)
    session = session_of(db, caller, event.client, event.session)
    before = of(db, session.id) if session else None
    if not (captures or injects or before) or (is_late and before and event.at < before.heard_at):
        return None
    if session and caller.identity.is_confined:  # it may have lost its grant since
        scope.for_writing(db, caller, projects.by_seq(db, session.project).name)
    # What was owed when a session ended is left to its next start, which a prompt may overtake.
    is_owed = bool(before and before.owes_brief and session and session.state != "ended")
    is_overtaken = _is_overtaken(db, roster, event, before)
    if not session or not (is_late or event.event == "end"):
        branch = place.branch if place else None
        project = session.project if session else scope.for_writing(db, caller, None)[0].seq
        session = roster.open_external(db, project, event.client, own_id, pid=pid, branch=branch)
    path: str | None = event.transcript
    if path and caller.machine:
        path = str(uploads.path_of(session.id, PurePosixPath(path).name))
    path = (path or (before.path if before else None)) if captures else None
    resumed = _resumed(db, session, before, event)
    is_fresh = event.event in ("start", "compact") and not resumed
    owes_brief = injects and (is_fresh or is_owed)
    db.execute(
        """INSERT INTO hooked (session, path, heard_at, owes_brief) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET path = ?2, heard_at = ?3, owes_brief = ?4""",
        (session.id, path, event.at, owes_brief),
    )
    if is_fresh and not is_overtaken:
        roster.attention.reset(db, session.id)
    elif resumed:
        roster.attention.resume(db, session.id, resumed.session)
    if (event.client, event.event) == ("copilot", "start") and before and not before.owes_brief:
        # It resumes without its brief, but with what was added to its prompts.
        roster.attention.save(db)
        roster.attention.show(db, session.id, injections.at_prompts(db, session.id, TOGETHER_MS))
    if (event.event in ("stop", "compact", "end") or is_late) and not caller.machine:
        request_reading(db, session.id)
    if event.event == "end" and session.state != "ended":
        roster.end(db, session)
    if event.event == "start":
        roster.sweep(db)
        if captures and not caller.machine:
            _request_unread(db, session.project)
    return Heard(session, injects, owes_brief, resumed.heard_at if resumed else None)


def foresee(db: Db, chosen: Hooks, event: Event, caller: Caller) -> Heard | None:
    """Gives what `hear` will, for a local prompt in a session that is under way, or else None."""
    if event.event != "prompt" or event.late or caller.machine or caller.identity.is_confined:
        return None
    session = session_of(db, caller, event.client, event.session)
    before = of(db, session.id) if session and session.state == "open" else None
    if not (session and before) or before.owes_brief or event.source:
        return None
    return Heard(session, True, False, None) if may_inject(db, chosen, event, caller) else None


def session_of(db: Db, caller: Caller, client: str, external_id: str) -> Session | None:
    return sessions.by_external_id(db, client, sessions.external_id(caller, external_id))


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


def _is_listed(db: Db, own: list[str], sent: list[str], caller: Caller) -> bool:
    names = [name for name in sent if not name.startswith(("/", "~"))]
    return switches.is_listed(db, own + names, caller)


def _is_overtaken(db: Db, roster: Roster, event: Event, before: Hooked | None) -> bool:
    """Tells whether a start comes just after the first prompt of the context that it begins."""
    if not before or (event.client, event.event) != ("copilot", "start") or event.late:
        return False
    is_together = abs(event.at - before.heard_at) < TOGETHER_MS
    return is_together and bool(roster.attention.task(db, before.session))


def _resumed(db: Db, session: Session, before: Hooked | None, event: Event) -> Hooked | None:
    """Finds the session whose context a start goes on in, if that has had its brief.

    No client says what it has forked. It is taken to be its latest session in the project.
    """
    if event.source == "fork" and not before:
        where = "s.project = ? AND s.agent = ? ORDER BY h.heard_at DESC LIMIT 1"
        before = next(iter(select(db, where, session.project, session.agent)), None)
    return before if event.source and before and not before.owes_brief else None


def _request_unread(db: Db, project: int) -> None:
    """A crash fires no hook, and without the agent's process id it cannot be told from a pause."""
    where = "s.project = ? ORDER BY h.heard_at DESC LIMIT ?"
    for row in filter(has_grown, select(db, where, project, RECENT_SESSIONS)):
        request_reading(db, row.session)
