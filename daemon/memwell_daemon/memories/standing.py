"""Changes to a memory as a whole: archiving, superseding and erasing."""

from contextlib import suppress

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.records import Revision, State
from memwell_daemon.graph import capsules, redirects
from memwell_daemon.index import entries
from memwell_daemon.memories import attachments, members
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db


class Superseded(msgspec.Struct, omit_defaults=True):
    """The stored format."""

    by: str
    since: int | None = None  # None: since it was recorded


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
    seen = set()  # a merge of two stores that is under way can leave a circle
    while head.superseded_by and (later := revisions.current(db, head.superseded_by)):
        seen.add(head.memory)
        if (head := redirects.followed(db, later)).memory in seen:
            break
    if head.memory == successor.memory:
        return None
    members.require_same("supersedes", successor, head)
    stated = Superseded(
        successor.memory, successor.fields.valid_from or successor.fields.observed_at
    )
    change = changes.append(db, head.memory, "supersede", author, stated)
    _set(db, head, "superseded", stated.by, stated.since or change.recorded_at)
    return head


def erase(db: Db, memory: str, author: str) -> list[int]:
    """Returns the keys to take out of the vector indexes."""
    keys = [key for capsule in capsules.quoting(db, memory) for key in erase(db, capsule, author)]
    condensed = [id for id in capsules.originals(db, memory) if capsules.is_archived(db, id)]
    unmerged = attachments.erase_memory(db, memory, author)
    # What it had superseded stays superseded, and the chain closes over the gap.
    query = """SELECT DISTINCT older.memory, erased.superseded_by, older.superseded_at
        FROM revisions erased JOIN revisions older ON older.superseded_by = erased.memory
        WHERE erased.memory = ? AND erased.superseded_by IS NOT NULL"""
    gaps: list[tuple[str, str, int]] = list(db.execute(query, (memory,)))
    for older, by, since in gaps:
        changes.append(db, older, "supersede", author, Superseded(by, since))
        apply(db, older, "superseded", by, since)
    keys += remove(db, memory)
    changes.erase(db, memory, author)
    for id in unmerged + condensed:  # left out of sight, it would be neither found nor erased
        with suppress(MemwellError):  # its key has been taken since
            reactivate(db, revisions.require(db, id, "ids"), author)
    return keys


def remove(db: Db, memory: str) -> list[int]:
    """A memory's own rows. Returns the keys to take out of the vector indexes."""
    seqs = [seq for (seq,) in db.execute("SELECT seq FROM revisions WHERE memory = ?", (memory,))]
    keys = [key for seq in seqs for key in entries.remove(db, seq)]
    db.execute("UPDATE revisions SET superseded_by = NULL WHERE superseded_by = ?", (memory,))
    for table in ("uses", "anchors", "lint_errors"):
        db.execute(f"DELETE FROM {table} WHERE memory = ?", (memory,))
    db.execute("DELETE FROM patrol_entries WHERE subject = ?", (memory,))
    return keys


def apply(
    db: Db, memory: str, state: State, by: str | None = None, since: int | None = None
) -> None:
    db.execute(
        "UPDATE revisions SET state = ?, superseded_by = ?, superseded_at = ? WHERE memory = ?",
        (state, by, since, memory),
    )


def _set(
    db: Db, revision: Revision, state: State, by: str | None = None, since: int | None = None
) -> None:
    apply(db, revision.memory, state, by, since)
    revision.state, revision.superseded_by = state, by
