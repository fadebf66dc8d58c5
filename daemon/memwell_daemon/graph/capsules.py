"""Which capsule holds which memory. A capsule has a `condenses` link to each of its originals."""

from collections.abc import Iterable

from memwell_daemon.core.records import CAPSULE
from memwell_daemon.store import redirects
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import IS_CONDENSING_SQL


def holders(db: Db, memories: Iterable[str]) -> dict[str, str]:
    """Finds the capsule of each of these that is in one."""
    query = f"""SELECT l.target, l.source FROM json_each(?) CROSS JOIN links l ON l.target = value
        WHERE {IS_CONDENSING_SQL} AND l.ended_at IS NULL AND l.target = l.stated_target"""
    return dict(db.execute(query, (each(memories),)))


def originals(db: Db, capsule: str) -> list[str]:
    query = f"""SELECT l.stated_target FROM links l WHERE l.source = ? AND l.stated_source = ?
        AND {IS_CONDENSING_SQL} AND l.ended_at IS NULL AND l.target = l.stated_target"""
    return [id for (id,) in db.execute(query, (redirects.canonical(db, capsule), capsule))]


def is_archived(db: Db, memory: str) -> bool:
    query = "SELECT state FROM revisions WHERE memory = ? LIMIT 1"
    return bool(db.execute(query, (memory,)).get == "archived")


def quoting(db: Db, memory: str) -> list[str]:
    """Lists every capsule that has ever held a memory."""
    query = f"""SELECT DISTINCT l.stated_source FROM links l
        WHERE l.target = ? AND l.stated_target = ? AND {IS_CONDENSING_SQL}
        AND l.stated_source != l.stated_target
        AND EXISTS (SELECT 1 FROM revisions WHERE memory = l.stated_source AND kind = ?)"""
    return [id for (id,) in db.execute(query, (redirects.canonical(db, memory), memory, CAPSULE))]
