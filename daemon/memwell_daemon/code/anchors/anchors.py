"""Anchoring memories as they are written, and judging them as they are read.

A write only reads the files. Parsing them, and looking for what was named vaguely, comes after.
"""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from memwell_daemon.code import folders
from memwell_daemon.code.anchors import table
from memwell_daemon.code.anchors.drift import (
    PATIENCE_S,
    Drift,
    Judge,
    is_chunk_of_own_file,
    of_chunk,
)
from memwell_daemon.code.anchors.table import Anchor, Versions
from memwell_daemon.code.sources import Source
from memwell_daemon.code.worktrees import Worktree, Worktrees
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CHUNK, CONVERSATION, Notice, Revision
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Database, Db
from memwell_daemon.text import references
from memwell_daemon.text.references import Named, Reference
from memwell_daemon.text.times import now_ms

UNANCHORED_KINDS = (*CONVERSATION, CHUNK)
MAX_JOBS = 2000  # beyond this, a memory keeps the anchors that its write gave it
RECENT_MS = 30 * 60_000
LINGER_S = 5  # a reader's view of the database may be older than a finished job

MAX_PARTS = 200
MAX_NAMESAKES = 6  # a name that more files may define is too common to mean one of them

log = logging.getLogger(__name__)


class Maker:
    """Makes the anchors of what a memory names.

    It reads the named files at once, so that an edit just after the write is not missed.
    """

    def __init__(self, worktree: Worktree, named: Named) -> None:
        self._worktree, self._named = worktree, named
        self._started, self._made_at = time.monotonic(), now_ms()
        self._read: dict[str, tuple[Source, list[str]]] = {}  # with the symbols named in each
        self._unfound = [reference for reference in named.files if not self._add(reference)]

    def provisional(self) -> list[Anchor]:
        return [self._bare(source) for source, _ in self._read.values()]

    def is_quick(self) -> bool:
        """Tells whether `anchors` has nothing to parse, and nothing to look for."""
        cached = self._worktree.sources.cached
        is_parsed = all(cached(source.path, source.digest) for source, _ in self._read.values())
        return is_parsed and not self._unfound and not self._undefined()

    def anchors(self) -> list[Anchor]:
        for path, symbol in self._unfound:  # named from a subfolder, or by its name alone
            files = self._worktree.files(self._started, can_wait=True)
            if len(found := [file for file in files if file.endswith(f"/{path}")]) == 1:
                self._add(Reference(found[0], symbol))
        anchors = [anchor for read in self._read.values() for anchor in self._in_file(*read)]
        return anchors + [a for symbol in self._undefined() for a in self._anywhere(symbol)]

    def _add(self, reference: Reference) -> bool:
        if not (source := self._worktree.sources.read(reference.path)):
            return False
        _, symbols = self._read.setdefault(source.path, (source, []))
        symbols += [reference.symbol] if reference.symbol else []
        return True

    def _undefined(self) -> list[str]:
        """The symbols that none of the named files defines."""
        return [
            symbol
            for symbol in self._named.symbols
            if not any(self._matches(source, symbol) for source, _ in self._read.values())
        ]

    def _in_file(self, source: Source, stated: list[str]) -> list[Anchor]:
        """A memory that names some of a file's symbols is about those alone."""
        words = [*stated, *self._named.symbols, *self._named.hints]
        names = {name: None for word in words for name in self._matches(source, word)}
        # "`Cart.total` of the `Cart` class" does not depend on Cart's other methods.
        narrowest = [n for n in names if not any(other.startswith(f"{n}.") for other in names)]
        return [self._anchor(source, name) for name in narrowest] or [self._anchor(source, None)]

    def _anywhere(self, symbol: str) -> list[Anchor]:
        worktree = self._worktree
        files = worktree.files(self._started, can_wait=True)
        paths = worktree.declarations.files_with(symbol, files)
        if len(paths) > MAX_NAMESAKES:
            return []
        sources = filter(None, map(worktree.sources.read, paths))
        found = [(source, name) for source in sources for name in self._matches(source, symbol)]
        return [self._anchor(*found[0])] if len(found) == 1 else []

    def _matches(self, source: Source, word: str) -> list[str]:
        symbols = self._worktree.sources.summary(source).outline.symbols
        module = source.path.rpartition("/")[2].partition(".")[0]
        word = f".{word}".rpartition(f".{module}.")[2].lstrip(".")  # `shop.cart.total`
        return [word] if word in symbols else [n for n in symbols if n.endswith(f".{word}")]

    def _bare(self, source: Source) -> Anchor:
        root = str(self._worktree.root)
        return Anchor(source.path, None, source.digest, source.size, self._made_at, root=root)

    def _anchor(self, source: Source, symbol: str | None) -> Anchor:
        (whole, symbols), sketch = self._worktree.sources.summary(source)
        anchor = msgspec.structs.replace(self._bare(source), symbol=symbol, sketch=sketch)
        if symbol:
            anchor.fingerprint = symbols[symbol]
            anchor.is_unique = list(symbols.values()).count(symbols[symbol]) == 1
        else:
            anchor.fingerprint = whole
            anchor.parts = symbols if len(symbols) <= MAX_PARTS else {}
        return anchor


