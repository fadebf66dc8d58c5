"""`status`: how the daemon is doing."""

import os
import time
from typing import Literal

import msgspec
import psutil

from memwell import __version__
from memwell_daemon.core.languages import ENGLISH
from memwell_daemon.core.records import Notice
from memwell_daemon.core.times import now_ms
from memwell_daemon.graph import entity_index
from memwell_daemon.inference.catalog import OFF
from memwell_daemon.inference.slot import ModelState
from memwell_daemon.store import vectors
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings
from memwell_daemon.tools.services import Services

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


class Status(msgspec.Struct):
    pid: int
    version: str
    home: str
    uptime_s: int
    memory_mb: int
    connections: int
    projects: int
    memories: int  # active ones
    pending: int  # revisions that are yet to be embedded, or read for entities
    failing: int  # those of them that have failed, and wait for a retry
    capturing: int  # transcripts and hook events that are yet to be read
    models: ModelStatus
    watched: list[str]  # folders
    warnings: list[Notice]


async def status(call: Call, _: NoArguments) -> Status:
    services = call.services
    models = _models(services)  # first: the index that is called ready must be the one counted

    def read(db: Db) -> Status:
        wanted = services.generations.wanted
        pending, failing = vectors.backlog(db, wanted.generation.seq) if wanted else (0, 0)
        active = """SELECT count(*) FROM revisions
            WHERE replaced_at IS NULL AND state = 'active' AND coalesce(expires_at > ?, 1)"""
        return Status(
            pid=os.getpid(),
            version=__version__,
            home=str(services.home.folder),
            uptime_s=int(time.monotonic() - services.started_at),
            memory_mb=psutil.Process().memory_info().rss >> 20,
            connections=services.connections,
            projects=db.execute("SELECT count(*) FROM projects WHERE merged_into IS NULL").get,
            memories=db.execute(active, (now_ms(),)).get,
            pending=max(pending, entity_index.backlog(db)),
            failing=failing,
            capturing=services.follower.backlog(db),
            models=models,
            watched=[str(root) for root in services.watcher.watched],
            warnings=_warnings(db, services),
        )

    return await call.read(read, first=services.entity_index.catch_up)


def _models(services: Services) -> ModelStatus:
    generations, reranker = services.generations, services.reranker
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
    errors = [services.generations.error, services.reranker.error]
    warnings = [Notice(error.code, str(error)) for error in errors if error]
    warnings += services.watcher.warnings() + services.linting.warnings()
    wanted = services.generations.wanted
    query = "SELECT total(revisions) FILTER (WHERE language != ?) / total(revisions) FROM corpus"
    is_foreign = (db.execute(query, (ENGLISH,)).get or 0) >= FOREIGN_SHARE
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
