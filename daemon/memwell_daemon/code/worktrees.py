"""What the daemon keeps in mind about each folder that is being worked in."""

import logging
import time
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Generic, TypeVar

from memwell_daemon.code import git
from memwell_daemon.code.branches import Branches
from memwell_daemon.code.declarations import Declarations
from memwell_daemon.code.sources import Sources
from memwell_daemon.code.syntax.outliner import Outliner
from memwell_daemon.code.tree import Tree, Version
from memwell_daemon.index.named_files import endings
from memwell_daemon.runtime.worker import Worker

T = TypeVar("T")

FORGET_AFTER_S = 1800
PATIENCE_S = 0.5  # at a stop
RECENT_S = 1800  # how long a saved file stays in play
MOST_SAVED_AT_ONCE = 30  # more is a checkout or a formatter's run, and says nothing of the work
MOST_UNCOMMITTED = 200
UNCOMMITTED_WEIGHT = 0.5
LISTING_SHARE = 0.1  # of a core, that a stream of writes may cause

log = logging.getLogger(__name__)


class Slow(Generic[T]):
    """Answers that take too long for a call. An old one serves while the next is worked out."""

    def __init__(self, name: str, keep_s: float) -> None:
        self._worker = ThreadPoolExecutor(1, name)
        self._keep_s = keep_s
        self._answers: dict[Hashable, tuple[T, float]] = {}
        self._asked: dict[Hashable, Future[None]] = {}

    def get(self, key: Hashable, work: Callable[[], T], patience_s: float) -> T | None:
        """Returns the latest answer, and waits only if there is none at all."""

        def answer() -> None:
            try:
                self._answers[key] = (work(), time.monotonic())
            except Exception as error:
                log.error("looking at a work tree failed", exc_info=error)

        known, asked = self._answers.get(key), self._asked.get(key)
        if not known or time.monotonic() - known[1] > self._keep_s:
            if not asked or asked.done():
                asked = self._asked[key] = self._worker.submit(answer)
            if not known:
                wait([asked], max(patience_s, 0))
                known = self._answers.get(key)
        return known[0] if known else None

    def forget(self, key: Hashable) -> None:
        self._answers.pop(key, None)

    def close(self) -> None:
        is_idle = not wait(list(self._asked.values()), PATIENCE_S).not_done
        self._worker.shutdown(wait=is_idle, cancel_futures=True)


class Worktree:
    def __init__(self, root: Path, outliner: Outliner) -> None:
        self.root = root
        self.tree = Tree(root)
        self.sources = Sources(root, outliner)
        self.declarations = Declarations(root)
        self.branches = Branches(root)
        self.leads = Slow[str | None]("leads", keep_s=2)  # where missing code has gone
        self.used_at = time.monotonic()
        self._uncommitted = Slow[list[str]]("git", keep_s=3)
        self._saved: dict[str, float] = {}
        self._listed: tuple[dict[str, Version], float] = ({}, -1.0)

    def files(self, since: float, *, can_wait: bool = False) -> dict[str, Version]:
        """Lists the files as of some moment after `since`, so that queued jobs share a listing."""
        if self._listed[1] < since:
            if can_wait:
                due = self._listed[1] + self.tree.cost_s / LISTING_SHARE
                time.sleep(max(due - time.monotonic(), 0))
            started = time.monotonic()
            self.tree.refresh()
            self._listed = (self.tree.files(), started)
        return self._listed[0]

    def note_saved(self, paths: Collection[str]) -> None:
        if len(paths) <= MOST_SAVED_AT_ONCE:
            now = time.monotonic()
            recent = {path: at for path, at in self._saved.items() if now - at < RECENT_S}
            self._saved = recent | dict.fromkeys(paths, now)

    def in_play(self) -> dict[str, float]:
        """Weighs recently saved or uncommitted files from 0 to 1, under each of their names."""
        uncommitted = self._uncommitted.get(None, lambda: git.uncommitted(self.root), 0.05) or []
        is_telling = len(uncommitted) <= MOST_UNCOMMITTED
        weights = dict.fromkeys(uncommitted if is_telling else (), UNCOMMITTED_WEIGHT)
        now = time.monotonic()
        for path, at in self._saved.items():
            weights[path] = max(weights.get(path, 0), 1 - (now - at) / RECENT_S)
        lightest_first = sorted(weights, key=weights.__getitem__)
        return {name: weights[path] for path in lightest_first for name in endings(path)}

    def close(self) -> None:
        self.leads.close()
        self.branches.close()
        self._uncommitted.close()


class Worktrees(Worker):
    job, period_s = "Forgetting unused work trees", 60

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[Path, Worktree] = {}
        self._outliner = Outliner()

    def at(self, root: Path) -> Worktree:
        worktree = self._known.get(root) or self._known.setdefault(
            root, Worktree(root, self._outliner)
        )
        worktree.used_at = time.monotonic()
        return worktree

    def close(self) -> None:
        super().close()
        for worktree in list(self._known.values()):
            worktree.close()
        self._outliner.close()

    def work(self) -> None:
        self._outliner.end_if_idle()
        for root, worktree in list(self._known.items()):
            if time.monotonic() - worktree.used_at > FORGET_AFTER_S:
                del self._known[root]
