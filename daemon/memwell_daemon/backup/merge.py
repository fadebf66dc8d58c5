"""Merges another store's export into this one, and keeps the tally."""

import time
from collections import deque
from collections.abc import Iterator

import msgspec

from memwell_daemon import ledger
from memwell_daemon.backup import settlement, shareable
from memwell_daemon.backup.lines import Batch, Header, Read
from memwell_daemon.backup.settlement import Clashes
from memwell_daemon.core.records import GLOBAL_ID, Notice
from memwell_daemon.importers.formats import own_export
from memwell_daemon.importers.importer import MAX_REPORTED, Imported
from memwell_daemon.importers.rows import Rejected
from memwell_daemon.ledger import checks, inbox, rebuild
from memwell_daemon.projects import projects, remotes
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.changes import EVERY_STORE, TEAMMATE, Record
from memwell_daemon.store.database import SLICE_S, Db
from memwell_daemon.text.times import DAY_MS, iso, now_ms

ERASED_HERE = "records of what has been erased"
SETTLED_AT_ONCE = 500


class Merge:
    """After each `add`, and after `end`, call `step` for as long as it is busy."""

    def __init__(self, db: Db, dry_run: bool) -> None:
        self.tally = Imported(own_export.NAME, dry_run)
        self.has_erased = False
        self._store, self._person = db.execute("SELECT id, person FROM store").get
        self._before = Clashes.of(db)
        self._header = Header(0)
        self._records: deque[Read] = deque()
        self._settling: Iterator[bool] | None = None
        self._has_ended = False
        self._subjects: dict[str, None] = {}
        self._dropped: set[str] = set()  # the ids of records of what is erased
        self._latest_ms = 0
        self._may_wake = inbox.counts(db).waiting > 0

    @property
    def is_busy(self) -> bool:
        return bool(self._records) or self._has_ended

    def add(self, batch: Batch) -> None:
        """Queues a batch of the export's records."""
        self._header = batch.header or self._header
        self._records += batch.records
        self._reject(*batch.rejected)

    def end(self) -> None:
        """Says that no more batches come, so that settling can begin."""
        self._has_ended = True

    def step(self, db: Db) -> None:
        """Works for one slice of time. It must be given a write, unless this is a dry run."""
        deadline = time.monotonic() + SLICE_S
        while self.is_busy and time.monotonic() < deadline:
            if self._records:
                self._take(db, self._records.popleft())
            else:
                self._settling = self._settling or self._settle(db)
                self._has_ended = next(self._settling, False)

    def _take(self, db: Db, read: Read) -> None:
        record, tally = read.record, self.tally
        if self._header.shared_by and not self._admits_anothers(db, read):
            return
        if not record.person and record.store != EVERY_STORE:
            record.person = self._person
        is_memory = record.action == "erase" and revisions.current(db, record.subject) is not None
        is_new_memory = read.entries is not None and not changes.knows(db, record.subject)
        if self._judges_erased(record):
            verdict = "erased"
        elif tally.dry_run:
            verdict = ledger.judge(db, record)
            if verdict == "new" and (problem := checks.problem_with(record)):
                self._reject(Rejected(read.line, f"Would be set aside. {problem}"))
                return
        else:
            verdict = ledger.receive(db, record, read.entries)
        if verdict == "new":
            self._count(record, is_new_memory)
            tally.erased += is_memory
            tally.redacted += read.was_redacted
            self._note_new(db, record)
        elif verdict == "known":
            tally.duplicates += 1
        elif verdict == "erased":
            self._dropped.add(record.id)
            tally.skipped[ERASED_HERE] = tally.skipped.get(ERASED_HERE, 0) + 1
        elif verdict == "waiting":
            self._may_wake = True
        else:
            self._reject(Rejected(read.line, f"Set aside. {inbox.problem_of(db, record)}"))
        self.has_erased |= verdict == "erased" or (verdict == "new" and record.action == "erase")
        self._subjects[record.subject] = None

    def _admits_anothers(self, db: Db, read: Read) -> bool:
        """Guards a record of a shareable export, and gives it its person and its project."""
        record, header = read.record, self._header
        record.person = TEAMMATE + (record.teammate or header.shared_by or "")
        if ledger.judge(db, record) != "new":
            return True

        def is_theirs(subject: str) -> bool:
            firsts = changes.history(db, subject)[:1]
            owners = [(first.teammate, first.project) for first in firsts]
            return changes.is_erased(db, subject) or owners == [(header.shared_by, record.project)]

        if record.action == "erase" and not is_theirs(record.subject):
            return False  # most are of what was personal, and never came here
        is_known = changes.knows(db, record.project)
        if record.project == GLOBAL_ID or record.project not in header.projects:
            reason: str | None = "It is in no project that the export shares."
        elif is_known and not settlement.projects_among(db, [record.project]):
            reason = "Its project has been erased here."
        else:
            reason = shareable.objection(db, record, record.project, is_theirs)
        if reason:
            self._reject(Rejected(read.line, f"Left out. {reason}"))
        elif not (is_known or self.tally.dry_run):
            name = projects.free_name(db, header.projects[record.project])
            projects.join(db, record.project, name)
            message = f"What {header.shared_by} has shared is in the project {name}."
            self._warn(Notice("project_joined", message))
        return not reason

    def _judges_erased(self, record: Record) -> bool:
        """Feedback of format 1 does not name its memory, so the ledger would let it wait."""
        is_feedback = record.action == "feedback" and record.data
        judged = msgspec.json.decode(record.data or "").get("revision") if is_feedback else None
        return str(judged) in self._dropped

    def _note_new(self, db: Db, record: Record) -> None:
        if self.tally.dry_run:
            if record.action == "erase":
                self._warn(*settlement.foreseen_rescue(db, record.subject, self._subjects))
            return
        if record.store == self._store:  # so another store has this one's id
            rebuild.take_new_id(db)
            self._store = None
        if not self._may_wake:
            return
        for woken in changes.select(db, "seq > ? AND store != ''", record.seq):
            self._count(woken, woken.id == woken.subject)
            self._subjects[woken.subject] = None

    def _count(self, record: Record, is_new_memory: bool) -> None:
        self._latest_ms = max(self._latest_ms, record.recorded_at)
        self.tally.records += 1
        if record.action == "revise":
            self.tally.created += is_new_memory
            self.tally.revised += not is_new_memory

    def _settle(self, db: Db) -> Iterator[bool]:
        """Yields between its steps, so that it can go on in the writer's next transaction."""
        if self._latest_ms > now_ms() + DAY_MS:
            message = f"The export has records of {iso(self._latest_ms)[:10]}."
            self._warn(Notice("clock_ahead", f"{message} Check that machine's clock."))
        if self.tally.dry_run:
            return
        told = {} if self._header.shared_by else self._header.remotes
        remotes.learn(db, told)
        subjects = list(dict.fromkeys(told) | self._subjects)
        starts = range(0, len(subjects), SETTLED_AT_ONCE)
        parts = [subjects[start : start + SETTLED_AT_ONCE] for start in starts]
        for part in parts:
            for project in settlement.projects_among(db, part):
                self._warn(*settlement.join_projects(db, project))
                yield True
            yield True
        for part in parts:
            self._warn(*settlement.settle_memories(db, part))
            yield True
        self.tally.waiting = inbox.counts(db).waiting
        waiting = [notice for notice in inbox.notices(db) if notice.code == "records_waiting"]
        self._warn(*Clashes.of(db).since(self._before), *waiting)

    def _reject(self, *rejected: Rejected) -> None:
        self.tally.rejected += len(rejected)
        errors = sorted([*self.tally.errors, *rejected], key=lambda error: error.line)
        self.tally.errors = errors[:MAX_REPORTED]

    def _warn(self, *notices: Notice) -> None:
        if notices:
            self.tally.warnings = [*self.tally.warnings, *notices][:MAX_REPORTED]
