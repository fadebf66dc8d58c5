"""`status`: how the daemon is doing."""

import os
import time
from typing import Literal

import msgspec
import psutil

from memwell import __version__
from memwell_daemon.backup import backups
from memwell_daemon.capture.debriefs import Use
from memwell_daemon.core.records import Notice
from memwell_daemon.index import entity_index, vectors
from memwell_daemon.ledger import inbox
from memwell_daemon.models.catalog import OFF
from memwell_daemon.models.loader import ModelState
from memwell_daemon.projects import projects
from memwell_daemon.sessions import sessions
from memwell_daemon.store import changes, counts
from memwell_daemon.store.database import Db
from memwell_daemon.sync.report import SyncState, state_of
from memwell_daemon.text.languages import ENGLISH
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings
from memwell_daemon.tools.services import Services
from memwell_daemon.tools.traffic import Latency

LARGEST = 5
CLOCK_SLACK_MS = 3_600_000
FOREIGN_SHARE = 0.1  # of the stored text, from which an English model is the wrong one


class NoArguments(msgspec.Struct):
    pass


class ModelStatus(msgspec.Struct):
    embedding: ModelState
    embedding_model: str
    serving_model: str | None  # differs while a new model's index is being built
    index: Literal["ready", "building"]
    device: Literal["cpu", "cuda"]
    reranker: ModelState
    reranker_model: str
    reranker_loaded: bool


class Agent(msgspec.Struct):
    name: str
    project: str | None  # of its session, if it has one


class Status(msgspec.Struct):
    pid: int
    version: str
    home: str  # empty for a remote caller
    url: str | None  # if it serves HTTP
    uptime_s: int
    memory_mb: int
    connections: int
    agents: list[Agent]  # other than the caller
    projects: int
    largest: dict[str, int]  # the active memories of the five largest projects
    memories: int  # active ones
    inactive: int  # archived, superseded or expired
    database_mb: float
    backed_up_at: str | None
    latency: dict[str, Latency]  # by operation
    pending: int  # revisions that are yet to be embedded, read for entities or compared
    failing: int  # those of them that have failed, and wait for a retry
    capturing: int  # transcripts and hook events that are yet to be read
    extractor: Use | None  # of extractor.command, if one is set
    sync: SyncState | None  # if there is a hub
    models: ModelStatus
    watched: list[str]  # folders
    warnings: list[Notice]


