"""Anchoring memories as they are written, and judging them as they are read.

A write only reads the files. Parsing them, and looking for what was named vaguely, comes after.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CHUNK, Revision
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.workspace import folders, mentions
from memwell_daemon.workspace.anchors import stored
from memwell_daemon.workspace.anchors.judging import PATIENCE_S, Drift, Judge
from memwell_daemon.workspace.anchors.making import Making
from memwell_daemon.workspace.anchors.stored import Anchor
from memwell_daemon.workspace.mentions import Mentions
from memwell_daemon.workspace.worktrees import Worktrees

UNANCHORED_KINDS = ("turn", CHUNK)
MAX_JOBS = 2000  # beyond this, a memory keeps the anchors that its write gave it
LINGER_S = 5  # a reader's view of the database may be older than a finished job

log = logging.getLogger(__name__)


class Job(NamedTuple):
    version: int
    anchors: Future[list[Anchor]]
    is_provisional: bool  # the write stored anchors that stand for these
    queued_at: float


class Anchors:
    def __init__(self, database: Database, worktrees: Worktrees) -> None:
        self._database = database
        self._worktrees = worktrees
        self._worker = ThreadPoolExecutor(1, "anchors")
        self._jobs: dict[str, Job] = {}

    def anchor(self, db: Db, caller: Caller, revision: Revision, before: Revision | None) -> None:
        """In the write of a revision. Raises: MemwellError, if `files` leads out of the project."""
        fields = revision.fields
        if before and before.memory == revision.memory:
            if (before.fields.content, before.fields.files) == (fields.content, fields.files):
                return
            self._clear(db, revision.memory)
        is_anchored = fields.kind not in UNANCHORED_KINDS
        named = mentions.mentions(fields) if is_anchored else Mentions([], [], [])
        if not (fields.files or named.files or named.symbols):
            return
        root = folders.folder_of(db, caller, revision.project)
        for file in fields.files if not before or before.fields.files != fields.files else ():
            if folders.relative(root, mentions.reference(file).path) is None:
                raise folders.outside("files", file)
        if root and is_anchored:
            self._make(db, root, revision, named, 1)

    def verify(self, db: Db, caller: Caller, revision: Revision) -> None:
        """In a write: the memory holds for the code as it is now in the caller's worktree."""
        root = folders.folder_of(db, caller, revision.project)
        if not root or revision.fields.kind in UNANCHORED_KINDS:
            return
        versions = stored.load(db, [revision.memory]).get(revision.memory, {})
        drift = Judge(self._worktrees.at(root)).drift(versions)
        if not versions:
            self._make(db, root, revision, mentions.mentions(revision.fields), 1)
        elif remaining := [finding.now for finding in drift.findings if finding.now]:
            if drift.stale or drift.moved:
                self._make(db, root, revision, Mentions(remaining, [], []), max(versions) + 1)
        else:
            self._clear(db, revision.memory)

    def drifts(self, db: Db, caller: Caller, projects: dict[str, int]) -> dict[str, Drift]:
        """For those of these memories, each given with its project, whose code is not as it was."""
        anchored = stored.load(db, projects)
        jobs = {memory: job for memory in projects if (job := self._jobs.get(memory))}
        by_project = defaultdict(list)
        for memory in anchored.keys() | jobs.keys():
            by_project[projects[memory]].append(memory)
        drifts, deadline = {}, time.monotonic() + PATIENCE_S
        for project, memories in by_project.items():
            if not (root := folders.folder_of(db, caller, project)):
                continue
            judge = Judge(self._worktrees.at(root))
            for memory in memories:
                versions, job = anchored.get(memory, {}), jobs.get(memory)
                if job and job.is_provisional and judge.drift(versions).stale:
                    wait([job.anchors], max(deadline - time.monotonic(), 0))
                if job and job.anchors.done() and (anchors := job.anchors.result()):
                    versions[job.version] = anchors
                if (drift := judge.drift(versions)).stale or drift.moved:
                    drifts[memory] = drift
        return drifts

    def drifts_in(self, db: Db, caller: Caller, projects: Iterable[int]) -> dict[str, Drift]:
        anchored = {memory: project for memory, project, _ in stored.paths_in(db, projects)}
        return self.drifts(db, caller, anchored)

    def tidy(self) -> None:
        for memory, job in list(self._jobs.items()):
            is_over = job.anchors.done() and time.monotonic() - job.queued_at > LINGER_S
            if is_over and self._jobs.get(memory) is job:
                del self._jobs[memory]

    def close(self) -> None:
        """Gives the jobs in hand a moment, as they cannot be done later."""
        wait([job.anchors for job in list(self._jobs.values())], PATIENCE_S)
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _clear(self, db: Db, memory: str) -> None:
        self._jobs.pop(memory, None)
        stored.clear(db, memory)

    def _make(self, db: Db, root: Path, revision: Revision, named: Mentions, version: int) -> None:
        memory, making = revision.memory, Making(self._worktrees.at(root), named)
        if making.is_quick():
            self._jobs.pop(memory, None)
            stored.save(db, memory, version, making.anchors())
            return
        provisional = making.provisional()
        stored.save(db, memory, version, provisional)

        def finish() -> list[Anchor]:
            try:
                if anchors := making.anchors():
                    self._database.write(lambda db: save(db, anchors))
                return anchors
            except Exception as error:
                log.error("anchoring %s failed", memory, exc_info=error)
                return []

        def save(db: Db, anchors: list[Anchor]) -> None:
            current = revisions.current(db, memory)  # it may have been rewritten or erased
            said = revision.fields.content, revision.fields.files
            if current and (current.fields.content, current.fields.files) == said:
                stored.save(db, memory, version, anchors)

        if len(self._jobs) < MAX_JOBS:
            future = self._worker.submit(finish)
            self._jobs[memory] = Job(version, future, bool(provisional), time.monotonic())
