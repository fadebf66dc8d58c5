"""Stores an import's batches, and keeps its tally."""

from contextlib import nullcontext

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice, Project, derived_id
from memwell_daemon.ingest.reading import Batch, Item
from memwell_daemon.ingest.rows import Rejected
from memwell_daemon.memories import writing
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db
from memwell_daemon.workspace import scope

MAX_REPORTED = 100


class Imported(msgspec.Struct):
    created: int = 0
    revised: int = 0
    duplicates: int = 0
    rejected: int = 0
    redacted: int = 0
    projects: list[str] = []
    errors: list[Rejected] = []  # the first hundred
    warnings: list[Notice] = []


def store(db: Db, batch: Batch, caller: Caller, default: str | None, tally: Imported) -> None:
    """`default` is the project of a row that names none."""
    targets: dict[str | None, Project] = {}
    rejected = list(batch.rejected)
    for item in batch.items:
        try:
            if item.project not in targets:
                targets[item.project] = _target(db, item, caller, default, tally)
            _store_item(db, item, targets[item.project], tally)
        except MemwellError as error:
            rejected.append(Rejected(item.line, str(error)))
    tally.rejected += len(rejected)
    tally.errors = [*tally.errors, *sorted(rejected, key=lambda row: row.line)][:MAX_REPORTED]


def _target(db: Db, item: Item, caller: Caller, default: str | None, tally: Imported) -> Project:
    if item.project:
        caller = msgspec.structs.replace(caller, place=item.place)
    project, notices = scope.for_writing(db, caller, item.project or default)
    tally.warnings = [*tally.warnings, *notices][:MAX_REPORTED]
    if project.name not in tally.projects:
        tally.projects.append(project.name)
    return project


def _store_item(db: Db, item: Item, project: Project, tally: Imported) -> None:
    id = derived_id(project.id, item.identity)
    if changes.knows(db, id):
        tally.duplicates += 1
        return
    # A savepoint is slow beside FTS5, and only superseding can fail after something is written.
    with db if item.draft.supersedes else nullcontext():
        outcome = writing.remember(db, project, item.draft, id)
    tally.created += outcome.status == "created"
    tally.revised += outcome.status == "revised"
    tally.duplicates += outcome.status == "duplicate"
    tally.redacted += any(notice.code == "redacted" for notice in outcome.notices)
