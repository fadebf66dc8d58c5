"""What each action of `changes` says, what it rests on, and which rows follow from it.

Within a subject, `seq` follows the clock. So applying a subject's records in turn gives the same
rows in every store, and its last record decides.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from memwell_daemon.backup import project_table
from memwell_daemon.backup.records import Record
from memwell_daemon.core.records import Fields
from memwell_daemon.graph import facts, feedback, links, merges, replay
from memwell_daemon.graph.records import End
from memwell_daemon.index.entries import Entries
from memwell_daemon.memories import credentials, standing, writing
from memwell_daemon.projects import projects
from memwell_daemon.sessions import checkpoints, instructions, sessions
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db


class Applied(NamedTuple):
    seq: int
    record: Record
    data: Any  # of the action's type
    entries: Entries | None = None  # of a revision, where they have been worked out already

    @property
    def change(self) -> changes.Change:
        return changes.Change(self.seq, self.record.subject, self.record.author, self.record.clock)


Apply = Callable[[Db, Applied], object]


class Action(NamedTuple):
    table: str  # that which has a row for its subject
    data: Any
    apply: Apply
    begins: bool = False  # it can be a subject's first record
    continues: bool = True  # it can be a later one
    rests_on: tuple[str, ...] = ()  # the fields that name other subjects


def data_of(record: Record) -> Any:
    return msgspec.json.decode(record.data or "null", type=ACTIONS[record.action].data)


def _revise(db: Db, applied: Applied) -> None:
    _, record, fields, entries = applied
    before = revisions.current(db, record.subject)
    project = before.project if before else projects.seq_of(db, fields.project)
    writing.apply(db, applied.change, project, fields, before, entries)
    if before and before.state != "active":
        standing.apply(db, record.subject, "active")
    if before and before.fields.content != fields.content:
        credentials.drop(db, record.subject)


def _archive(db: Db, applied: Applied) -> None:
    standing.apply(db, applied.record.subject, "archived")


def _restore(db: Db, applied: Applied) -> None:
    standing.apply(db, applied.record.subject, "active")


def _supersede(db: Db, applied: Applied) -> None:
    by, since = applied.data.by, applied.data.since or applied.record.recorded_at
    is_erased = not revisions.current(db, by)
    standing.apply(db, applied.record.subject, "superseded", None if is_erased else by, since)


def _project(db: Db, applied: Applied) -> None:
    project_table.apply(db, applied.record.subject)


def _of_graph(db: Db, applied: Applied) -> None:
    replay.apply(db, applied.record.action, applied.change, applied.record.data or "")


def _session(db: Db, applied: Applied) -> None:
    sessions.apply(db, applied.record.subject, applied.data)


def _checkpoint(db: Db, applied: Applied) -> None:
    checkpoints.apply(db, applied.seq, sessions.require(db, applied.record.subject), applied.data)


def _instruction(db: Db, applied: Applied) -> None:
    instructions.apply(db, applied.record.subject, applied.data)


def _once(table: str, data: Any, *rests_on: str, apply: Apply = _of_graph) -> Action:
    """An action that is its subject's first record, and only that."""
    return Action(table, data, apply, begins=True, continues=False, rests_on=rests_on)


# All but `erase`, which leaves no rows.
ACTIONS = {
    "revise": Action("revisions", Fields, _revise, begins=True, rests_on=("project",)),
    "archive": Action("revisions", None, _archive),
    "restore": Action("revisions", None, _restore),
    "supersede": Action("revisions", standing.Superseded, _supersede),
    "project": Action("projects", project_table.Stated, _project, begins=True),
    "link": _once("links", links.Stated, "source", "target"),
    "unlink": Action("links", End, _of_graph),
    "fact": _once("facts", facts.Stated, "project"),
    "end_fact": Action("facts", End, _of_graph),
    "merge": _once("merges", merges.Stated, "duplicate", "canonical"),
    "unmerge": Action("merges", None, _of_graph),
    "feedback": _once("feedback", feedback.Stated),
    "session": Action("sessions", sessions.Stated, _session, begins=True, rests_on=("project",)),
    "checkpoint": Action("sessions", checkpoints.Checkpoint, _checkpoint),
    "instruction": _once("instructions", instructions.Stated, "project", apply=_instruction),
}
