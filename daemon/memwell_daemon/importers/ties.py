"""The links and facts that come with an imported row. Like rows, they are stored once."""

import re
from collections.abc import Sequence

from memwell_daemon import ledger
from memwell_daemon.core.records import Project, derived_id
from memwell_daemon.importers.rows import Edge, Triple
from memwell_daemon.ledger import events
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.redaction import redact

MAX_RELATION = 64


def store(
    db: Db, project: Project, memory: str, ties: Sequence[Edge | Triple], author: str
) -> None:
    """A link waits for the later of its two ends, which names it too."""
    for tie in ties:
        stated: events.Linked | events.FactAdded
        if isinstance(tie, Edge):
            ends = [derived_id(project.id, identity) for identity in (tie.source, tie.target)]
            stated = events.Linked(ends[0], _relation(tie.relation), ends[1])
        else:
            ends, (subject, object) = [memory], (redact(n)[0] for n in (tie.subject, tie.object))
            predicate = _relation(tie.predicate)
            stated = events.FactAdded(project.id, subject, predicate, object, source=memory)
        id = derived_id(project.id, as_json(tie))
        if changes.knows(db, id) or not all(revisions.current(db, end) for end in ends):
            continue
        ledger.record(db, None, stated, author, id)


def _relation(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", redact(name)[0].lower()))[:MAX_RELATION] or "related_to"
