"""The store's pulse: a cheap mark that differs once what the viewer shows has changed."""

import asyncio

import msgspec

from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.sync.report import state_of
from memwell_daemon.text.content import as_json
from memwell_daemon.tools.services import Services

# The log holds all that is shared. Conflicts and what hooks told an agent are local.
_LATEST = """SELECT (SELECT seq FROM changes WHERE action != 'use' ORDER BY seq DESC LIMIT 1),
    (SELECT count(*) FROM conflicts), (SELECT max(rowid) FROM injections)"""
_ERASED = f"SELECT subject FROM changes WHERE subject IN {EACH} AND action = 'erase'"


class Pulse(msgspec.Struct):
    mark: str
    erased: list[str]  # of the ids that the page shows


async def pulse_of(services: Services, shown: list[str]) -> Pulse:
    """Takes the pulse. An agent's coming or going changes it, and its mere reading does not."""

    def read(db: Db) -> Pulse:
        live = sorted(services.roster.active_at(db))
        mark = " ".join(map(str, [*db.execute(_LATEST).get, *live, _of_sync(db, services)]))
        return Pulse(mark, [id for (id,) in db.execute(_ERASED, (each(shown),))])

    return await asyncio.wrap_future(services.database.read(read))


def _of_sync(db: Db, services: Services) -> int:
    """Leaves out the time of the last success, which each round renews."""
    state = state_of(db, services.sync)
    timeless = msgspec.structs.replace(state, last_success=state.last_success and "some time")
    return hash(as_json(timeless))
