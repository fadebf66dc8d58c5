"""`sync`: the hub, shared projects and a person's own devices. No model is offered this."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

import anyio
import msgspec

from memwell.errors import invalid
from memwell_daemon.core.access import Level
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Project
from memwell_daemon.memories.arguments import Name
from memwell_daemon.store.database import Db
from memwell_daemon.sync import membership, report
from memwell_daemon.sync.membership import Preview
from memwell_daemon.sync.report import SyncState
from memwell_daemon.sync.worker import require_driver
from memwell_daemon.text.content import as_json
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation

T = TypeVar("T")
Action = Literal[
    "status",
    "now",
    "init",
    "connect",
    "disconnect",
    "share",
    "unshare",
    "grant",
    "revoke",
    "join",
    "leave",
    "devices",
    "end_devices",
]

PROGRESS_S = 0.25


class SyncArguments(msgspec.Struct, kw_only=True):
    action: Action = "status"
    url: Annotated[str, about("For init and connect", max_length=4096)] | None = None
    environ: Annotated[dict[str, str], about("libpq's variables, and PWD for their paths")] = {}
    project: Name | None = None
    role: Annotated[Name, about("For grant and revoke")] | None = None
    level: Annotated[Level, about("For grant")] | None = None
    exclude: Annotated[list[Name], about("For devices: projects to leave out")] | None = None
    dry_run: Annotated[bool, about("For share and devices: only show what would leave")] = False


class Synced(msgspec.Struct, omit_defaults=True):
    action: Action
    state: SyncState
    project: str | None = None  # its name here
    preview: Preview | None = None
    pulled: int = 0
    pushed: int = 0


async def sync(call: Call, asked: SyncArguments) -> Synced:
    worker, done = call.services.sync, Synced(asked.action, SyncState())

    async def tell_progress() -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            while True:
                await anyio.sleep(PROGRESS_S)
                if worker.replica and (now := worker.replica.round).due:
                    await call.progress(min(now.done / now.due, 1), f"{now.done} records")

    if asked.action != "status":
        telling = asyncio.ensure_future(tell_progress())
        try:
            await anyio.to_thread.run_sync(_carry_out, call, asked, done)
        finally:
            telling.cancel()
    done.state = await call.read(lambda db: report.state_of(db, worker))
    return done


def _carry_out(call: Call, asked: SyncArguments, done: Synced) -> None:
    require_driver()
    from memwell_daemon.sync import commands  # it imports the driver

    worker, database = call.services.sync, call.services.database

    def read(function: Callable[[Db], T]) -> T:
        with database.reading() as db:
            return function(db)

    def named(name: str | None) -> Project:
        return read(lambda db: call.permits(db).require(_needed("project", name), "admin"))

    match asked.action:
        case "init":
            return commands.init(_needed("url", asked.url), asked.environ)
        case "disconnect":
            return commands.disconnect(worker, database)
        case "connect":
            commands.connect(worker, database, _needed("url", asked.url), asked.environ)
    with worker.connected() as replica:
        if asked.action in ("share", "unshare", "grant", "revoke", "leave"):
            done.project = (project := commands.shareable(named(asked.project))).name
        match asked.action:
            case "share":
                done.preview = read(lambda db: membership.preview_of_project(db, project))
                if not asked.dry_run:
                    commands.share(replica, project)
            case "devices":
                excluded = read(lambda db: membership.exclusions(db, asked.exclude))
                done.preview = read(lambda db: membership.preview_of_devices(db, excluded))
                if not asked.dry_run:
                    commands.begin_devices(replica, excluded)
            case "end_devices":
                commands.end_devices(replica)
            case "unshare":
                commands.unshare(replica, project)
            case "grant" | "revoke":
                level = _needed("level", asked.level) if asked.action == "grant" else None
                commands.grant(replica, project, _needed("role", asked.role), level)
            case "join":
                done.project = commands.join(replica, _needed("project", asked.project)).name
            case "leave":
                return commands.leave(worker, replica, project)
        if not asked.dry_run:
            done.pulled, done.pushed = worker.run_until_in_step()
    return None


def _needed(field: str, value: T | None) -> T:
    if not value:
        raise invalid(field, "is required for this action", "Pass it.")
    return value


SYNC = Operation(
    name="sync",
    description="Connect to a hub, share and join projects, and keep your own machines in step.",
    arguments=SyncArguments,
    handler=sync,
    render=as_json,
    access="owner",
    tool_set="local",
)
