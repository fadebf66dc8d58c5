"""Changes to a memory as a whole: archiving, restoring and superseding."""

from memwell.errors import MemwellError, invalid
from memwell_daemon import ledger
from memwell_daemon.core.records import Revision
from memwell_daemon.ledger.events import Archived, Erased, Restored, Superseded
from memwell_daemon.memories import members, sharing
from memwell_daemon.store import changes, redirects, revisions
from memwell_daemon.store.database import Db


def archive(db: Db, revision: Revision, author: str, capsule: str | None = None) -> bool:
    """Archives a memory. Returns False if it was out of search already."""
    if revision.state != "active":
        return False
    ledger.record(db, revision.memory, Archived(capsule), author)
    revision.state = "archived"
    return True


def reactivate(db: Db, revision: Revision, author: str) -> None:
    redirects.refuse_duplicate(db, revision, "ids")
    key = revision.fields.key
    holder = (
        revisions.by_key(db, revision.project, key, revision.fields.private_to) if key else None
    )
    is_taken = holder and holder.state == "active" and holder.memory != revision.memory
    if holder and is_taken and not sharing.are_apart(db, holder, revision):
        message = f"The key of {revision.memory} now belongs to {holder.memory}."
        raise MemwellError("conflict", message, "Revise that one, or archive it first.", "ids")
    ledger.record(db, revision.memory, Restored(), author)
    revision.state, revision.superseded_by = "active", None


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
    since = successor.fields.valid_from or successor.fields.observed_at
    ledger.record(db, head.memory, Superseded(successor.memory, since), author)
    head.state, head.superseded_by = "superseded", successor.memory
    return head


def erase(db: Db, memory: str, author: str) -> None:
    """Erases a memory. What it had hidden as a capsule or a canonical memory comes back."""
    # What it had superseded stays superseded, and the chain closes over the gap.
    query = """SELECT DISTINCT older.memory, erased.superseded_by, older.superseded_at
        FROM revisions erased JOIN revisions older ON older.superseded_by = erased.memory
        WHERE erased.memory = ? AND erased.superseded_by IS NOT NULL"""
    for older, by, since in list(db.execute(query, (memory,))):
        ledger.record(db, older, Superseded(by, since), author)
    if not changes.is_erased(db, memory):  # with an original, its capsule has gone
        ledger.record(db, memory, Erased(), author)
