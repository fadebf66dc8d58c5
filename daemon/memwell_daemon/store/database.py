"""The database: one writer thread with group commits, and a read connection for each thread."""

import errno
import logging
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import apsw
import msgspec

from memwell.errors import ALLOW_WRITING, MAKE_ROOM, MemwellError, unwritable
from memwell_daemon.store import migrations, snapshots
from memwell_daemon.store.placement import Placement
from memwell_daemon.store.snapshots import BUSY_TIMEOUT_MS

Db = apsw.Connection
Value = int | float | str | bytes | None
T = TypeVar("T")

SAFE_WAL_VERSION = 3_051_003  # older versions can lose commits
MAX_QUEUED_WRITES = 4096
SLICE_S = 0.02  # how long one commit, or one step of bulk work, keeps other writers waiting
READERS_PATIENCE_MS, LONGEST_READ_S = 50, 120
RETRY_S, SLOW_RETRY_S = 0.25, 2

EACH = "(SELECT value FROM json_each(?))"  # after IN; its parameter is `each(values)`

log = logging.getLogger(__name__)


class Write(NamedTuple):
    function: Callable[[Db], Any]
    future: Future[Any]
    alone: bool = False  # runs outside any transaction


class Database:
    def __init__(self, path: Path, readers: int) -> None:
        self._path = path
        self._writer = _open_for_writing(path)
        self._placement = Placement(Path(self._writer.filename))
        self._writes: queue.Queue[Write | None] = queue.Queue(MAX_QUEUED_WRITES)
        self._thread = threading.Thread(target=self._write_until_closed, name="writer", daemon=True)
        self._readers = ThreadPoolExecutor(readers, "reader")
        self._local = threading.local()
        self._read_connections: list[Db] = []
        self.commits = 0  # counted before they are answered: while it stands, nothing is new
        self.on_erasure: Callable[[], None] = lambda: None  # for copies kept outside it
        self._after_commit: list[Callable[[], None]] = []
        self._retries: list[threading.Timer] = []
        self._is_closed = False
        self._followers: dict[str, list[tuple[weakref.ref[deque[int]], bool]]] = {}
        self._touching: list[tuple[int, str, int]] = []  # in the open transaction
        self._committing = threading.Lock()
        self._writer.set_update_hook(self._note_change)
        self._thread.start()

    def follow(self, table: str, updates: bool = True) -> tuple[Db, deque[int]]:
        """Gives a connection to read on, and a queue of the rowids that commits touch in a table.

        A rowid is queued after its commit, and before that is answered.
        """
        touched: deque[int] = deque()
        self._followers.setdefault(table, []).append((weakref.ref(touched), updates))
        self._read_connections.append(db := _open_for_reading(self._path, cache_kb=500))
        return db, touched

    def await_followers(self) -> None:
        """Waits until the followers have been told of all that the caller can have read.

        A reader may see a commit before it is answered.
        """
        with self._committing:
            pass

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Has `callback` called after each commit that changed a row, once its writes are answered.

        It runs on the writer's thread, so it should only notify a worker.
        """
        self._after_commit.append(callback)

    def write(self, function: Callable[[Db], T]) -> Future[T]:
        """Runs `function` atomically, in the order given. Resolves once that is on disk."""
        return self._enqueue(Write(function, Future()))

    def write_if_room(self, function: Callable[[Db], object]) -> None:
        """Queues a write that nobody waits for, and drops it if the queue is full."""
        with suppress(MemwellError):
            self.write(function)

    def truncate_wal(self) -> Future[None]:
        """Leaves no copy of deleted rows in the write-ahead log.

        That has to wait for a long read, such as an export's. Other writes go on meanwhile.
        If it fails, as on a full disk, the caller is told, and it goes on trying.
        """
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()
        deadline = time.monotonic() + LONGEST_READ_S

        def scrub(db: Db) -> None:
            self.on_erasure()
            _truncate_wal(db)

        def attempt() -> None:
            try:
                self._enqueue(Write(scrub, Future(), alone=True)).add_done_callback(follow)
            except MemwellError as error:
                if not self._is_closed:  # the next start truncates the log
                    again(error)

        def follow(tried: Future[None]) -> None:
            if error := tried.exception():
                again(error)
            elif not done.done():
                done.set_result(None)

        def again(error: BaseException) -> None:
            may_wait = getattr(error, "code", None) == "busy" and time.monotonic() < deadline
            if not may_wait and not done.done():
                log.error("scrubbing after an erasure failed", exc_info=error)
                done.set_exception(_unscrubbed(error))
            timer = threading.Timer(RETRY_S if may_wait else SLOW_RETRY_S, attempt)
            timer.daemon = True
            timer.start()
            self._retries = [*filter(threading.Timer.is_alive, self._retries), timer]

        attempt()
        return done

    def read(
        self, function: Callable[[Db], T], first: Callable[[], None] | None = None
    ) -> Future[T]:
        """Runs `function` on a reader's thread. `first` runs there before the view is taken."""

        def run() -> T:
            if first:
                first()
            with self.reading() as db:
                return function(db)

        return self._readers.submit(run)

    def run(self, function: Callable[[], T]) -> Future[T]:
        """Runs a function on one of the readers' threads, whose connections it can then use."""
        return self._readers.submit(function)

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """Opens one consistent view, on the calling thread's own connection."""
        if not hasattr(self._local, "db"):
            self._local.db = _open_for_reading(self._path)
            self._read_connections.append(self._local.db)
        with self._local.db as db:
            yield db

    def is_in_place(self) -> bool:
        """Tells whether its files are neither deleted nor replaced. If not, writes are refused."""
        return not self._placement.displaced()

    def rescue(self) -> None:
        """Saves a database that is not in place, before it is closed. A failure is logged."""
        self._writes.put(write := Write(self._placement.rescue, Future(), alone=True))
        if error := write.future.exception():
            log.error("rescuing the database failed", exc_info=error)

    def close(self) -> None:
        """Finishes what is queued, and refuses anything later."""
        self._readers.shutdown()
        self._is_closed = True
        self._writes.put(None)
        self._thread.join()
        for timer in self._retries:
            timer.cancel()
            timer.join()
        for db in [*self._read_connections, self._writer]:
            db.close(force=True)

    def _enqueue(self, write: Write) -> Future[Any]:
        if self._is_closed:
            raise MemwellError("busy", "The daemon is stopping.", "Nothing was stored; try again.")
        write.future.set_running_or_notify_cancel()  # a caller that leaves does not cancel it
        try:
            self._writes.put_nowait(write)
        except queue.Full:
            message = f"The write queue is at its limit of {MAX_QUEUED_WRITES}."
            raise MemwellError("busy", message, "Nothing was stored; try again shortly.") from None
        return write.future

    def _write_until_closed(self) -> None:
        while first := self._writes.get():
            outcomes: list[tuple[Write, Any]] = []
            changed_before, has_changed = self._writer.total_changes(), False
            try:
                if first.alone:
                    outcomes.append((first, first.function(self._writer)))
                else:
                    self._commit_group(first, outcomes)
                    has_changed = self._writer.total_changes() != changed_before
            except Exception as error:
                if not first.alone:
                    log.error("a commit failed", exc_info=error)
                outcomes = [(write, error) for write, _ in outcomes or [(first, None)]]
            self._tell_followers()  # of what was written outside a group
            self.commits += 1
            for write, outcome in outcomes:
                if isinstance(outcome, Exception):
                    write.future.set_exception(explained(outcome))
                else:
                    write.future.set_result(outcome)
            for callback in self._after_commit if has_changed else ():
                try:
                    callback()
                except Exception as error:  # the writer must outlive it
                    log.error("a callback after a commit failed", exc_info=error)

    def _note_change(self, how: int, schema: str, table: str, rowid: int) -> None:
        if table in self._followers:
            self._touching.append((how, table, rowid))

    def _tell_followers(self) -> None:
        for how, table, rowid in self._touching:
            for follower, updates in self._followers[table]:
                if (touched := follower()) is not None and (updates or how != apsw.SQLITE_UPDATE):
                    touched.append(rowid)
        self._touching.clear()

    def _commit_group(self, write: Write, outcomes: list[tuple[Write, Any]]) -> None:
        db, deadline = self._writer, time.monotonic() + SLICE_S
        self._placement.require()
        db.execute("BEGIN IMMEDIATE")
        try:
            while True:
                try:
                    with db:  # a savepoint: one failed write leaves the others standing
                        outcome = write.function(db)
                except Exception as error:
                    outcome = error
                outcomes.append((write, outcome))
                if not db.in_transaction:  # SQLite gave up on the whole group: a full disk, say
                    raise outcome
                if time.monotonic() > deadline or not (following := self._next_in_group()):
                    break
                write = following
            with self._committing:
                db.execute("COMMIT")
                self._tell_followers()
        finally:
            if db.in_transaction:
                db.execute("ROLLBACK")

    def _next_in_group(self) -> Write | None:
        with self._writes.mutex:
            waiting = self._writes.queue[0] if self._writes.queue else None
        return self._writes.get() if waiting and not waiting.alone else None


