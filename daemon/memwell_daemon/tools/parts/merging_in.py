"""`import`, given an export: merging another store's records into this one."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import anyio

from memwell.errors import MemwellError
from memwell_daemon.backup import merging, project_table, rescuing, settling
from memwell_daemon.backup.checking import Checked
from memwell_daemon.backup.records import Record
from memwell_daemon.backup.settling import Settlement
from memwell_daemon.core.records import Notice
from memwell_daemon.graph import conflicts
from memwell_daemon.importers.formats import own_export
from memwell_daemon.importers.rows import Rejected
from memwell_daemon.importers.storing import MAX_REPORTED, Imported
from memwell_daemon.projects import projects
from memwell_daemon.runtime import child
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import SLICE_S, Db
from memwell_daemon.text.times import DAY_MS, iso, now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.parts import export_reading
from memwell_daemon.tools.parts.blocking import following
from memwell_daemon.tools.parts.export_reading import Batch

T = TypeVar("T")

ERASED_HERE = "records of what has been erased"


async def merge(call: Call, path: str, dry_run: bool) -> Imported:
    run, services = Merge(call, dry_run), call.services
    with anyio.CancelScope(shield=True), services.indexer.held():  # it goes on if its caller leaves
        try:
            await run.read(path)
            if not dry_run:
                await run.settle()
        finally:
            if run.merger.has_erased:
                await asyncio.wrap_future(services.database.truncate_wal())
            await anyio.to_thread.run_sync(services.generations.forget, run.merger.vectors)
    run.tally.erased += run.merger.erased_memories
    return run.tally


def _findings(db: Db, rule: settling.Rule) -> list[Settlement]:
    return list(rule(db))


class Merge:
    def __init__(self, call: Call, dry_run: bool) -> None:
        self.tally = Imported(own_export.NAME, dry_run)
        self.merger = merging.Merger(call.services.roster)
        self._call = call
        self._remotes: dict[str, list[str]] = {}
        self._latest = 0
        self._settled = 0
        self._doomed: set[str] = set()  # in a dry run, the subjects of the tombstones so far

    async def read(self, path: str) -> None:
        async with following(child.run(export_reading.__name__, [path], Batch)) as batches:
            async for batch in batches:
                self._remotes = batch.header.remotes if batch.header else self._remotes
                self._reject(*batch.rejected)
                await self._in_slices(batch.records, self._add)
                with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    await self._call.progress(batch.share, f"{self.tally.records} records")
        for erased in sorted(self.merger.rescued_from):
            self._warn(rescuing.notice(erased))
        if self._latest > now_ms() + DAY_MS:
            message = f"The export has records of {iso(self._latest)[:10]}, so that machine's clock"
            self._warn(Notice("clock_ahead", f"{message} is ahead. New ones are dated after them."))

    async def settle(self) -> None:
        call = self._call
        await call.write(lambda db: project_table.learn_remotes(db, self._remotes))
        rules = deque(settling.RULES)
        while rules:
            rule, before = rules.popleft(), self._settled
            await self._in_slices(await call.read(partial(_findings, rule=rule)), self._settle)
            if self._settled > before:
                rules = deque(settling.RULES)
        await call.write(settling.follow_merges)

    async def _in_slices(self, items: Iterable[T], handle: Callable[[Db, T], None]) -> None:
        left = deque(items)

        def some(db: Db) -> None:
            deadline = time.monotonic() + SLICE_S
            while left and time.monotonic() < deadline:
                handle(db, left.popleft())

        while left:
            await (self._call.read if self.tally.dry_run else self._call.write)(some)

    def _add(self, db: Db, checked: Checked) -> None:
        record, tally = checked.record, self.tally
        is_known = changes.knows(db, record.subject)
        try:
            if tally.dry_run:
                verdict = merging.judge(db, record)
            else:
                verdict = self.merger.add(db, record, checked.entries)
        except MemwellError as error:
            self._reject(Rejected(checked.line, str(error)))
            return
        if verdict == "known":
            tally.duplicates += 1
        elif verdict == "erased":
            tally.skipped[ERASED_HERE] = tally.skipped.get(ERASED_HERE, 0) + 1
        else:
            self._latest = max(self._latest, record.recorded_at)
            tally.records += 1
            tally.redacted += checked.was_redacted
            if record.action == "revise":
                is_new = not is_known and record.id == record.subject
                tally.created, tally.revised = tally.created + is_new, tally.revised + (not is_new)
            elif record.action == "erase" and tally.dry_run:
                self._foresee_erasing(db, record.subject)

    def _foresee_erasing(self, db: Db, subject: str) -> None:
        self._doomed.add(subject)
        self.tally.erased += revisions.current(db, subject) is not None
        if projects.select(db, "id = ?", subject) and any(
            record.subject not in self._doomed for record in rescuing.stored_in(db, subject)
        ):
            self.merger.rescued_from.add(subject)

    def _settle(self, db: Db, settlement: Settlement) -> None:
        what, notice = settlement
        if isinstance(what, Record):
            is_new = self.merger.add(db, what) == "new"
            self._settled += is_new
        else:
            is_new = conflicts.log(db, what)
        if is_new and notice:
            self._warn(notice)

    def _reject(self, *rejected: Rejected) -> None:
        self.tally.rejected += len(rejected)
        errors = sorted([*self.tally.errors, *rejected], key=lambda error: error.line)
        self.tally.errors = errors[:MAX_REPORTED]

    def _warn(self, notice: Notice) -> None:
        self.tally.warnings = [*self.tally.warnings, notice][:MAX_REPORTED]
