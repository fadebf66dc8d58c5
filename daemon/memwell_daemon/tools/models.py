"""`models` and `reindex`: listing, fetching and switching models, and rebuilding the indexes."""

import os
from functools import partial
from typing import Annotated, Literal

import anyio
import msgspec

from memwell.errors import invalid
from memwell_daemon.core import settings
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.index import entity_index
from memwell_daemon.ledger import rebuild
from memwell_daemon.models import catalog, loader, reranker
from memwell_daemon.models.catalog import OFF, Role
from memwell_daemon.models.embedder import Embedder
from memwell_daemon.runtime.footprint import release_memory
from memwell_daemon.store import counts
from memwell_daemon.tools.call import Call, following
from memwell_daemon.tools.operation import Operation, with_warnings
from memwell_daemon.tools.services import Services
from memwell_daemon.tools.status import NoArguments


class ManageModels(msgspec.Struct, kw_only=True):
    action: Literal["list", "pull", "use"] = "list"
    name: Annotated[str, about("A preset, a model or a folder. Default: the one in use")] | None = (
        None
    )
    role: Role = "embedding"


class ModelSummary(msgspec.Struct):
    role: Role
    name: str
    source: str
    description: str
    downloaded: bool
    in_use: bool


class Models(msgspec.Struct):
    models: list[ModelSummary]
    warnings: list[Notice]


class Reindexed(msgspec.Struct):
    revisions: int


async def manage_models(call: Call, asked: ManageModels) -> Models:
    services, role, warnings = call.services, asked.role, []
    if asked.action == "use" and not asked.name:
        raise invalid("name", "is required", "Name a preset, a model or a folder.")
    name = asked.name or _in_use(services, role)
    if asked.action != "list" and name != OFF:
        async with following(loader.fetching(role, name, may_download=True)) as steps:
            async for share, message in steps:
                await call.progress(share, message)
    if asked.action == "use":
        warnings = await anyio.to_thread.run_sync(_use, services, role, name)
    elif asked.action == "pull" and name == _in_use(services, role):
        await anyio.to_thread.run_sync(_switch, services, role, name)  # it may have been missing
    return Models(
        [summary for role in catalog.PRESETS for summary in _summaries(services, role)], warnings
    )


def _use(services: Services, role: Role, name: str) -> list[Notice]:
    """A model that does not load is refused before anything changes."""
    if name != _in_use(services, role) and (manifest := catalog.find(role, name)):
        load = Embedder.load if role == "embedding" else reranker.load
        load(name, manifest, services.settings.models.device)
        release_memory()
    settings.save(services.home.config, f"models.{role}", name)
    _switch(services, role, name)
    if os.environ.get(variable := settings.variable(f"models.{role}"), name) != name:
        return [Notice("overridden", f"{variable} is set, and wins again at the next start.")]
    return []


def _switch(services: Services, role: Role, name: str) -> None:
    if role == "embedding":
        services.searcher.generations.use(name)
        return
    services.searcher.reranker.use(name)


def _in_use(services: Services, role: Role) -> str:
    if role == "reranker":
        return services.searcher.reranker.name
    return wanted.generation.model if (wanted := services.searcher.generations.wanted) else OFF


def _summaries(services: Services, role: Role) -> list[ModelSummary]:
    in_use, summaries = _in_use(services, role), []
    for name in dict.fromkeys([*catalog.PRESETS[role], in_use]):
        preset = catalog.PRESETS[role].get(name) or catalog.Preset(name, "", "")
        is_here = name != OFF and catalog.find(role, name) is not None
        summaries.append(
            ModelSummary(role, name, preset.repository, preset.description, is_here, name == in_use)
        )
    return summaries


async def reindex(call: Call, _: NoArguments) -> Reindexed:
    await call.write(rebuild.begin)
    total = len(left := (await call.read(rebuild.subjects))[::-1])
    while left:
        await call.write(partial(rebuild.redo, left=left))
        await call.progress(1 - len(left) / total, "records")
    await call.write(rebuild.finish)
    await call.write(entity_index.start_over)
    name = _in_use(call.services, "embedding")
    await anyio.to_thread.run_sync(
        partial(call.services.searcher.generations.use, name, afresh=True)
    )
    return Reindexed(await call.read(counts.revisions))


def render(listed: Models) -> str:
    lines = [f"{m.role} {m.name}{' (in use)' * m.in_use}: {m.source}" for m in listed.models]
    return with_warnings("\n".join(lines), listed.warnings)


MODELS = Operation(
    name="models",
    description="List the models, fetch one, or switch to one.",
    arguments=ManageModels,
    handler=manage_models,
    render=render,
    access="owner",
    tool_set="local",
)
REINDEX = Operation(
    name="reindex",
    description="Rebuild every derived table from the log, and start on new vectors.",
    arguments=NoArguments,
    handler=reindex,
    render=lambda done: f"{done.revisions} revisions indexed; their vectors are being made",
    access="owner",
    tool_set="local",
)
