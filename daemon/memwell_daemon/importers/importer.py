"""Stores an import's batches, and keeps its tally."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import msgspec

from memwell.errors import MemwellError
from memwell_daemon import ledger
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice, Project, Revision, derived_id
from memwell_daemon.importers import captured
from memwell_daemon.importers.batches import Batch, Item
from memwell_daemon.importers.formats import unknown
from memwell_daemon.importers.notes.keeping import Keeping, known_as
from memwell_daemon.importers.parts import Replacing
from memwell_daemon.importers.rows import Edge, NotesRead, Rejected, Triple
from memwell_daemon.importers.transcripts import marks
from memwell_daemon.ledger import events
from memwell_daemon.memories import states, writes
from memwell_daemon.memories.writes import Outcome
from memwell_daemon.projects import scope
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.redaction import redact

MAX_REPORTED = 100
PRIVATE = Notice(
    "private",
    "Some are private to chat members, so a plain search leaves them out. "
    "`memctl search --private-to '*'` shows them.",
)
MAX_RELATION = 64


class Imported(msgspec.Struct):
    format: str = ""
    dry_run: bool = False
    created: int = 0
    distilled: int = 0  # statements, among those created
    exchanges: int = 0  # beside those created
    revised: int = 0
    duplicates: int = 0
    removed: int = 0  # chunks and notes whose source is gone, which were archived
    records: int = 0  # of an export's history, that were new
    erased: int = 0  # memories that an export's tombstones took
    waiting: int = 0  # records that are kept until the earlier ones arrive
    rejected: int = 0
    redacted: int = 0
    skipped: dict[str, int] = {}  # by reason
    projects: list[str] = []
    errors: list[Rejected] = []  # the first hundred
    warnings: list[Notice] = []


class Importer:
    def __init__(self, caller: Caller, default: str | None, dry_run: bool) -> None:
        """`default` is the project of a row that names none."""
        self.tally = Imported(dry_run=dry_run)
        self.on_statement: Callable[[Db, Revision], None] = lambda db, revision: None
        self._caller = caller
        self._default = default
        self._rehearsed: set[int] = set()  # what a dry run has stored and undone
        self.replacing = Replacing(caller, default)
        self._notes = Keeping()
        self._has_rows = False
        self._importable: list[str] = []

    def store(self, db: Db, batch: Batch) -> None:
        if not self.tally.dry_run:
            self._store(db, batch)
            return
        db.execute("SAVEPOINT rehearsal")
        self._store(db, batch)
        db.execute("ROLLBACK TO rehearsal; RELEASE rehearsal")

    def refuse_if_empty(self, name: str) -> None:
        """Raises, with the reason, if the file or folder gave nothing and nothing has changed."""
        tally = self.tally
        if self._has_rows or tally.rejected or tally.removed:
            return
        skipped = "; ".join(f"{count:,}: {reason}" for reason, count in tally.skipped.items())
        why = f"Skipped {skipped}." if skipped else "It holds nothing to store."
        hint = unknown.SUPPORTED
        if self._importable:
            hint = f"Import by name what it holds, such as {', '.join(self._importable)}."
        message = f"Nothing could be read from {name} (format: {tally.format}). {why}"
        raise MemwellError("invalid_argument", message, hint, "path")

    def _store(self, db: Db, batch: Batch) -> None:
        tally = self.tally
        self._has_rows |= bool(batch.items)
        self._importable += batch.importable
        targets: dict[str | None, Project] = {}
        rejected = list(batch.rejected)
        for item in batch.items:
            try:
                if item.project not in targets:
                    targets[item.project] = self._target(db, item)
                self._store_item(db, item, targets[item.project])
            except MemwellError as error:
                rejected.append(Rejected(item.line, str(error), item.file))
        self.replacing.complete = batch.complete or self.replacing.complete
        for read in batch.notes_read:
            tally.removed += self._notes.settle(db, self._projects_of(db, read), read.path)
        for mark in batch.marks:
            marks.save(db, mark)
        rejected.sort(key=lambda row: (row.file or "", row.line))
        tally.format = batch.format
        tally.rejected += len(rejected)
        tally.errors = [*tally.errors, *rejected][:MAX_REPORTED]
        for reason, count in batch.skipped.items():
            tally.skipped[reason] = tally.skipped.get(reason, 0) + count

    def _target(self, db: Db, item: Item) -> Project:
        caller, tally = self._caller, self.tally
        if item.project:
            caller = msgspec.structs.replace(caller, place=item.place)
        project, notices = scope.for_writing(db, caller, item.project or self._default)
        if project.name not in tally.projects:
            tally.projects.append(project.name)
            if not tally.dry_run:
                tally.warnings = [*tally.warnings, *notices][:MAX_REPORTED]
        return project

    def _projects_of(self, db: Db, read: NotesRead) -> list[int]:
        caller = self._caller
        if read.project:
            caller = msgspec.structs.replace(caller, place=read.place)
        try:
            return scope.for_reading(db, caller, read.project or self._default).own
        except MemwellError:  # nothing has been stored in it
            return []

    def _store_item(self, db: Db, item: Item, project: Project) -> None:
        id, tally = derived_id(project.id, item.identity), self.tally
        if item.is_exchange:
            kept = captured.keep_exchange(db, project, item)
            tally.exchanges += bool(kept and kept.status == "created")
            return
        if item.noted_in:
            identity = known_as(db, project, item.identity, item.formerly)
            self._count(self._notes.store(db, project, identity, item.draft, item.noted_in))
            return
        if item.replaces:
            self._count(self.replacing.store(db, project, item.draft, id))
            return
        if item.formerly and changes.knows(db, former := derived_id(project.id, item.formerly)):
            self._count(_mended(db, former, item))
            return
        if changes.knows(db, id) or (tally.dry_run and self._is_rehearsed(project, item)):
            tally.duplicates += 1
            return
        # A savepoint is slow beside FTS5, and only superseding can fail after something is written.
        with db if item.draft.supersedes else nullcontext():
            outcome = writes.remember(db, project, item.draft, id)
        _store_ties(db, project, outcome.revision.memory, item.ties, item.draft.author)
        if item.is_archived:
            states.archive(db, outcome.revision, item.draft.author)
        if item.statements or item.follows:
            outcomes = captured.complete(db, project, item, id, Permits(db, self._caller.identity))
            new = [outcome for outcome in outcomes if outcome.status == "created"]
            for statement in new:
                self.on_statement(db, statement.revision)
            tally.created += len(new)
            tally.distilled += len(new)
        self._count(outcome)

    def _count(self, outcome: Outcome | None) -> None:
        tally = self.tally
        if not outcome:
            tally.duplicates += 1
            return
        tally.created += outcome.status == "created"
        tally.revised += outcome.status == "revised"
        tally.duplicates += outcome.status == "duplicate"
        tally.redacted += any(notice.code == "redacted" for notice in outcome.notices)
        if outcome.revision.fields.private_to and PRIVATE not in tally.warnings:
            tally.warnings = [*tally.warnings, PRIVATE]

    def _is_rehearsed(self, project: Project, item: Item) -> bool:
        count = len(self._rehearsed)
        self._rehearsed.add(hash((project.name, item.identity)))
        return len(self._rehearsed) == count


def _mended(db: Db, memory: str, item: Item) -> Outcome | None:
    """Gives back the words that an earlier release left out, unless someone has changed it."""
    before = revisions.current(db, memory)
    if not before or before.number > 1 or before.state != "active":
        return None
    given = {"content": item.draft.fields.content}
    outcome = writes.next_revision(db, before, given, item.draft.author)
    return outcome if outcome.status == "revised" else None


def _store_ties(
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
