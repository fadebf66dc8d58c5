"""`import`: storing what a file holds."""

import os
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import anyio
import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.backup import lines
from memwell_daemon.backup.merge import Merge
from memwell_daemon.capture import handover, switches
from memwell_daemon.code.folders import folder_of
from memwell_daemon.core.arguments import about
from memwell_daemon.importers import batches, parts
from memwell_daemon.importers.batches import Batch, Request
from memwell_daemon.importers.formats import own_export, sqlite
from memwell_daemon.importers.importer import Imported, Importer
from memwell_daemon.importers.transcripts import marks
from memwell_daemon.runtime import child
from memwell_daemon.store.database import Db
from memwell_daemon.tools import paths
from memwell_daemon.tools.call import Call, following
from memwell_daemon.tools.operation import Operation, with_warnings


class Import(msgspec.Struct, kw_only=True):
    path: Annotated[str, about("Over MCP, a file in the home's exports folder")]
    project: Annotated[str, about("For rows that name none")] | None = None
    format: Annotated[str, about("Default: recognised from the content")] | None = None
    dry_run: Annotated[bool, about("Count, and store nothing")] = False
    schema: Annotated[dict[str, Any], about("A SQLite database's mapping")] | None = None
    environ: Annotated[dict[str, str], about("For the format agents")] | None = None


async def import_file(call: Call, asked: Import) -> Imported:
    """Imports a file or a folder.

    It needs no receipt: a row's id comes from the row, so a second run adds nothing.
    """
    path = str(paths.to_read(call, asked.path))
    if asked.format in ("agents", "git") and not call.is_local:
        raise invalid("format", "reads outside the home", "The user can run `memctl import`.")
    importer = Importer(call.caller, asked.project, asked.dry_run)
    request = Request(path, asked.format, asked.project, call.caller.author)
    if asked.schema is not None:
        request.format, request.schema = sqlite.NAME, asked.schema
    request.folder = await call.read(lambda db: _folder(db, call, asked.project))
    passed_over: set[str | None] = set()
    if is_sweep := asked.format == "agents":
        request.marks, request.environ = await call.read(marks.select), asked.environ

    def store(db: Db, batch: Batch) -> None:
        if is_sweep:
            listed = call.services.settings.hooks.capture_except
            switches.drop_listed(db, listed, batch, passed_over)
        importer.store(db, batch)
        for stint in () if asked.dry_run else batch.stints:
            with suppress(MemwellError):  # its turns have been rejected for the same reason
                handover.save_imported(db, stint, call.caller, asked.project)

    read, tally = child.run(batches.__name__, [request], Batch), importer.tally
    previous: Awaitable[None] | None = None
    with call.services.searcher.indexer.held():
        async with following(read) as read_batches:
            async for batch in read_batches:
                if previous:  # the next batch is read while this one is written
                    await previous
                    await call.progress(batch.share, f"{tally.created} stored")
                previous = call.write(partial(store, batch=batch))
        if previous:
            await previous
    if tally.format == own_export.NAME:
        if asked.project:
            hint = (
                "Leave it out. `memctl export --project` picks one, and `memctl project` renames."
            )
            raise invalid("project", "does not apply to an export, which names its own", hint)
        return await merge_export(call, path, asked.dry_run)
    tally.removed += len(outdated := await call.read(importer.replacing.outdated))
    for start in range(0, 0 if asked.dry_run else len(outdated), batches.BATCH_COST):
        await call.write(partial(parts.archive, seqs=outdated[start:][: batches.BATCH_COST]))
    if not is_sweep:  # which passes over the transcripts that have not changed
        importer.refuse_if_empty(os.path.basename(path))
    return tally


async def merge_export(call: Call, path: str, dry_run: bool) -> Imported:
    """Merges another store's export. It goes on if its caller leaves."""

    async def work_off() -> None:
        while merge.is_busy:
            await (call.read if dry_run else call.write)(merge.step)

    services = call.services
    merge = await call.read(partial(Merge, dry_run=dry_run))
    with anyio.CancelScope(shield=True), services.searcher.indexer.held():
        try:
            async with following(child.run(lines.__name__, [path], lines.Batch)) as read_batches:
                async for batch in read_batches:
                    merge.add(batch)
                    await work_off()
                    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                        await call.progress(batch.share, f"{merge.tally.records} records")
            merge.end()
            await work_off()
        finally:
            if merge.has_erased and not dry_run:
                await call.truncate_wal()
    return merge.tally


def _folder(db: Db, call: Call, project: str | None) -> str | None:
    """That of the project which rows go to by default, though it may not exist yet."""
    is_name = project and not project.startswith("/")
    caller = msgspec.structs.replace(call.caller, project=project) if is_name else call.caller
    return str(root) if (root := folder_of(db, caller)) else None


def render(imported: Imported) -> str:
    counts = f"{imported.created} created, {imported.revised} revised, {imported.duplicates} known"
    if imported.records:
        counts += f", {imported.erased} erased; {imported.records} records of history"
    said = [
        f"{'Dry run: ' if imported.dry_run else ''}{counts}, {imported.rejected} rejected",
        *(f"skipped {count}: {reason}" for reason, count in imported.skipped.items()),
        *(f"{e.file or 'line'}:{e.line}: {e.message}" for e in imported.errors),
    ]
    return with_warnings("\n".join(said), imported.warnings)


IMPORT = Operation(
    name="import",
    description="Store what a file holds, or merge an export. A bad row costs only itself.",
    arguments=Import,
    handler=import_file,
    render=render,
    access="owner",
    is_destructive=True,  # an export brings its erasures
    tool_set="admin",
)
