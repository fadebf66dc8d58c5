"""One thread that watches the folders of connected clients, and tells which files were saved.

An event only says which folder to list again. So a folder that is copied in whole, a restart
after a failure, and polling where the system has no watches left all give the same answers.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from pathlib import Path

from memwell_daemon.code.folders import folder_of
from memwell_daemon.code.tree import MAX_FILES
from memwell_daemon.code.worktrees import Worktree, Worktrees
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Watch
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.store.database import Db

STEP_MS = 200  # how often the library's loop wakes
TICK_S = 1.0  # how often this one does
MAX_ROOTS_A_CLIENT = 8
POLLING_SHARE = 0.004  # of a core, at most
CLOCK_SLACK_NS = 10**7  # files are stamped by a coarser clock
# FSEvents watches a tree for the price of one folder; inotify pays for each, ignored or not.
IS_RECURSIVE = sys.platform == "darwin"

_LIMIT_SIGNS = ("watch limit reached", "Too many open files")  # the errors carry no number

OnSaved = Callable[[Path, set[str], bool], None]  # true when the watch on that root begins

log = logging.getLogger(__name__)


class Watcher(Worker):
    job, patience_s = "Watching files", 1

    def __init__(
        self, settings: Watch, worktrees: Worktrees, connected: Container[str], on_saved: OnSaved
    ) -> None:
        super().__init__()
        self._connected = connected
        self._settings = settings
        self._worktrees = worktrees
        self._on_saved = on_saved
        self._clients: dict[str, dict[Path, int]] = {}  # each root, with when it was asked for
        self._watched: dict[Path, Worktree] = {}
        self._polled: dict[Path, str] = {}  # with the reason

    @property
    def watched(self) -> list[Path]:
        return list(self._watched)

    def attend(self, db: Db, caller: Caller) -> None:
        """Watches the caller's folder for as long as it stays connected."""
        if not (caller.client and self._settings.enabled):
            return
        root, roots = folder_of(db, caller), self._clients.get(caller.client, {})
        if root and root not in roots and len(roots) < MAX_ROOTS_A_CLIENT:
            self._clients[caller.client] = roots | {root: time.time_ns()}
            self.notify()

    def warnings(self) -> list[Notice]:
        every = f"is checked every {self._poll_s():.0f} s instead of being watched"
        messages = [f"{root} {every}: {reason}" for root, reason in self._polled.items()]
        messages += [
            f"Only the first {MAX_FILES:,} files of {root} are watched. Ignore what is not needed."
            for root, worktree in self._watched.items()
            if worktree.tree.is_cut
        ]
        return super().warnings() + [Notice("watch_limit", message) for message in messages]

    def work(self) -> float | None:
        """Watches until the set of folders is another."""
        with suppress(FileNotFoundError):  # a folder went while it was added
            self._follow_clients()
            if self._watched:
                self._watch()
                return 0
        return TICK_S if self._clients else None

    def _wanted(self) -> dict[Path, int]:
        """Hooks and commands leave within a tick, and no watch is set up for them."""
        for client in list(self._clients):
            if client not in self._connected:
                del self._clients[client]
        asked = (item for roots in list(self._clients.values()) for item in roots.items())
        settled = time.time_ns() - TICK_S * 1e9
        return {root: at for root, at in asked if at < settled or root in self._watched}

    def _follow_clients(self) -> None:
        watched = {}
        for root, since in self._wanted().items():
            worktree = watched[root] = self._worktrees.at(root)
            worktree.tree.refresh()
            if root not in self._watched:
                worktree.tree.take_changes()
                files = worktree.tree.files().items()
                saved = {path for path, (changed, _) in files if changed > since - CLOCK_SLACK_NS}
                self._tell(worktree, saved, is_first=True)
        self._watched = watched
        self._polled = {root: why for root, why in self._polled.items() if root in watched}

    def _watch(self) -> None:
        """Until the set of folders to watch is another."""
        folders = self._folders_to_watch()
        polled_at, has_begun = time.monotonic(), False
        for events in self._events(folders):
            if self.stopping.is_set() or self._wanted().keys() != self._watched.keys():
                return
            if is_poll_due := time.monotonic() - polled_at >= self._poll_s():
                polled_at = time.monotonic()
            touched = {os.path.dirname(path) + "/" for _, path in events}
            has_changed = False
            for root in self._watched:
                worktree, top = self._worktrees.at(root), f"{root}/"
                # What changed before the watches were in place has made no event.
                if not has_begun or (is_poll_due and root in self._polled):
                    worktree.tree.refresh()
                else:
                    worktree.tree.refresh(f[len(top) :] for f in touched if f.startswith(top))
                if saved := worktree.tree.take_changes():
                    self._tell(worktree, saved)
                has_changed |= bool(saved or touched) or not has_begun
            has_begun, self.failure = True, None  # this round may last for days
            # A folder that is deleted and made again has the same name, but has lost its watch.
            is_replaced = any(is_new and path in folders for is_new, path in events)
            if is_replaced or (has_changed and self._folders_to_watch() != folders):
                return

    def _events(self, folders: set[str]) -> Iterator[set[tuple[bool, str]]]:
        """At least one set a tick: each path, and whether it was created."""
        import watchfiles

        while not folders:
            self.stopping.wait(TICK_S)
            yield set()
        try:
            for events in watchfiles.watch(
                *folders,
                watch_filter=None,
                recursive=IS_RECURSIVE,
                step=STEP_MS,
                debounce=int(TICK_S * 1000),
                rust_timeout=int(TICK_S * 1000),
                yield_on_timeout=True,
                stop_event=self.stopping,
                force_polling=False,
                ignore_permission_denied=False,  # it would hide the watch limit too
            ):
                yield {(change == watchfiles.Change.added, path) for change, path in events}
        except (OSError, RuntimeError) as error:
            if not any(sign in str(error) for sign in _LIMIT_SIGNS):
                raise
            self._poll_largest("the system has no watches left. Raise fs.inotify.max_user_watches.")

    def _folders_to_watch(self) -> set[str]:
        while True:
            folders = {
                os.path.normpath(f"{root}/{folder}")
                for root, worktree in self._watched.items()
                if root not in self._polled
                for folder in worktree.tree.folders()
                if not (folder and IS_RECURSIVE)
            }
            if len(folders) <= self._settings.max_folders:
                return folders
            self._poll_largest("it has too many folders. Ignore some, or raise watch.max_folders.")

    def _poll_s(self) -> float:
        cost_s = sum(w.tree.cost_s for root, w in self._watched.items() if root in self._polled)
        return max(self._settings.poll_s, cost_s / POLLING_SHARE)

    def _poll_largest(self, reason: str) -> None:
        watched = [worktree for root, worktree in self._watched.items() if root not in self._polled]
        root = max(watched, key=lambda worktree: len(worktree.tree.folders())).root
        self._polled = self._polled | {root: reason}
        log.warning("%s is polled: %s", root, reason)

    def _tell(self, worktree: Worktree, saved: set[str], is_first: bool = False) -> None:
        worktree.note_saved(saved)
        self._on_saved(worktree.root, saved, is_first)
