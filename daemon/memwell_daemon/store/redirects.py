"""The merges of duplicates, and where a merged memory leads."""

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.records import Revision
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db, Value


class Merge(msgspec.Struct):
    id: str
    duplicate: str
    canonical: str
    was_active: bool
    recorded_at: int
    ended_at: int | None


def canonical(db: Db, memory: str) -> str:
    """Follows a memory's merges to their end, which is itself if it is no duplicate."""
    return chain(db, memory)[-1]


def chain(db: Db, memory: str, link: str | None = None) -> list[str]:
    """Lists a memory and those that its merges lead to, as far as they take that link along."""
    query = "SELECT canonical, id FROM merges WHERE duplicate = ? AND ended_at IS NULL LIMIT 1"
    leaves = "SELECT 1 FROM changes, json_each(data, '$.leaves') WHERE subject = ? AND value = ?"
    found = [memory]
    while (merge := db.execute(query, (found[-1],)).get) and merge[0] not in found:
        if link and db.execute(leaves, (merge[1], link)).get:
            break
        found.append(merge[0])
    return found


def merges(db: Db, where: str, *parameters: Value) -> list[Merge]:
    query = f"SELECT {', '.join(Merge.__struct_fields__)} FROM merges WHERE {where}"
    return [Merge(*row) for row in db.execute(query, parameters)]


def merged_into(db: Db, revision: Revision) -> str | None:
    """Gives the canonical memory of a duplicate, or None for any other."""
    if revision.state == "active":
        return None
    id = canonical(db, revision.memory)
    return None if id == revision.memory else id


def followed(db: Db, revision: Revision) -> Revision:
    """Gives the revision itself, or for a duplicate the canonical memory's."""
    id = merged_into(db, revision)
    return revisions.require(db, id, "id") if id else revision


def duplicates(db: Db, memory: str) -> list[str]:
    """Lists the memories that were merged straight into this one."""
    query = "SELECT duplicate FROM merges WHERE canonical = ? AND ended_at IS NULL ORDER BY clock"
    return [id for (id,) in db.execute(query, (memory,))]


def refuse_duplicate(db: Db, revision: Revision, field: str) -> None:
    if id := merged_into(db, revision):
        hint = f"Use that one, or undo the merge with `memctl unmerge {revision.memory}`."
        raise MemwellError("conflict", f"{revision.memory} was merged into {id}.", hint, field)
