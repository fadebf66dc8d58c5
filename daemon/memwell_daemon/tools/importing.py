"""`import`: storing what a file holds."""

from collections.abc import Awaitable
from functools import partial
from typing import Annotated

import msgspec

from memwell.errors import invalid
from memwell_daemon.core import child
from memwell_daemon.core.arguments import about
from memwell_daemon.ingest import reading, storing
from memwell_daemon.ingest.reading import Batch
from memwell_daemon.ingest.storing import Imported
from memwell_daemon.tools.blocking import following
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings


class Import(msgspec.Struct, kw_only=True):
    path: Annotated[str, about("An absolute path")]
    project: Annotated[str, about("For rows that name none")] | None = None


async def import_file(call: Call, asked: Import) -> Imported:
    """It needs no receipt: a row's id comes from the row, so a second run adds nothing."""
    if not asked.path.startswith("/") or "\0" in asked.path:
        raise invalid("path", "is not an absolute path", "Give the file's whole path.")
    tally = Imported()
    store = partial(storing.store, caller=call.caller, default=asked.project, tally=tally)
    read = child.run(reading.__name__, [asked.path, call.caller.author], Batch)
    previous: Awaitable[None] | None = None
    with call.services.indexer.held():
        async with following(read) as batches:
            async for batch in batches:
                if previous:  # the next batch is read while this one is written
                    await previous
                    await call.progress(batch.share, f"{tally.created} stored")
                previous = call.write(partial(store, batch=batch))
        if previous:
            await previous
    return tally


def render(imported: Imported) -> str:
    counts = f"{imported.created} created, {imported.revised} revised, {imported.duplicates} known"
    errors = (f"line {error.line}: {error.message}" for error in imported.errors)
    return with_warnings(
        "\n".join([f"{counts}, {imported.rejected} rejected", *errors]), imported.warnings
    )


IMPORT = Operation(
    name="import",
    description="Store the rows of a JSON Lines file. A bad row is reported, and the rest go in.",
    arguments=Import,
    handler=import_file,
    render=render,
    access="admin",
    tool_set="local",
)
