"""Merging duplicates into a canonical memory, and taking them out again."""

from collections.abc import Sequence
from typing import Any

from memwell.errors import MemwellError, invalid
from memwell_daemon import ledger
from memwell_daemon.core.access import Identity
from memwell_daemon.core.records import CONDENSES, Revision
from memwell_daemon.graph import capsules, links
from memwell_daemon.ledger.events import Archived, Merged, Unmerged
from memwell_daemon.memories import members, states
from memwell_daemon.memories.arguments import MAX_TAGS
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store import redirects, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.terms import fold
from memwell_daemon.text.times import iso, now_ms

_INHERITED = ("tags", "files", "sources")


def merge(
    db: Db, canonical: Revision, duplicate: Revision, author: str, identity: Identity
) -> bool:
    """Merges a duplicate into its canonical memory.

    The duplicate's content is kept apart, not combined. False if it was merged there already.
    """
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
    left = _out_of_reach(db, duplicate, identity) if identity.is_confined else []
    ledger.record(db, None, Merged(duplicate.memory, canonical.memory, was_active, left), author)
    return True


def inherited(kept: Revision, duplicates: Sequence[Revision]) -> dict[str, Any]:
    """Gives the fields in which the canonical memory lacks something that its duplicates had."""
    canonical, merged = kept.fields, [each.fields for each in duplicates]
    gains: dict[str, Any] = {}
    for name in _INHERITED:
        own = getattr(canonical, name)
        known = set(map(fold, own))
        theirs = {fold(item): item for each in merged for item in getattr(each, name)}
        new = [item for key, item in theirs.items() if key not in known]
        if new := new[: max(0, MAX_TAGS - len(own))]:
            gains[name] = [*own, *new]
    if not canonical.pinned and any(each.pinned for each in merged):
        gains["pinned"] = True
    if (end := _last_end([kept, *duplicates])) != _last_end([kept]):
        gains["expires_at"] = end
    return gains


def disinherited(db: Db, canonical: Revision, ended: redirects.Merge) -> dict[str, Any]:
    """Gives the fields without what a merge brought, unless another duplicate has that too."""
    where = """r.memory = ? AND (SELECT clock FROM changes WHERE seq = r.seq)
        < (SELECT clock FROM merges WHERE id = ?) ORDER BY r.number DESC LIMIT 1"""
    before = revisions.select(db, where, canonical.memory, ended.id) or [canonical]
    ids = [ended.duplicate, *redirects.duplicates(db, canonical.memory)]
    leaving, *others = (revisions.require(db, id, "ids") for id in ids)
    gone, now = leaving.fields, canonical.fields
    staying = [each.fields for each in (before[0], *others)]
    losses: dict[str, Any] = {}
    for name in _INHERITED:
        lost = set(map(fold, getattr(gone, name)))
        lost -= {fold(item) for each in staying for item in getattr(each, name)}
        if (left := [i for i in getattr(now, name) if fold(i) not in lost]) != getattr(now, name):
            losses[name] = left
    if now.pinned and gone.pinned and not any(each.pinned for each in staying):
        losses["pinned"] = False
    end = _last_end([before[0], *others])
    if end != _last_end([canonical]) == _last_end([before[0], *others, leaving]):
        losses["expires_at"] = end
    return losses


def _last_end(memories: Sequence[Revision]) -> str:
    """Gives the expiry of the memory that lives longest, as `revise` takes it."""
    ends = [0 if each.has_guessed_expiry else each.fields.expires_at or 0 for each in memories]
    return iso(max(ends)) if all(ends) else "never"


def unmerge(db: Db, duplicate: Revision, author: str) -> list[redirects.Merge]:
    """Undoes a duplicate's merge.

    It gets back its links and the state that it had. Returns the merges that have ended.
    """
    merges = redirects.merges(db, "duplicate = ? AND ended_at IS NULL", duplicate.memory)
    for merge in merges:
        ledger.record(db, merge.id, Unmerged(), author)
        if merge.was_active:
            states.reactivate(db, duplicate, author)
    return merges


def _out_of_reach(db: Db, duplicate: Revision, identity: Identity) -> list[str]:
    """Lists its links to projects in which the caller may not write."""
    permits, left = Permits(db, identity), []
    for link in links.select(db, "source = ?1 OR target = ?1", duplicate.memory):
        ends = (revisions.current(db, id) for id in (link.source, link.target))
        if any(end and not permits.allows(end.project, "write") for end in ends):
            left.append(link.id)
    return left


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
