"""What every format is read from, and into."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memwell_daemon.core.caller import Place
from memwell_daemon.store.note_files import NoteFile

Progress = Callable[[float], None]  # takes the share read so far


class Handover(msgspec.Struct):
    """Where a transcript's work stands."""

    goal: str
    lately: str  # what the work has turned to, if it has left the goal
    task: str
    summary: str
    completed: list[str]
    pending: list[str]
    next_action: str
    files: list[str]
    stage: str  # changes with each prompt, and with the step in progress
    sources: dict[str, list[str]]  # for each text that it quotes, its turn's identities


class Stint(msgspec.Struct):
    """An agent's session as its transcript tells it. Times are in milliseconds."""

    handover: Handover
    path: str
    client: str
    id: str
    started_at: int
    ended_at: int
    branch: str | None
    project: str | None  # as its rows name it
    place: Place | None


class Mark(msgspec.Struct):
    """How far a transcript has been read."""

    path: str
    signature: str
    turns: int = 0
    last_turn: str = ""
    offset: int = 0  # of the first byte that has not been read
    bookmark: bytes = (
        b""  # all that is needed to go on from there; it holds text, and is not stored
    )


class Source(NamedTuple):
    path: Path
    progress: Progress
    project: str | None = None  # the one that the user named
    marks: Mapping[str, Mark] | None = None  # by path, where reading goes on from last time
    environ: Mapping[str, str] | None = None  # the user's, as far as it moves agents' folders
    folder: Path | None = None  # that of the project which rows go to if they name none
    schema: dict[str, Any] | None = None  # the mapping of a database's columns


class Edge(msgspec.Struct, frozen=True, tag=True):
    """A link between two rows, by their identities."""

    source: str
    relation: str
    target: str


class Triple(msgspec.Struct, frozen=True, tag=True):
    """A fact whose source is the row."""

    subject: str
    predicate: str
    object: str


class Row(NamedTuple):
    line: int
    identity: str  # the same whenever this item is imported, so that it is stored once
    arguments: dict[str, Any]  # `remember`'s
    file: str | None = None  # where a source has several
    branch: str | None = None
    place: Place | None = None  # of its project, where the folder may be gone
    secrets: Sequence[str] = ()  # the kinds that have been left out already
    follows: str | None = None  # the identity of the chunk before it
    statements: Sequence[dict[str, Any]] = ()  # distilled from it, and stored with it
    replaces: bool = False  # it has a key, and may change under the same identity
    ignored: int = 0  # its statements that were not worth keeping
    ties: Sequence[Edge | Triple] = ()
    is_archived: bool = False
    noted_in: NoteFile | None = None  # the rule or note file that it comes and goes with
    quoted: Sequence[str] = ()  # the identities of earlier turns that its statements quote
    formerly: str | None = None  # another identity, which an earlier release gave it


class Rejected(msgspec.Struct, omit_defaults=True):
    """A row that the user can mend, so it is reported."""

    line: int
    message: str
    file: str | None = None


class Skipped(msgspec.Struct, frozen=True):
    """A record that is only counted, by its reason. `line` is 0 where it has none."""

    line: int
    reason: str


class Complete(msgspec.Struct):
    """Every row whose key begins with `prefix` has been given, so any other is out of date."""

    prefix: str
    project: str | None
    place: Place | None = None  # where `project` is a path


class NotesRead(msgspec.Struct):
    """Every note in this file, or in this folder's files, has been given, so any other has gone."""

    path: str
    project: str | None = None
    place: Place | None = None  # where `project` is a path


Read = Row | Rejected | Skipped | Mark | Stint | Complete | NotesRead
