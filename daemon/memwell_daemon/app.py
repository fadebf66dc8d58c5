"""Puts the daemon's parts together, and starts and stops its workers."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import anyio

from memwell.errors import MemwellError, unwritable
from memwell.paths import Home
from memwell_daemon.backup import backups
from memwell_daemon.backup.backups import Daily
from memwell_daemon.capture import activity
from memwell_daemon.capture.debriefs import Debriefs
from memwell_daemon.capture.endpoint import Endpoint
from memwell_daemon.capture.extractor import Extractor
from memwell_daemon.capture.follower import Follower
from memwell_daemon.capture.notes import Notes
from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.code.watcher import Watcher
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.settings import Settings
from memwell_daemon.index.entity_index import EntityIndex
from memwell_daemon.index.generations import Generations
from memwell_daemon.index.indexer import Indexer
from memwell_daemon.index.words import Warming, Words
from memwell_daemon.ledger import rebuild
from memwell_daemon.lint.worker import LintWorker
from memwell_daemon.memories.lifecycle import Expiry
from memwell_daemon.memories.second_look import SecondLook
from memwell_daemon.memories.writer import Writer
from memwell_daemon.models.pool import ModelPool
from memwell_daemon.models.reranker import Reranker
from memwell_daemon.patrol import condenser, run_snapshots
from memwell_daemon.patrol.idle import IdlePatrol
from memwell_daemon.runtime.footprint import Trimmer
from memwell_daemon.runtime.foreground import Foreground
from memwell_daemon.runtime.lock import Lock
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.search.uses import Uses
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store.database import Database, explained
from memwell_daemon.sync.worker import Sync
from memwell_daemon.text import caches
from memwell_daemon.tools.services import Capture, Code, Services
from memwell_daemon.transport import server
from memwell_daemon.transport.server import Until

log = logging.getLogger(__name__)


class App:
    def __init__(self, home: Home, settings: Settings) -> None:
        database = Database(home.database, settings.daemon.readers)
        database.write(rebuild.start).result()
        pool = ModelPool(settings.models.workers)
        generations = Generations(database, settings.models, pool)
        # Embedding mostly runs without the GIL, so it gives way only to writes, which are short.
        writes, calls = Foreground(turn_s=0.15), Foreground(turn_s=0)
        indexer = Indexer(database, generations, pool, writes)
        entities = EntityIndex(database, indexer.is_held, calls)
        reranker = Reranker(settings.models, pool)
        reranking = ThreadPoolExecutor(pool.workers, "reranker")
        uses, words = Uses(database), Words.following(database)
        warming = Warming(words)
        second_look = SecondLook(database, generations, indexer, words, calls)
        roster = Roster(database)
        roster.flushers.append(activity.flush)
        worktrees = Worktrees()
        anchors = Anchors(database, worktrees)
        lint = LintWorker(settings.lint, database, home.folder / "lint")
        watcher = Watcher(settings.watch, worktrees, roster.presence.shims, lint.saved)
        endpoint = Endpoint(database, settings.extractor)
        extractor, debriefs = Extractor(endpoint), Debriefs(database, settings.extractor)
        follower = Follower(home, database, roster, settings.hooks, extractor, anchors)
        notes = Notes(database, settings.hooks)
        sync = Sync(home, database, indexer)
        database.after_commit(sync.after_commit)
        idle_patrol = IdlePatrol(home, database, settings.patrol, indexer.is_held, sync.patrolling)
        database.on_erasure = self._destroy_copies
        for worker in (warming, indexer, entities, second_look):
            database.after_commit(worker.notify)
        # Each comes after those that it uses, since they stop in reverse order.
        workers = [
            *(Trimmer(), Daily(home, settings.backup)),
            *(warming, generations, indexer, entities, reranker, second_look),
            *(worktrees, anchors, roster, lint, watcher, follower, notes, debriefs),
            *(uses, Expiry(database), sync, idle_patrol),
        ]
        searcher = Searcher(
            settings=settings,
            generations=generations,
            indexer=indexer,
            entity_index=entities,
            reranker=reranker,
            rerank_threads=reranking,
            words=words,
            compare_fresh=second_look.catch_up,
            anchors=anchors,
            worktrees=worktrees,
        )
        self.services = Services(
            home,
            settings,
            database,
            searcher,
            Writer(anchors, settings.secrets, condenser.release_superseded),
            Code(worktrees, anchors, watcher, lint),
            Capture(follower, extractor, endpoint, notes, debriefs),
            roster,
            uses,
            second_look,
            idle_patrol,
            sync,
            calls,
            writes,
            workers,
        )
        self._running = ExitStack()
        for close in (database.close, reranking.shutdown):
            self._running.callback(close)

    def start(self) -> None:
        """Starts the workers, in order."""
        for worker in self.services.workers:
            self._running.enter_context(worker)

    def close(self) -> None:
        """Stops the workers in reverse order, and then closes the database."""
        self._running.close()

    def _destroy_copies(self) -> None:
        self.services.searcher.drop_erased()
        caches.clear()
        run_snapshots.destroy(self.services.home.patrol)
        self.services.capture.follower.drop_copies()
        backups.sweep_leftovers(self.services.home)


def serve(home: Home, settings: Settings, lock: Lock, until: Until) -> None:
    """Serves the home. `until` is called once it listens, and returns when it should stop."""
    app = _started(home, settings)
    try:
        anyio.run(server.serve, app.services, lock, until)
    finally:
        # Without the lock, the whole home was deleted, and nothing must come back.
        if lock.is_in_place() and not app.services.database.is_in_place():
            app.services.database.rescue()
        app.close()
    log.info("stopped")


def _started(home: Home, settings: Settings) -> App:
    try:
        backups.clear_leftovers(home)
        shutil.rmtree(home.indexes, ignore_errors=True)  # format 1 kept copies of vectors there
        app = App(home, settings)
        app.start()
    except Exception as error:
        if isinstance(known := explained(error), MemwellError) and known.code == backups.DAMAGE:
            raise backups.with_way_back(home, known) from error
        if isinstance(known, OSError):
            raise unwritable(known.filename or home.folder, known) from error
        if known is not error:
            raise known from error
        raise
    return app