def each(values: Iterable[int | str]) -> str:
    """Encodes a list as one parameter, for `IN {EACH}` or for a join with `json_each(?)`."""
    return msgspec.json.encode(list(values)).decode()


def each_at(number: int) -> str:
    """Returns EACH for a statement whose parameters are numbered."""
    return f"(SELECT value FROM json_each(?{number}))"


def numbers(db: Db, query: str, *parameters: Value) -> list[int]:
    """Runs a `SELECT json_group_array(…)`, whose one row gives up the GIL only once."""
    return msgspec.json.decode(db.execute(query, parameters).get, type=list[int])


def explained(error: Exception) -> Exception:
    """Rewords those of SQLite's and the system's errors that a user can do something about."""
    match error:
        case apsw.FullError() | apsw.IOError():
            return MemwellError("storage", f"The database cannot be written: {error}.", MAKE_ROOM)
        case apsw.ReadOnlyError() | apsw.CantOpenError():
            return MemwellError(
                "storage", f"The database cannot be opened: {error}.", ALLOW_WRITING
            )
        case apsw.CorruptError() | apsw.NotADBError():
            hint = "`memctl doctor` shows the way back."
            return MemwellError("damaged_database", f"The database is damaged: {error}.", hint)
        case apsw.BusyError():
            hint = "Close the other program that has memory.db open, and try again."
            return MemwellError("busy", "The database is locked.", hint)
        case OSError(errno=errno.ENAMETOOLONG):
            return MemwellError("invalid_argument", "A file's name is too long.", "Shorten it.")
    return error


