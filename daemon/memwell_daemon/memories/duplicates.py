"""Merging duplicates into a canonical memory, and taking them out again."""

from memwell.errors import MemwellError, invalid
from memwell_daemon import ledger
from memwell_daemon.core.records import CONDENSES, Revision
from memwell_daemon.graph import capsules, links
from memwell_daemon.ledger.events import Archived, Merged, Unmerged
from memwell_daemon.memories import members, states
from memwell_daemon.store import redirects
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms


def merge(db: Db, canonical: Revision, duplicate: Revision, author: str) -> bool:
    """The duplicate's content is kept apart, not combined. False if it was merged there already."""
    if redirects.merged_into(db, duplicate) == canonical.memory:
        return False
    redirects.refuse_duplicate(db, canonical, "id")
    redirects.refuse_duplicate(db, duplicate, "merge")
    if canonical.state != "active":
        message = f"{canonical.memory} is {canonical.state}."
        raise MemwellError("conflict", message, "Merge into an active memory.", "id")
    if duplicate.memory == canonical.memory:
        raise invalid("merge", "names the memory itself", "List only its duplicates.")
    if duplicate.project != canonical.project:
        problem = f"names {duplicate.memory}, which is in another project"
        raise invalid("merge", problem, "`link` the two instead.")
    members.require_same("merge", canonical, duplicate)
    was_active = states.archive(db, duplicate, author) or _leave_capsule(db, duplicate, author)
    ledger.record(db, None, Merged(duplicate.memory, canonical.memory, was_active), author)
    return True


def unmerge(db: Db, duplicate: Revision, author: str) -> None:
    """It gets back its links and the state that it had."""
    for merge in redirects.merges(db, "duplicate = ? AND ended_at IS NULL", duplicate.memory):
        ledger.record(db, merge.id, Unmerged(), author)
        if merge.was_active:
            states.reactivate(db, duplicate, author)


def _leave_capsule(db: Db, duplicate: Revision, author: str) -> bool:
    """False if it was in none. The capsule may be gone by the time that the merge is undone."""
    id = duplicate.memory
    if duplicate.state != "archived" or not (capsule := capsules.holders(db, [id]).get(id)):
        return False
    where = "source = ? AND target = ? AND relation = ? AND ended_at IS NULL"
    for link in links.select(db, where, capsule, id, CONDENSES):
        links.end(db, link.id, now_ms(), author)
    ledger.record(db, id, Archived(), author)  # anew, or erasing the capsule would bring it back
    return True
