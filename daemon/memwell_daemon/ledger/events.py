"""What a record can say. These structs are the stored format, so no default may ever change."""

from typing import Any, Literal, NamedTuple

import msgspec

from memwell_daemon.core.records import MEMWELL, Fields, Origin, derived_id
from memwell_daemon.store.changes import EVERY_STORE, Record
from memwell_daemon.text.content import as_json

Sort = Literal["project", "memory", "merge", "link", "fact", "feedback", "session", "instruction"]
Signal = Literal["verified", "incorrect", "stale", "contradicted", "helpful", "not_helpful"]
SessionState = Literal["open", "ended", "interrupted"]


class Event(msgspec.Struct, omit_defaults=True):
    """A field at its default is left out. `project` is always a project's id."""


class Archived(Event):
    capsule: str | None = None  # the one that it went into


class Restored(Event):
    pass


class Superseded(Event):
    by: str
    since: int | None = None  # None: since it was recorded


class Used(Event):
    count: int  # of its uses in that store, so far


class ProjectSaved(Event):
    """How a project stands, or else where it was merged."""

    name: str | None = None
    description: str = ""
    aliases: list[str] = []
    archived: bool = False
    merged_into: str | None = None


class Linked(Event):
    source: str
    relation: str
    target: str
    confidence: float | None = None
    valid_from: int | None = None
    valid_to: int | None = None


class Unlinked(Event):
    valid_to: int


class FactAdded(Event):
    project: str
    subject: str
    predicate: str
    object: str
    confidence: float | None = None
    source: str | None = None
    valid_from: int | None = None
    valid_to: int | None = None
    replaces: bool = False  # also the values that its store has yet to hear of


class FactEnded(Event):
    valid_to: int


class Merged(Event):
    """Archiving the duplicate is a record of its own."""

    duplicate: str
    canonical: str
    was_active: bool
    leaves: list[
        str
    ] = []  # the links that stay at the duplicate, since its author may not move them


class Unmerged(Event):
    pass


class FeedbackGiven(Event):
    revision: str  # the id of its record: a revision's number may change in a merge
    signal: Signal
    origin: Origin
    note: str | None = None
    query: str | None = None
    memory: str | None = None  # format 1 has neither this nor `digest`
    digest: str | None = None  # of the content that was judged, in hex


class SessionSaved(Event):
    project: str
    agent: str
    state: SessionState
    started_at: int
    ended_at: int | None = None
    branch: str | None = None
    window: str | None = None
    external_id: str | None = None
    task: str | None = None


class Progress(msgspec.Struct, omit_defaults=True, kw_only=True):
    """What a checkpoint says."""

    goal: str = ""
    task: str = ""
    state: str = ""
    summary: str = ""
    completed: list[str] = []
    pending: list[str] = []
    blockers: list[str] = []
    next_action: str = ""

    @property
    def is_unfinished(self) -> bool:
        return bool(self.next_action or self.pending or self.blockers)


class Checkpoint(Event):
    session: str
    agent: str
    saved_at: int
    progress: Progress
    branch: str | None = None


class InstructionAdded(Event):
    project: str
    text: str


class Erased(Event):
    """A tombstone, which takes the place of all its subject's records."""


class Action(NamedTuple):
    event: type[Event | Fields]
    sort: Sort | None  # of its subject; None for any
    begins: bool = False  # it can be a subject's first record


ACTIONS = {
    "revise": Action(Fields, "memory", begins=True),
    "archive": Action(Archived, "memory"),
    "restore": Action(Restored, "memory"),
    "supersede": Action(Superseded, "memory"),
    "use": Action(Used, "memory"),
    "project": Action(ProjectSaved, "project", begins=True),
    "link": Action(Linked, "link", begins=True),
    "unlink": Action(Unlinked, "link"),
    "fact": Action(FactAdded, "fact", begins=True),
    "end_fact": Action(FactEnded, "fact"),
    "merge": Action(Merged, "merge", begins=True),
    "unmerge": Action(Unmerged, "merge"),
    "feedback": Action(FeedbackGiven, "feedback", begins=True),
    "session": Action(SessionSaved, "session", begins=True),
    "checkpoint": Action(Checkpoint, "session"),
    "instruction": Action(InstructionAdded, "instruction", begins=True),
    "erase": Action(Erased, None, begins=True),
}
_NAMES = {action.event: name for name, action in ACTIONS.items()}


def encode(event: Event | Fields) -> tuple[str, str | None]:
    """Gives a record's `action` and `data`."""
    data = as_json(event)
    return _NAMES[type(event)], None if data == "{}" else data


def decode(record: Record) -> Any:
    return msgspec.json.decode(record.data or "{}", type=ACTIONS[record.action].event)


def consequence(subject: str, event: Event, cause: Record) -> Record:
    """Makes a record that follows from another, and so is the same in each store."""
    action, data = encode(event)
    id = derived_id(action, subject, cause.id, cause.store, data or "")
    when = cause.clock + 1, cause.recorded_at
    return Record(id, subject, action, "", MEMWELL, EVERY_STORE, *when, cause.project, "", data)


def tombstone(subject: str, project: str = "") -> Record:
    """Makes the record that erases what rested on something erased. It has no date."""
    id = derived_id("erase", subject)
    return Record(id, subject, "erase", "", MEMWELL, EVERY_STORE, 0, 0, project, "", None)
