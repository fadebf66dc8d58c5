"""Changes to a memory as a whole: archiving, superseding and erasing."""

from contextlib import suppress

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.records import Revision, State
from memwell_daemon.graph import redirects
from memwell_daemon.memories import connections, entries, members
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db


def archive(db: Db, revision: Revision, author: str) -> bool:
    """False if it was out of search already."""
    if revision.state != "active":
        return False
    changes.append(db, revision.memory, "archive", author)
    _set(db, revision, "archived")
    return True


def reactivate(db: Db, revision: Revision, author: str) -> None:
    redirects.refuse_duplicate(db, revision, "ids")
    key = revision.fields.key
    holder = (
        revisions.by_key(db, revision.project, key, revision.fields.private_to) if key else None
    )
    if holder and holder.state == "active" and holder.memory != revision.memory:
        message = f"The key of {revision.memory} now belongs to {holder.memory}."
        raise MemwellError("conflict", message, "Revise that one, or archive it first.", "ids")
    changes.append(db, revision.memory, "restore", author)
    _set(db, revision, "active")


def supersede(db: Db, id: str, successor: Revision, author: str) -> Revision | None:
    """Ends the chain that `id` is in with `successor`, and returns what was its head."""
    head = redirects.followed(db, revisions.require(db, id, "supersedes"))
    if head.project != successor.project:
        hint = "Store the new memory in the same project, or `forget` the old one."
        raise invalid("supersedes", f"names {id}, which is in another project", hint)
    while head.superseded_by and (later := revisions.current(db, head.superseded_by)):
        head = redirects.followed(db, later)
    if head.memory == successor.memory:
        return None
    members.require_same("supersedes", successor, head)
    change = changes.append(db, head.memory, "supersede", author, {"by": successor.memory})
    since = successor.fields.valid_from or successor.fields.observed_at or change.recorded_at
    _set(db, head, "superseded", successor.memory, since)
    return head


def erase(db: Db, memory: str, author: str) -> list[int]:
    """Returns the keys to take out of the vector indexes."""
    unmerged = connections.erase_memory(db, memory, author)
    query = "SELECT seq, superseded_by FROM revisions WHERE memory = ?"
    rows: list[tuple[int, str | None]] = list(db.execute(query, (memory,)))
    keys = [key for seq, _ in rows for key in entries.remove(db, seq)]
    # What it had superseded stays superseded, and the chain closes over the gap.
    update = "UPDATE revisions SET superseded_by = ? WHERE superseded_by = ?"
    db.execute(update, (rows[0][1] if rows else None, memory))
    for table in ("uses", "anchors", "lint_errors"):
        db.execute(f"DELETE FROM {table} WHERE memory = ?", (memory,))
    changes.erase(db, memory, author)
    for id in unmerged:  # a copy that stayed out of sight would be neither found nor erased
        with suppress(MemwellError):  # its key has been taken since
            reactivate(db, revisions.require(db, id, "ids"), author)
    return keys


def _set(
    db: Db, revision: Revision, state: State, by: str | None = None, since: int | None = None
) -> None:
    db.execute(
        "UPDATE revisions SET state = ?, superseded_by = ?, superseded_at = ? WHERE memory = ?",
        (state, by, since, revision.memory),
    )
    revision.state, revision.superseded_by = state, by
