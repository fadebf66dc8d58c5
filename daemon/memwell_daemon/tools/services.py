"""The long-lived parts of the daemon, which every operation shares."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Protocol

from memwell.paths import Home
from memwell_daemon.auth.admission import Admission
from memwell_daemon.backup import leftovers
from memwell_daemon.backup.backups import Daily
from memwell_daemon.capture import activity
from memwell_daemon.capture.endpoint import Endpoint
from memwell_daemon.capture.extractor import Extractor
from memwell_daemon.capture.follower import Follower
from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.code.watcher import Watcher
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.settings import Settings
from memwell_daemon.index.entity_index import EntityIndex
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.indexer import Indexer
from memwell_daemon.ledger import rebuild
from memwell_daemon.lint.worker import LintWorker
from memwell_daemon.memories.lifecycle import Expiry
from memwell_daemon.memories.second_look import SecondLook
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.models.reranker import Reranker
from memwell_daemon.patrol import run_snapshots
from memwell_daemon.patrol.idle import IdlePatrol
from memwell_daemon.runtime.foreground import Foreground
from memwell_daemon.runtime.trimmer import Trimmer
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.search.statistics import PostingsCache
from memwell_daemon.search.uses import Uses
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store.database import Database
from memwell_daemon.tools.traffic import Traffic


class Web(Protocol):
    admission: Admission  # to the viewer

    @property
    def url(self) -> str | None:
        """Where clients reach the daemon, if `http.port` is set."""

    def viewer_url(self) -> str:
        """Returns `url`, or else opens a loopback port for the viewer alone."""

    def revoke(self, credential: str) -> None:
        """Ends the requests, streams and MCP sessions of the credential with this id, for good."""


class Services:
    web: Web  # the transport sets it

    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.started_at = time.monotonic()
        self.connections = 0
        self.database = Database(home.database, settings.daemon.readers)
        self.database.write(rebuild.start).result()
        self.pool = ModelPool(settings.models.workers)
        self.generations = Generations(self.database, settings.models, self.pool, home.indexes)
        # Embedding mostly runs without the GIL, so it gives way only to writes, which are short.
        self.writes, self.calls = Foreground(turn_s=0.15), Foreground(turn_s=0)
        self.indexer = Indexer(self.database, self.generations, self.pool, self.writes)
        self.entity_index = EntityIndex(self.database, self.indexer.is_held, self.calls)
        self.reranker = Reranker(settings.models, self.pool)
        self.reranking = ThreadPoolExecutor(self.pool.workers, "reranker")
        self.postings: PostingsCache = {}
        self.uses = Uses(self.database)
        self.roster = Roster(self.database)
        self.second_look = SecondLook(self.database, self.generations)
        self.roster.flushers.append(activity.flush)
        self.endpoint = Endpoint(self.database, settings.extractor)
        self.extractor = Extractor(self.endpoint)
        self.worktrees = Worktrees()
        self.anchors = Anchors(self.database, self.worktrees)
        self.follower = Follower(
            home, self.database, self.roster, settings.hooks, self.extractor, self.anchors
        )
        self.lint = LintWorker(settings.lint, self.database, home.folder / "lint")
        connected = self.roster.presence.shims
        self.watcher = Watcher(settings.watch, self.worktrees, connected, self.lint.saved)
        self.traffic = Traffic()
        self.idle_patrol = IdlePatrol(home, self.database, settings.patrol, self.indexer.is_held)
        self.database.on_erasure = self._destroy_copies
        for worker in (self.indexer, self.entity_index, self.second_look):
            self.database.after_commit(worker.notify)
        # Each comes after those that it uses, since they stop in reverse order.
        self.workers: list[Worker] = [
            Trimmer(),
            Daily(home, settings.backup),
            self.generations,
            self.indexer,
            self.entity_index,
            self.reranker,
            self.second_look,
            self.worktrees,
            self.anchors,
            self.roster,
            self.lint,
            self.watcher,
            self.follower,
            self.uses,
            Expiry(self.database),
            self.idle_patrol,
        ]
        self._running = ExitStack()
        self._running.callback(self.database.close)
        self._running.callback(self.pool.close)
        self._running.callback(self.reranking.shutdown)
        self._running.callback(lambda: self.reranker.close())  # `models use` replaces it

    def start(self) -> None:
        """Starts the workers, in order."""
        for worker in self.workers:
            self._running.enter_context(worker)

    def tidy(self) -> None:
        """Does nothing, since each worker keeps its own time. The transport still calls it."""

    def close(self) -> None:
        """Stops the workers in reverse order, and then closes the database."""
        self._running.close()

    def _destroy_copies(self) -> None:
        run_snapshots.destroy(self.home.patrol)
        self.follower.uploads.clear()
        leftovers.sweep(self.home)
