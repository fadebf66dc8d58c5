"""The long-lived parts of the daemon, which every operation shares."""

import time
from concurrent.futures import ThreadPoolExecutor

from memwell.paths import Home
from memwell_daemon.backup import leftovers
from memwell_daemon.backup.backups import Daily
from memwell_daemon.capture import activity
from memwell_daemon.capture.endpoint import Endpoint
from memwell_daemon.capture.extractor import Extractor
from memwell_daemon.capture.follower import Follower
from memwell_daemon.code.anchors.keeping import Anchors
from memwell_daemon.code.watcher import Watcher
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.settings import Settings
from memwell_daemon.index.entity_index import EntityIndex
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.indexer import Indexer
from memwell_daemon.lint.on_save import Linting
from memwell_daemon.memories import lifecycle
from memwell_daemon.memories.second_look import SecondLook
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.models.reranker import Reranker
from memwell_daemon.patrol import run_snapshots
from memwell_daemon.patrol.idle import IdleUpkeep
from memwell_daemon.runtime.footprint import Trimmer
from memwell_daemon.runtime.lull import Lull
from memwell_daemon.search.statistics import PostingsCache
from memwell_daemon.search.uses import Uses
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store import receipts
from memwell_daemon.store.database import Database
from memwell_daemon.tools.traffic import Traffic
from memwell_daemon.tools.web import Web

PRUNE_EVERY_S = 3600


class Services:
    web: Web  # the transport sets it

    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.started_at = time.monotonic()
        self.connections = 0
        self.database = Database(home.database, settings.daemon.readers)
        self.pool = ModelPool(settings.models.workers)
        self.generations = Generations(self.database, settings.models, self.pool, home.indexes)
        # Embedding mostly runs without the GIL, so it gives way only to writes, which are short.
        self.lull_in_writes, self.lull_in_calls = Lull(spell_s=0.15), Lull(spell_s=0)
        self.indexer = Indexer(self.database, self.generations, self.pool, self.lull_in_writes)
        self.entity_index = EntityIndex(self.database, self.indexer.is_held, self.lull_in_calls)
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
            home,
            self.database,
            self.roster,
            settings.hooks,
            self.extractor,
            self.anchors,
            self.indexer.wake,
        )
        self.linting = Linting(
            settings.lint, self.database, home.folder / "lint", self.indexer.wake
        )
        connected = self.roster.presence.shims
        self.watcher = Watcher(settings.watch, self.worktrees, connected, self.linting.saved)
        self.traffic = Traffic()
        self.backups = Daily(home, settings.backup)
        self._trimmer = Trimmer()
        self.upkeep = IdleUpkeep(home, self.database, settings.patrol, self.indexer.wake)
        self.database.on_erasure = self._destroy_copies
        self._pruned_at = self.started_at

    def start(self) -> None:
        self.generations.start()
        self.indexer.start()
        self.entity_index.start()
        self.reranker.start()
        self.follower.start()
        self.linting.start()
        self.watcher.start()
        self.database.write(receipts.prune)
        lifecycle.archive_expired(self.database)

    def tidy(self) -> None:
        """Called every few seconds. It writes nothing while the daemon is idle."""
        self.uses.flush()
        self.entity_index.wake()  # for what was written outside any call
        self.roster.tidy()
        self.second_look.tidy()
        self.follower.tidy()
        self.anchors.tidy()
        self.worktrees.forget_unused()
        self.reranker.unload_if_idle()
        self.backups.tidy()
        self._trimmer.tick()
        self.upkeep.tidy(is_busy=self.indexer.is_held())
        if time.monotonic() - self._pruned_at > PRUNE_EVERY_S:
            self._pruned_at = time.monotonic()
            self.database.write(receipts.prune)
            lifecycle.archive_expired(self.database)

    def close(self) -> None:
        self.upkeep.close()
        self.uses.flush()
        self.follower.close()
        self.watcher.close()
        self.linting.close()
        self.anchors.close()
        self.roster.close()
        self.entity_index.close()
        self.indexer.close()
        self.generations.close()
        self.backups.close()
        self.database.close()

    def _destroy_copies(self) -> None:
        run_snapshots.destroy(self.home.patrol)
        self.follower.uploads.clear()
        leftovers.sweep(self.home)
