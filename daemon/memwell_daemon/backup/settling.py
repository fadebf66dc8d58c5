"""What two stores did that cannot both stand, and the records that settle it.

Each rule reads the whole store and gives the same records wherever it runs, so stores agree, and
the next import finishes one that was cut short.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import msgspec

from memwell_daemon.backup import actions, project_table, records
from memwell_daemon.backup.records import Record, consequence
from memwell_daemon.core.records import CHUNK, Notice, derived_id
from memwell_daemon.graph import conflicts, feedback, links
from memwell_daemon.graph.conflicts import Conflict
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms

EDITED_TWICE = "It was edited in two stores at once. The other edit is in its history."


class Settlement(NamedTuple):
    what: Record | Conflict
    notice: Notice | None = None


Rule = Callable[[Db], Iterator[Settlement]]


def same_projects(db: Db) -> Iterator[Settlement]:
    """One repository, or one name that is not known to be two repositories."""
    remotes = project_table.remotes(db)
    joined: set[str] = set()  # these are compared again in the next round, as what they have become
    for older, newer in combinations(project_table.groups(db), 2):
        if older.id in joined or newer.id in joined:
            continue
        ours, theirs = set(remotes.get(older.id, ())), set(remotes.get(newer.id, ()))
        is_namesake = not older.names.keys().isdisjoint(newer.names)
        if ours & theirs or (is_namesake and not (ours and theirs)):
            causes = [*older.history[-1:], records.last(db, newer.id)]
            message = f"The two stores' projects {older.standing.name} and {newer.standing.name}"
            notice = Notice("projects_joined", f"{message} are now one.")
            record = consequence(newer.id, "project", causes, {"merged_into": older.id})
            yield Settlement(record, notice if len(older.names | newer.names) > 1 else None)
            joined |= {older.id, newer.id}


def circles(db: Db) -> Iterator[Settlement]:
    """Where memories have replaced each other, the one that gave way first comes back."""
    query = """SELECT memory, superseded_by FROM revisions WHERE superseded_by IS NOT NULL"""
    leads: dict[str, str] = dict(db.execute(query))
    leads |= db.execute("SELECT duplicate, canonical FROM merges WHERE ended_at IS NULL")
    while leads:
        path, memory = dict[str, None](), next(iter(leads))
        while memory in leads:
            path[memory] = None
            memory = leads.pop(memory)
        if memory in path:
            circle = list(path)[list(path).index(memory) :]
            first = min((records.last(db, member) for member in circle), key=lambda r: r.order)
            yield Settlement(consequence(first.subject, "restore", [first]))


def undone_merges(db: Db) -> Iterator[Settlement]:
    """A duplicate has one canonical memory, the latest, and none once it is active again."""
    query = """SELECT m.id FROM merges m WHERE ended_at IS NULL AND (
        EXISTS (SELECT 1 FROM revisions WHERE memory = duplicate AND state = 'active')
        OR EXISTS (SELECT 1 FROM merges other WHERE other.duplicate = m.duplicate
                   AND other.ended_at IS NULL
                   AND (other.recorded_at, other.id) > (m.recorded_at, m.id)))"""
    for (id,) in db.execute(query):
        yield Settlement(consequence(id, "unmerge", [records.last(db, id)]))


def keys_claimed_twice(db: Db) -> Iterator[Settlement]:
    """The later claim has the key. The other stays as a conflict, unless it is only a copy."""
    query = """SELECT * FROM (
            SELECT first_value(memory) OVER claims AS holder, memory,
                   kind = ? OR digest = first_value(digest) OVER claims
            FROM revisions WHERE key IS NOT NULL AND replaced_at IS NULL AND state = 'active'
            WINDOW claims AS (
                PARTITION BY project, key, private_to ORDER BY recorded_at DESC, memory DESC)
        ) WHERE memory != holder"""
    for holder, other, is_copy in db.execute(query, (CHUNK,)):
        if is_copy:
            causes = [records.last(db, holder), records.last(db, other)]
            yield Settlement(consequence(other, "supersede", causes, {"by": holder}))
        else:
            conflict = Conflict(holder, other, "contradiction", "words", now_ms())
            message = f"{holder} has the key that {other} had too. {conflicts.advice(conflict)}"
            yield Settlement(conflict, Notice("key_clash", message, [holder, other]))


def concurrent_edits(db: Db) -> Iterator[Settlement]:
    """The later edit is the memory. It goes on the review list, where another said otherwise."""
    query = """SELECT memory FROM revisions r JOIN changes USING (seq)
        WHERE memory IN (SELECT memory FROM revisions WHERE number = 2)
        GROUP BY memory HAVING count(DISTINCT store) > 1"""
    for (memory,) in db.execute(query):
        history = records.select(db, "subject = ? ORDER BY seq", memory)
        edits = [record for record in history if record.action == "revise"]
        line = _ancestry(history, head := edits[-1])
        said = [actions.data_of(edit).content for edit in edits if edit.id in line]
        for lost in {edit.store: edit for edit in edits if edit.id not in line}.values():
            if actions.data_of(lost).content not in said:
                id = derived_id("edited twice", lost.id)
                stated = feedback.Stated(head.id, "contradicted", "agent", EDITED_TWICE)
                record = msgspec.structs.replace(consequence(id, "feedback", [head], stated), id=id)
                message = f"{memory} was edited in both stores. Both edits are in its history."
                yield Settlement(record, Notice("edited_twice", message, [memory]))


# In this order, and again until none has anything new to say.
RULES: list[Rule] = [
    same_projects,
    undone_merges,
    circles,
    keys_claimed_twice,
    concurrent_edits,
]


def follow_merges(db: Db) -> None:
    """A link may have been moved along a merge that has since been overruled."""
    query = """SELECT source FROM links WHERE stated_source IN (SELECT duplicate FROM merges)
        UNION SELECT target FROM links WHERE stated_target IN (SELECT duplicate FROM merges)"""
    for (memory,) in db.execute(query).fetchall():
        links.follow_merges(db, str(memory))


def _ancestry(history: list[Record], head: Record) -> set[str]:
    """A record that settled something continues whatever came before it."""
    line = {head.id}
    for before, record in reversed(list(zip([head, *history], history, strict=False))):
        if record.id in line:
            line.update(record.parents.split() or [before.id])
    return line
