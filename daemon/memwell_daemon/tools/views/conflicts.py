"""The conflicts view: memories that repeat or contradict each other, and are not yet settled."""

import msgspec

from memwell_daemon.graph import conflicts
from memwell_daemon.search.hits import Hit
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.likeness import Relation
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.views.view import Explore, View, more

PREVIEW_TOKENS = 50
_ADVICE = "Settle one with link(source=KEEP, target=OTHER, relation=supersedes), or distinct."


class Pair(msgspec.Struct):
    kind: Relation
    found_by: str
    found_at: str
    newer: Hit
    older: Hit


class Conflicts(msgspec.Struct, omit_defaults=True):
    project: str
    conflicts: list[Pair]
    total: int
    next_offset: int | None = None


def read(db: Db, call: Call, asked: Explore) -> Conflicts:
    def hit(id: str) -> Hit:
        [found] = hits.hits_of(db, [revisions.require(db, id, "id")], now_ms())
        return msgspec.structs.replace(found, text=budget.preview(found.text, PREVIEW_TOKENS))

    scope = call.scope(db, asked.project)
    found = conflicts.open_in(db, scope.projects, asked.limit + 1, asked.offset)
    pairs = [
        Pair(c.kind, c.found_by, iso(c.found_at), hit(c.newer), hit(c.older))
        for c in found[: asked.limit]
    ]
    next_offset = asked.offset + asked.limit if len(found) > asked.limit else None
    return Conflicts(scope.name, pairs, conflicts.count(db, scope.projects), next_offset)


def render(listed: Conflicts) -> str:
    if not listed.conflicts:
        return f"No open conflicts in {listed.project}."
    lines = []
    for pair in listed.conflicts:
        lines.append(f"{pair.kind}, the newer first:")
        lines += [hits.line(hit, listed.project) for hit in (pair.newer, pair.older)]
    fenced = budget.fence("\n".join(lines), listed.project)
    return f"{fenced}\n{_ADVICE}{more(listed.next_offset)}"


VIEW = View(Conflicts, read, render)
