"""The open sessions: whose each one is, and how it begins and ends."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from memwell.errors import MemwellError
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import new_id
from memwell_daemon.ledger.events import SessionState
from memwell_daemon.projects import scope
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.sessions.attention import Attention
from memwell_daemon.sessions.presence import LEASE, Hold, Presence, Process, machine_of
from memwell_daemon.sessions.remedies import Remedies
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.sessions.subagents import Subagents
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import now_ms

COMMAND_LINE = "memctl"  # each command is a connection of its own, so it holds a lease instead


class Roster(Worker):
    job, period_s, delay_s = "Looking after sessions", 0, TICK_S

    def __init__(self, database: Database) -> None:
        super().__init__()
        self.presence = Presence()
        self.attention = Attention()
        self.subagents = Subagents()
        self.remedies = Remedies()
        # Each is run, in the transaction, before a session's checkpoint and before its end.
        self.flushers: list[Callable[[Db, Session], object]] = []
        self._database = database
        self._calls: dict[str, Caller] = {}  # the latest in each session, not yet saved
        self.presence.expect(database.read(_holds).result())

    def find(self, db: Db, caller: Caller, project: int | None = None) -> Session | None:
        """Finds the caller's latest open session, which may be one that its hook has opened."""
        holds = _holds(db)
        if caller.conversation:  # Codex runs all its terminals in one process
            its = _of_conversation(db, caller)
            if its and its.state == "open" and project in (None, its.project):
                return its
            holds = [hold for hold in holds if not sessions.require(db, hold.session).external_id]
        own = [hold for hold in holds if hold.client == caller.client]
        leases = [hold for hold in holds if hold.client == LEASE]
        shim = self.presence.shims.get(caller.client or LEASE)
        agent = (shim and shim.agent) or caller.author
        by_its_hook = [hold for hold in leases if hold.pid and shim and hold.pid == shim.host]
        for hold in sorted(own + by_its_hook, key=lambda hold: -hold.active_at):
            session = sessions.require(db, hold.session)
            is_its = hold in own or _is_same_agent(session.agent, agent)
            if is_its and project in (None, session.project):
                return session
        taken = {hold.session for hold in holds if hold.client in self.presence.shims}
        for hold in leases:
            session = sessions.require(db, hold.session)
            if (
                hold.session not in taken
                and not self.presence.has_shim(hold.pid)
                and (hold.pid is None or machine_of(hold.pid) == caller.machine)
                and _is_same_agent(session.agent, agent if hold.pid else caller.author)
                and session.project == (project or _default_project(db, caller))
                and self.presence.is_alive(hold)
            ):
                return session
        return None

    def open(self, db: Db, caller: Caller, project: int, named: Session | None = None) -> Session:
        """Resumes the session that is named, or else the caller's, or else begins one."""
        where = "window = ? AND project = ? AND state = 'interrupted' ORDER BY started_at DESC"
        its = _of_conversation(db, caller)
        session = (
            named
            or self.find(db, caller, project)
            or (its if its and its.project == project else None)
            or next(iter(sessions.select(db, where, caller.client, project)), None)
            or Session(new_id(), project, caller.author, "open", now_ms())
        )
        if caller.conversation and not (its or named or session.external_id):
            session.external_id = sessions.external_id(caller, caller.conversation)
        if self._is_connected(caller):
            session.window = session.window or caller.client
        _resume(db, session, caller.place.branch if caller.place else None)
        self._hold(db, session.id, caller)
        return session

    def open_external(
        self,
        db: Db,
        project: int,
        agent: str,
        external_id: str,
        *,
        pid: Process | None = None,
        branch: str | None = None,
    ) -> Session:
        """Opens or resumes the session that a client knows as `external_id`, and renews its lease.

        `pid` is the agent's process. By it the agent's shim finds the session, and a crash shows.
        """
        session = (
            sessions.by_external_id(db, agent, external_id)
            or self._opened_by_its_shim(db, project, agent, external_id, pid)
            or Session(new_id(), project, agent, "open", now_ms())
        )
        session.agent, session.external_id = agent, external_id
        _resume(db, session, branch)
        _save_hold(db, Hold(session.id, LEASE, pid, now_ms()))
        return session

    def flush(self, db: Db, session: Session) -> None:
        for flusher in self.flushers:
            flusher(db, session)

    def end(self, db: Db, session: Session, state: SessionState = "ended") -> None:
        """Ends a session. An interrupted one is taken to have stopped when it was last active."""
        self.flush(db, session)
        query = "SELECT max(active_at) FROM holds WHERE session = ?"
        active_at = db.execute(query, (session.id,)).get if state == "interrupted" else None
        if state == "ended" and not checkpoints.of_session(db, session.id):
            checkpoints.save(db, session, {})
        session.state, session.ended_at = state, session.ended_at or active_at or now_ms()
        sessions.save(db, session)
        self.release(db, session.id)

    def release(self, db: Db, session: str) -> None:
        """Drops all that is local to a session."""
        self.attention.drop(db, session)
        for table in ("holds", "scratch"):
            db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))

    def sweep(self, db: Db) -> list[Session]:
        """Marks the sessions whose agents are gone, and returns them."""
        self._save_calls(db)
        gone = [sessions.require(db, id) for id in self.abandoned(db)]
        for session in gone:
            self.end(db, session, "ended" if session.agent == COMMAND_LINE else "interrupted")
        return gone

    def active_at(self, db: Db) -> dict[str, int]:
        """Gives the time of the last activity in each session whose agent is still there."""
        holds = [hold for hold in reversed(_holds(db)) if self.presence.is_alive(hold)]
        return {hold.session: hold.active_at for hold in holds}

    def clients(self, db: Db) -> set[str]:
        """Gives the clients that hold a session."""
        return {hold.client for hold in _holds(db)}

    def note_call(self, session: str, caller: Caller) -> None:
        self._calls[session] = caller

    def work(self) -> None:
        """Saves the latest calls and ends abandoned sessions. While idle, it writes nothing."""
        self.presence.drop_silent()
        if self._calls or self._database.read(self.abandoned).result():
            self._database.write_if_room(self.sweep)
        if self.attention.has_unsaved:
            self._database.write_if_room(self.attention.save)

    def close(self) -> None:
        """Saves what each session has been shown. No sweep: every shim is disconnected by now."""
        super().close()
        self._database.write_if_room(self.attention.save)

    def abandoned(self, db: Db) -> list[str]:
        alive: defaultdict[str, bool] = defaultdict(bool)
        for hold in _holds(db):
            alive[hold.session] = alive[hold.session] or self.presence.is_alive(hold)
        return [session for session, is_alive in alive.items() if not is_alive]

    def _save_calls(self, db: Db) -> None:
        holds = _holds(db)
        while self._calls:
            session, caller = self._calls.popitem()
            clients = {hold.client for hold in holds if hold.session == session}
            if clients and (self._is_connected(caller) or LEASE in clients):
                self._hold(db, session, caller)
            else:
                update = "UPDATE holds SET active_at = ? WHERE session = ? AND client = ?"
                db.execute(update, (now_ms(), session, caller.client))

    def _hold(self, db: Db, session: str, caller: Caller) -> None:
        client = caller.client if caller.client and self._is_connected(caller) else LEASE
        shim = self.presence.shims.get(client)
        _save_hold(db, Hold(session, client, shim.pid if shim else None, now_ms()))

    def _is_connected(self, caller: Caller) -> bool:
        return caller.client in self.presence.shims and caller.author != COMMAND_LINE

    def _opened_by_its_shim(
        self, db: Db, project: int, agent: str, external_id: str, pid: Process | None
    ) -> Session | None:
        for hold in _holds(db):
            shim = self.presence.shims.get(hold.client)
            if shim and pid in (None, shim.host) and machine_of(pid) == machine_of(shim.pid):
                session = sessions.require(db, hold.session)
                is_free = session.project == project and session.external_id in (None, external_id)
                if is_free and _is_same_agent(agent, shim.agent or session.agent):
                    return session
        return None