class Job(NamedTuple):
    version: int
    anchors: Future[list[Anchor]]
    is_provisional: bool  # the write stored anchors that stand for these
    queued_at: float


class Anchors(Worker):
    job, patience_s = "Anchoring", 0.05

    def __init__(self, database: Database, worktrees: Worktrees) -> None:
        super().__init__()
        self._database = database
        self._worktrees = worktrees
        self._queue: deque[Callable[[], None]] = deque()
        self._jobs: dict[str, Job] = {}

    def anchor(
        self, db: Db, caller: Caller, revision: Revision, before: Revision | None
    ) -> list[Notice]:
        """Anchors a revision in its write. Raises: MemwellError, if `files` leaves the project."""
        fields, versions = revision.fields, Versions()
        if before:
            if (before.fields.content, before.fields.files) == (fields.content, fields.files):
                return []
            versions = table.load(db, [revision.memory]).get(revision.memory, {})
            self._clear(db, revision.memory)
        is_anchored = fields.kind not in UNANCHORED_KINDS
        named = references.named_in(fields) if is_anchored else Named([], [], [])
        if not (fields.files or named.files or named.symbols):
            return []
        root = _root_for(db, caller, revision.project, versions)
        are_files_new = not before or before.fields.files != fields.files
        notices = _check_paths(root, fields.files) if are_files_new else []
        if root and is_anchored:
            self._make(db, root, revision, named, 1)
        return notices

    def anchor_if_recent(self, db: Db, revision: Revision, caller: Caller) -> None:
        """Anchors a transcript's statement, unless it is too old to be about today's code."""
        if revision.recorded_at - revision.observed_at < RECENT_MS:
            self.anchor(db, caller, revision, None)

    def verify(self, db: Db, caller: Caller, revision: Revision) -> None:
        """Records, in a write, that the memory holds for the code now in the caller's worktree."""
        versions = table.load(db, [revision.memory]).get(revision.memory, {})
        root = _root_for(db, caller, revision.project, versions)
        if not root or revision.fields.kind in UNANCHORED_KINDS:
            return
        drift = Judge(self._worktrees.at(root)).drift(versions)
        if not versions:
            self._make(db, root, revision, references.named_in(revision.fields), 1)
        elif remaining := [finding.now for finding in drift.findings if finding.now]:
            if drift.stale or drift.moved:
                self._make(db, root, revision, Named(remaining, [], []), max(versions) + 1)
        else:
            self._clear(db, revision.memory)

    def drifts(self, db: Db, caller: Caller, revisions: Sequence[Revision]) -> dict[str, Drift]:
        """Returns the drift of each memory whose code has changed or moved."""
        drifts = self._drifts(db, caller, {r.memory: r.project for r in revisions})
        imported = [revision for revision in revisions if is_chunk_of_own_file(revision.fields)]
        worktrees = self._worktrees_of(db, caller, (revision.project for revision in imported))
        for revision in imported:
            worktree = worktrees.get(revision.project)
            if worktree and (drift := of_chunk(worktree.sources, revision.fields)).stale:
                drifts[revision.memory] = drift
        return drifts

    def stale_in(self, db: Db, caller: Caller, projects: Iterable[int]) -> dict[str, list[str]]:
        """Finds every active memory that is stale, with what has changed."""
        anchored = {memory: project for memory, project, _ in table.paths_in(db, projects)}
        drifts = self._drifts(db, caller, anchored)
        return {memory: drift.stale for memory, drift in drifts.items() if drift.stale}

    def moved_to(
        self, db: Db, caller: Caller, projects: Sequence[int], paths: Sequence[str]
    ) -> list[str]:
        """Finds the memories whose files have been renamed to these, or into these folders."""
        worktrees = self._worktrees_of(db, caller, projects)
        anchored = table.paths_in(db, worktrees)
        is_there = cache(lambda project, path: (worktrees[project].root / path).exists())
        missing = {memory: at for memory, at, path in anchored if not is_there(at, path)}
        return [
            memory
            for memory, drift in self._drifts(db, caller, missing).items()
            for _, now, _ in drift.findings
            if now and any(f"/{path}/" in f"/{now.path}/" for path in paths)
        ]

    def work(self) -> float | None:
        """Finishes the queued jobs, and forgets those that every reader can see the result of."""
        for _ in range(len(self._queue)):  # later ones have notified it again
            if not self.stopping.is_set():
                self._queue.popleft()()
        for memory, job in list(self._jobs.items()):
            is_over = job.anchors.done() and time.monotonic() - job.queued_at > LINGER_S
            if is_over and self._jobs.get(memory) is job:
                del self._jobs[memory]
        return LINGER_S if self._jobs else None

    def close(self) -> None:
        """Gives the jobs in hand a moment, as they cannot be done later."""
        wait([job.anchors for job in list(self._jobs.values())], PATIENCE_S)
        super().close()

    def _worktrees_of(self, db: Db, caller: Caller, projects: Iterable[int]) -> dict[int, Worktree]:
        roots = {project: folders.folder_of(db, caller, project) for project in set(projects)}
        return {project: self._worktrees.at(root) for project, root in roots.items() if root}

    def _drifts(self, db: Db, caller: Caller, projects: dict[str, int]) -> dict[str, Drift]:
        """`projects` holds each memory's project."""
        anchored = table.load(db, projects)
        jobs = {memory: job for memory in projects if (job := self._jobs.get(memory))}
        memories = [memory for memory in projects if memory in anchored or memory in jobs]
        worktrees = self._worktrees_of(db, caller, (projects[memory] for memory in memories))
        judge_at = cache(lambda root: Judge(self._worktrees.at(root)))
        drifts, deadline = {}, time.monotonic() + PATIENCE_S
        for memory in memories:
            if not (worktree := worktrees.get(projects[memory])):
                continue
            judge = judge_at(worktree.root)
            versions, job = anchored.get(memory, {}), jobs.get(memory)
            if job and job.is_provisional and judge.drift(versions).stale:
                wait([job.anchors], max(deadline - time.monotonic(), 0))
            if job and job.anchors.done() and (anchors := job.anchors.result()):
                versions[job.version] = anchors
            drift = judge.drift(versions)
            if drift.stale and _made_in(versions) not in (None, worktree.root):
                drift = judge_at(_root_for(db, caller, projects[memory], versions)).drift(versions)
            if drift.stale or drift.moved:
                drifts[memory] = drift
        return drifts

    def _clear(self, db: Db, memory: str) -> None:
        self._jobs.pop(memory, None)
        table.clear(db, memory)

    def _make(self, db: Db, root: Path, revision: Revision, named: Named, version: int) -> None:
        memory, maker = revision.memory, Maker(self._worktrees.at(root), named)
        if maker.is_quick():
            self._jobs.pop(memory, None)
            table.save(db, memory, version, maker.anchors())
            return
        provisional = maker.provisional()
        table.save(db, memory, version, provisional)

        def finish() -> list[Anchor]:
            try:
                if anchors := maker.anchors():
                    self._database.write(lambda db: save(db, anchors))
                return anchors
            except Exception as error:
                log.error("anchoring %s failed", memory, exc_info=error)
                return []

        def save(db: Db, anchors: list[Anchor]) -> None:
            current = revisions.current(db, memory)  # it may have been rewritten or erased
            said = revision.fields.content, revision.fields.files
            if current and (current.fields.content, current.fields.files) == said:
                table.save(db, memory, version, anchors)

        if len(self._jobs) < MAX_JOBS:
            future: Future[list[Anchor]] = Future()
            self._jobs[memory] = Job(version, future, bool(provisional), time.monotonic())
            self._queue.append(lambda: future.set_result(finish()))
            self.notify()


def _root_for(db: Db, caller: Caller, project: int, versions: Versions) -> Path | None:
    """Finds the caller's own worktree. One that has none borrows that which the anchors are of."""
    root = folders.folder_of(db, caller, project)
    if root and not folders.works_in(db, caller, project):
        return _made_in(versions) or root
    return root


def _made_in(versions: Versions) -> Path | None:
    """Gives the worktree of the latest anchors, if it still exists."""
    roots = (anchor.root for anchor in versions.get(max(versions, default=0), ()))
    return next((Path(root) for root in roots if root and os.path.isdir(root)), None)


def _check_paths(root: Path | None, files: Sequence[str]) -> list[Notice]:
    """A missing file may be yet to come, so it is only a warning. That may not quote the path."""
    missing = []
    for number, file in enumerate(files, 1):
        if (path := folders.relative(root, references.reference(file).path)) is None:
            raise folders.outside("files", file)
        if root and not os.path.exists(root / path):
            missing.append(str(number))
    message = (
        f"Not found from the project's root: number {', '.join(missing)} of `files`. "
        "If that is a slip, `revise` it."
    )
    return [Notice("missing_file", message)] if missing else []
