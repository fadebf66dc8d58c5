"""The long-lived parts of the daemon, which every operation shares."""

import time
from concurrent.futures import ThreadPoolExecutor

from memwell.paths import Home
from memwell_daemon.continuity.roster import Roster
from memwell_daemon.core.settings import Settings
from memwell_daemon.inference.pool import ModelPool
from memwell_daemon.inference.reranker import Reranker
from memwell_daemon.search.generations import Generations
from memwell_daemon.search.indexer import Indexer
from memwell_daemon.search.statistics import Remembered
from memwell_daemon.search.uses import Uses
from memwell_daemon.store import receipts
from memwell_daemon.store.database import Database

PRUNE_EVERY_S = 3600


class Services:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.started_at = time.monotonic()
        self.connections = 0
        self.database = Database(home.database, settings.daemon.readers)
        self.pool = ModelPool(settings.models.workers)
        self.generations = Generations(self.database, settings.models, self.pool, home.indexes)
        self.indexer = Indexer(self.database, self.generations, self.pool)
        self.reranker = Reranker(settings.models, self.pool)
        self.reranking = ThreadPoolExecutor(self.pool.workers, "reranker")
        self.postings: Remembered = {}
        self.uses = Uses(self.database)
        self.roster = Roster(self.database)
        self._pruned_at = self.started_at

    def start(self) -> None:
        self.generations.start()
        self.indexer.start()
        self.reranker.start()
        self.database.write(receipts.prune)

    def tidy(self) -> None:
        """Called every few seconds. It writes nothing while the daemon is idle."""
        self.uses.flush()
        self.roster.tidy()
        self.reranker.unload_if_idle()
        if time.monotonic() - self._pruned_at > PRUNE_EVERY_S:
            self._pruned_at = time.monotonic()
            self.database.write(receipts.prune)

    def close(self) -> None:
        self.uses.flush()
        self.roster.close()
        self.indexer.close()
        self.generations.close()
        self.database.close()