def _of_conversation(db: Db, caller: Caller) -> Session | None:
    if not caller.conversation:
        return None
    own_id = sessions.external_id(caller, caller.conversation)
    return next(iter(sessions.select(db, "external_id = ? ORDER BY started_at DESC", own_id)), None)


def _holds(db: Db) -> list[Hold]:
    """Leaves out a hold whose session's row is lost, or even `reindex` could not be called."""
    query = "SELECT * FROM holds WHERE session IN (SELECT id FROM sessions) ORDER BY active_at DESC"
    return [Hold(*row) for row in db.execute(query)]


def _save_hold(db: Db, hold: Hold) -> None:
    db.execute(
        """INSERT INTO holds VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET pid = coalesce(excluded.pid, pid), active_at = excluded.active_at""",
        hold,
    )


def _resume(db: Db, session: Session, branch: str | None) -> None:
    session.state, session.ended_at = "open", None
    session.branch = redact(branch)[0] if branch else session.branch
    sessions.save(db, session)


def _is_same_agent(agent: str, mcp_client: str) -> bool:
    """Codex's MCP client calls itself codex-mcp-client, and Cursor's cursor-vscode."""
    short, long = (f"{name}-".lower().replace(" ", "-") for name in (agent, mcp_client))
    return long.startswith(short)


def _default_project(db: Db, caller: Caller) -> int | None:
    with suppress(MemwellError):
        return next(iter(scope.for_reading(db, caller, None).own), None)
    return None
