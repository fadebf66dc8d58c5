"""What every format is read from, and into."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memwell_daemon.ingest.lines import Progress


class Source(NamedTuple):
    path: Path
    progress: Progress  # takes the share read so far
    project: str | None = None  # the one that the user named


class Row(NamedTuple):
    line: int
    identity: str  # the same whenever this item is imported, so that it is stored once
    arguments: dict[str, Any]  # `remember`'s
    file: str | None = None  # where a source has several
    branch: str | None = None


class Rejected(msgspec.Struct, omit_defaults=True):
    """A row that the user can mend, so it is reported."""

    line: int
    message: str
    file: str | None = None


class Skipped(msgspec.Struct, frozen=True):
    """A record that is only counted, by its reason. `line` is 0 where it has none."""

    line: int
    reason: str


Read = Row | Rejected | Skipped
