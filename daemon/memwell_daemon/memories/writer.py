"""The write path: a revision, and everything that goes with one that a caller has just stated."""

from collections.abc import Callable
from typing import NamedTuple

from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Project, Revision
from memwell_daemon.core.settings import Secrets
from memwell_daemon.memories import checks, credentials, writes
from memwell_daemon.memories.arguments import FieldArguments, Remember, Revise
from memwell_daemon.memories.writes import Draft, Outcome
from memwell_daemon.store.database import Db


class Writer(NamedTuple):
    anchors: Anchors
    secrets: Secrets
    on_superseding: Callable[[Db, Revision, str], None]  # takes the successor and its author

    def remember(
        self, db: Db, caller: Caller, project: Project, stated: Remember, draft: Draft
    ) -> Outcome:
        """Stores a memory, or the next revision of the one that has its key."""
        outcome = writes.remember(db, project, draft)
        if draft.supersedes:
            self.on_superseding(db, outcome.revision, caller.author)
        return self._followed_up(db, caller, stated, outcome)

    def revise(self, db: Db, caller: Caller, before: Revision, stated: Revise) -> Outcome:
        """Stores a memory's next revision."""
        return self._followed_up(db, caller, stated, writes.revise(db, before, stated, caller))

    def anchor(self, db: Db, caller: Caller, *outcomes: Outcome) -> None:
        """Ties new and revised memories to the code that they name."""
        for outcome in outcomes:
            before = outcome.replaced if outcome.status == "revised" else None
            if before or outcome.status == "created":
                outcome.notices += self.anchors.anchor(db, caller, outcome.revision, before)

    def _followed_up(
        self, db: Db, caller: Caller, stated: FieldArguments, outcome: Outcome
    ) -> Outcome:
        self.anchor(db, caller, outcome)
        checks.check(db, outcome)
        credentials.follow(db, stated, outcome, self.secrets.keep_credentials)
        return outcome
