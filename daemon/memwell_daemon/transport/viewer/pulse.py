"""The store's pulse: a cheap mark that differs once what the viewer shows has changed."""

import asyncio

import msgspec

from memwell_daemon.store.database import Db
from memwell_daemon.sync.report import state_of
from memwell_daemon.text.content import as_json
from memwell_daemon.tools.services import Services

# The log holds all that is shared. Conflicts and what hooks told an agent are local.
_LATEST = """SELECT (SELECT seq FROM changes WHERE action != 'use' ORDER BY seq DESC LIMIT 1),
    (SELECT count(*) FROM conflicts), (SELECT max(rowid) FROM injections)"""


async def mark_of(services: Services) -> str:
    """Takes the pulse. An agent's coming or going changes it, and its mere reading does not."""

    def read(db: Db) -> str:
        live = sorted(services.roster.active_at(db))
        return " ".join(map(str, [*db.execute(_LATEST).get, *live, _of_sync(db, services)]))

    return await asyncio.wrap_future(services.database.read(read))


def _of_sync(db: Db, services: Services) -> int:
    """Leaves out the time of the last success, which each round renews."""
    state = state_of(db, services.sync)
    timeless = msgspec.structs.replace(state, last_success=state.last_success and "some time")
    return hash(as_json(timeless))