def _unscrubbed(error: BaseException) -> BaseException:
    if not isinstance(error, MemwellError):
        return error
    message = f"It is erased, but its words are still in the database's files. {error.message}"
    return MemwellError(error.code, message, "They go as soon as that is put right.")


def _open_for_writing(path: Path) -> Db:
    if apsw.SQLITE_VERSION_NUMBER < SAFE_WAL_VERSION:
        message = f"SQLite {apsw.sqlite_lib_version()} can lose commits."
        raise MemwellError("storage", message, "Upgrade the apsw package to 3.51.3 or later.")
    for file in (path.parent, path, f"{path}-wal", f"{path}-shm"):
        if os.path.exists(file) and not os.access(file, os.W_OK):  # SQLite would open it to read
            raise unwritable(file, PermissionError(0, "it is read-only"))
    try:
        snapshots.refuse_if_lost(path)
        db = Db(str(path))
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        migrations.check(db)
        snapshots.before_migration(db, len(migrations.STEPS))
        if not db.pragma("page_count"):  # it writes, and a damaged file must stay as it is
            db.pragma("auto_vacuum", "incremental")
        db.pragma("journal_mode", "wal")
        db.pragma("synchronous", "full")
        db.pragma("fullfsync", True)  # on macOS a plain fsync stops at the drive's cache
        db.pragma("secure_delete", True)
        db.pragma("temp_store", "memory")
        db.pragma("cache_size", -6_000)
        db.pragma("wal_autocheckpoint", 2000)
        db.pragma("journal_size_limit", 32 << 20)
        migrations.migrate(db)
        # An erase may have been cut short just before this step.
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except apsw.Error as error:
        raise explained(error) from error
    return db


def _open_for_reading(path: Path, cache_kb: int = 2000) -> Db:
    db = Db(str(path), flags=apsw.SQLITE_OPEN_READONLY)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
    db.pragma("temp_store", "memory")
    db.pragma("cache_size", -cache_kb)
    return db


def _truncate_wal(db: Db) -> None:
    db.set_busy_timeout(READERS_PATIENCE_MS)
    try:
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    finally:
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