async def status(call: Call, _: NoArguments) -> Status:
    services = call.services
    models = _models(services)  # first: the index that is called ready must be the one counted
    latency = services.traffic.latencies()
    # Before the view is taken, or an event that moves from the spool meanwhile is in neither.
    spooled = services.capture.follower.spooled()

    def catch_up() -> None:
        services.searcher.entity_index.catch_up()
        services.second_look.catch_up()

    def read(db: Db) -> Status:
        wanted = services.searcher.generations.wanted
        names = {project.seq: project.name for project in call.permits(db).select()}
        among = None if call.caller.identity.reads_everything else list(names)
        pending, failing = vectors.backlog(db, wanted.generation.seq, among) if wanted else (0, 0)
        stored = [row for row in counts.by_project(db, now_ms()) if row[0] in names]
        backup = next(iter(backups.taken(services.home)), None)
        status = Status(
            pid=os.getpid(),
            version=__version__,
            home=str(services.home.folder),
            url=services.web.url,
            uptime_s=int(time.monotonic() - services.started_at),
            memory_mb=psutil.Process().memory_info().rss >> 20,
            connections=services.connections,
            projects=len(names),
            agents=_agents(db, call),
            largest={names[seq]: active for seq, _, active in stored[:LARGEST] if active},
            memories=sum(active for *_, active in stored),
            inactive=sum(stored - active for _, stored, active in stored),
            database_mb=round(db.pragma("page_count") * db.pragma("page_size") / 10**6, 1),
            backed_up_at=iso(backup.stat().st_mtime_ns // 10**6) if backup else None,
            latency=latency,
            pending=max(pending, entity_index.backlog(db), services.second_look.backlog(db)),
            failing=failing,
            capturing=spooled + services.capture.follower.backlog(db),
            extractor=services.capture.debriefs.use(db),
            sync=state_of(db, services.sync) if services.sync.is_on else None,
            models=models,
            watched=[str(root) for root in services.code.watcher.watched],
            warnings=_warnings(db, services),
        )
        if not call.caller.identity.sees_paths:
            status.home, status.watched = "", []
            status.warnings = [
                Notice(each.code, call.without_paths(each.message)) for each in status.warnings
            ]
        return status if among is None else _without_others(status, set(names.values()), pending)

    return await call.glance(read, first=catch_up)


def _without_others(status: Status, projects: set[str], pending: int) -> Status:
    """Blanks what would tell of the projects that the caller may not read."""
    return msgspec.structs.replace(
        status,
        agents=[agent for agent in status.agents if agent.project in projects],
        pending=pending,
        **dict.fromkeys(("memory_mb", "connections", "database_mb", "capturing"), 0),
        extractor=None,
        sync=None,
        latency={},
        watched=[],
        warnings=[],
    )


def _agents(db: Db, call: Call) -> list[Agent]:
    """Those with a live session, and then those that are only connected."""
    roster, names = call.services.roster, call.services.traffic.names
    live = [sessions.require(db, id) for id in roster.active_at(db)]
    agents = [
        Agent(s.agent, projects.by_seq(db, s.project).name) for s in live if s != call.session
    ]
    in_session = roster.clients(db)
    for client, shim in list(roster.presence.shims.items()):
        if client not in in_session and client != call.caller.client:
            agents.append(Agent(names.get(client) or shim.agent or _program(shim.host), None))
    return agents


def _program(pid: int | str | None) -> str:
    """For a client that has made no call yet."""
    try:
        return str(psutil.Process(pid).name()) if isinstance(pid, int) else "unknown"
    except psutil.Error:
        return "unknown"


def _models(services: Services) -> ModelStatus:
    generations, reranker = services.searcher.generations, services.searcher.reranker
    wanted, serving = generations.wanted, next((m for m in generations.models if m.space), None)
    return ModelStatus(
        embedding=generations.state,
        embedding_model=wanted.generation.model if wanted else OFF,
        serving_model=serving.generation.model if serving else None,
        index="ready" if generations.is_settled else "building",
        device="cuda" if any(space.embedder.on_gpu for space in generations.spaces) else "cpu",
        reranker=reranker.state,
        reranker_model=reranker.name,
        reranker_loaded=reranker.is_loaded,
    )


def _warnings(db: Db, services: Services) -> list[Notice]:
    errors = [services.searcher.generations.error, services.searcher.reranker.error]
    warnings = [Notice(error.code, str(error)) for error in errors if error]
    warnings += [warning for worker in services.workers for warning in worker.warnings()]
    warnings += [*services.web.warnings(), *inbox.notices(db)]
    if (latest := changes.latest_ms(db)) > now_ms() + CLOCK_SLACK_MS:
        message = (
            f"The clock is behind the latest record, of {iso(latest)[:16]} UTC. "
            "If this clock is right, nothing needs doing: new records are dated by it."
        )
        warnings.append(Notice("clock_behind", message))
    wanted = services.searcher.generations.wanted
    is_foreign = counts.share_not_in(db, ENGLISH) >= FOREIGN_SHARE
    if is_foreign and wanted and wanted.space and not wanted.space.embedder.manifest.multilingual:
        message = "Many memories are not in English. Run `memctl models use multilingual`."
        warnings.append(Notice("english_model", message))
    return warnings


def render(status: Status) -> str:
    text = (
        f"memwelld {status.version}, pid {status.pid}: {status.memories} memories in "
        f"{status.projects} projects, {status.pending} to embed; embedding "
        f"{status.models.embedding}, reranker {status.models.reranker}"
    )
    if use := status.extractor:
        text += f"; extractor.command ran {use.runs} of {use.daily_runs} times today"
    if sync := status.sync:
        text += f"; sync has {sync.pending} records pending and {sync.set_aside} set aside"
    return with_warnings(text, status.warnings)


STATUS = Operation(
    name="status",
    description="The daemon's version, counts, backlog and models.",
    arguments=NoArguments,
    handler=status,
    render=render,
    access="read",
    tool_set="admin",
)
