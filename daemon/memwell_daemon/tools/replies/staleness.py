"""Anchors, as the operations use them."""

from memwell_daemon.memories.writing import Outcome
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call


def anchor(call: Call, db: Db, *outcomes: Outcome) -> None:
    """Ties new and revised memories to the code that they name. Call it in their write."""
    for outcome in outcomes:
        before = outcome.replaced if outcome.status == "revised" else None
        if before or outcome.status == "created":
            outcome.notices += call.services.anchors.anchor(
                db, call.caller, outcome.revision, before
            )
