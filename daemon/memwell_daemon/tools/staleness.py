"""Anchors, as the operations use them."""

from collections.abc import Iterable

from memwell_daemon.core.records import Revision
from memwell_daemon.memories.writing import Outcome
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.workspace.anchors.judging import Drift


def anchor(call: Call, db: Db, outcome: Outcome) -> None:
    """In the write that had this outcome."""
    if outcome.status == "created":
        call.services.anchors.anchor(db, call.caller, outcome.revision, None)
    elif outcome.replaced:
        call.services.anchors.anchor(db, call.caller, outcome.revision, outcome.replaced)


def drifts(call: Call, db: Db, revisions: Iterable[Revision]) -> dict[str, Drift]:
    """By memory, for those whose code has changed or moved in the caller's worktree."""
    projects = {revision.memory: revision.project for revision in revisions}
    return call.services.anchors.drifts(db, call.caller, projects)
