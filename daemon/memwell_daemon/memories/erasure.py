"""Taking what has been erased out of the places that a transaction does not reach."""

import asyncio

import anyio

from memwell_daemon.index import vectors
from memwell_daemon.index.generations import Generations
from memwell_daemon.store.database import Database


async def scrub(database: Database, generations: Generations, log: bool = True) -> None:
    """Clears what is erased from the vector indexes, and from the write-ahead log if `log`."""
    with anyio.CancelScope(shield=True):
        keys = await asyncio.wrap_future(database.write(vectors.take_erased))
        await anyio.to_thread.run_sync(generations.forget, keys)
        if log:
            await asyncio.wrap_future(database.truncate_wal())
