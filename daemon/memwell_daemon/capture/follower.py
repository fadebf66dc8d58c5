"""Reads the transcripts that hooks point to, in the background, so that no hook waits for it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from memwell import spool
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon.capture import handover, hooks
from memwell_daemon.capture.extractor import Extractor
from memwell_daemon.capture.hooks import Event, Hooked
from memwell_daemon.capture.uploads import Uploads
from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.core.access import OWNER
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Project, derived_id
from memwell_daemon.core.settings import Hooks
from memwell_daemon.importers import batches
from memwell_daemon.importers.batches import Batch, Request
from memwell_daemon.importers.formats.transcript import REWRITTEN
from memwell_daemon.importers.importer import Importer
from memwell_daemon.importers.readers import lines
from memwell_daemon.importers.rows import Mark
from memwell_daemon.importers.transcripts import conversations, marks
from memwell_daemon.importers.transcripts.marks import signature
from memwell_daemon.projects import projects
from memwell_daemon.runtime import child
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.sessions import sessions
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import changes
from memwell_daemon.store.database import Database, Db

SMALL_BYTES = 1 << 20  # reading this much takes less than starting a process for it
PATIENCE_S = 1.0
KEPT_CALLERS = 2000
KEPT_BOOKMARKS = 64
LAG_S = 1.0  # a client may write its last message after its hook has run

log = logging.getLogger(__name__)


class Follower(Worker):
    """What is still due when it stops stays so, for the next daemon."""

    job, period_s, patience_s = "Following transcripts", TICK_S, PATIENCE_S

    def __init__(
        self,
        home: Home,
        database: Database,
        roster: Roster,
        chosen: Hooks,
        extractor: Extractor,
        anchors: Anchors,
    ) -> None:
        super().__init__()
        self.callers: dict[str, Caller] = {}  # by session: where its last event came from
        self.uploads = Uploads(home.folder / "uploads")
        self._anchors = anchors
        self._home = home
        self._database = database
        self._roster = roster
        self._settings = chosen
        self._extractor = extractor
        self._changed = threading.Condition()
        self._readings = 0
        self._draining = threading.Lock()
        self._stopped_at: dict[str, float] = {}  # by session
        self._bookmarks: dict[str, Mark] = {}  # by path. They hold text, so they stay off the disk
        roster.flushers.append(self._request)

    def drop_copies(self) -> None:
        """Drops all that it holds of transcripts' text, since some may have been erased."""
        self._bookmarks = {}  # a reading that is under way puts its own in the old one
        self.uploads.clear()

    def look_again(self, session: str) -> None:
        self._stopped_at[session] = time.monotonic()

    def backlog(self, db: Db) -> int:
        return len(hooks.select(db, "due > 0"))

    def spooled(self) -> int:
        return len(spool.waiting(self._home))

    def wait(self, project: int) -> bool:
        """Waits until a brief of the project would be up to date. False if that takes too long."""

        def is_read(db: Db) -> bool:
            rows = hooks.select(db, "due > 0 AND project = ?", project)
            return not any(
                self._is_quick(row.path) or not self._is_at_work(db, row) for row in rows
            )

        self.drain()
        return self._wait_until(is_read)

    def wait_for_session(self, session: str) -> bool:
        """Waits until the session's transcript has been read. False if that takes too long."""

        def is_read(db: Db) -> bool:
            row = hooks.of(db, session)
            return bool(row and row.signature and row.signature == signature(row.path or ""))

        return self._wait_until(is_read)

    def _wait_until(self, is_read: Callable[[Db], bool]) -> bool:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            readings = self._readings
            if self._database.read(is_read).result():
                return True
            with self._changed:
                has_read = partial(self._has_read_since, readings)
                if not self._changed.wait_for(has_read, deadline - time.monotonic()):
                    return False

    def drain(self) -> None:
        """Takes in the events that hooks could not deliver."""
        with self._draining:
            for path in spool.waiting(self._home):
                try:
                    self._hear_late(msgspec.json.decode(path.read_bytes(), type=Event))
                except Exception as error:
                    if isinstance(error, MemwellError) and error.code in ("busy", "storage"):
                        return  # the event is not at fault, and can wait
                    log.warning("a spooled event is dropped: %s", type(error).__name__)
                with suppress(OSError):
                    path.unlink()

    def work(self) -> None:
        """Reads the transcripts that are due. A round that nothing asked for writes nothing."""
        self.uploads.tidy()
        for session in list(self.callers)[:-KEPT_CALLERS]:
            del self.callers[session]
        self._request_grown()
        self.drain()
        if self.is_busy:
            # Through the writer, so as to come after the write that notified it.
            due = self._database.write(lambda db: hooks.select(db, "due > 0")).result()
            for row in sorted(due, key=lambda row: not self._is_quick(row.path)):
                if not self.stopping.is_set():
                    self._follow(row)

    def _request_grown(self) -> None:
        for session, at in list(self._stopped_at.items()):
            if time.monotonic() - at < LAG_S:
                continue
            del self._stopped_at[session]
            row = self._database.read(partial(hooks.of, session=session)).result()
            if row and self._is_quick(row.path) and hooks.has_grown(row):
                self._database.write(partial(hooks.request_reading, session=row.session))
                self.notify()

    def _has_read_since(self, readings: int) -> bool:
        return self._readings > readings

    def _hear_late(self, event: Event) -> None:
        caller = Caller(event.client, place=conversations.place_of(event.folder))
        event.late = True
        self._database.write(
            lambda db: hooks.hear(db, self._roster, self._settings, event, caller, self.uploads)
        ).result()
        self.notify()

    def _request(self, db: Db, session: Session) -> None:
        if hooks.request_reading(db, session.id):
            self.notify()

    def _is_quick(self, path: str | None) -> bool:
        return _is_small(path, self._bookmarks.get(path or ""))

    def _is_at_work(self, db: Db, row: Hooked) -> bool:
        return sessions.require(db, row.session).state == "open"

    def _follow(self, row: Hooked) -> None:
        found = signature(row.path) if row.path and self._settings.capture else None
        try:
            if row.path and found:
                self._read(row.session, row.path)
        except (OSError, MemwellError) as error:
            log.warning(
                "the transcript of %s cannot be read: %s", row.session, type(error).__name__
            )
        except Exception as error:
            log.error("reading the transcript of %s failed", row.session, exc_info=error)
        if self.stopping.is_set():
            return
        update = "UPDATE hooked SET due = max(0, due - ?), signature = ? WHERE session = ?"
        self._database.write(
            lambda db: db.execute(update, (row.due, found, row.session)).get
        ).result()
        with self._changed:
            self._readings += 1
            self._changed.notify_all()

    def _read(self, id: str, path: str) -> None:
        """Reads what the transcript has gained, or all of it if it has changed in another way."""
        bookmarks = self._bookmarks
        try:
            mark = self._read_from(id, path, bookmarks.get(path))
        except MemwellError as error:
            if error.code != REWRITTEN or not bookmarks.pop(path, None):
                raise
            mark = self._read_from(id, path, None)
        bookmarks.pop(path, None)
        if mark:
            bookmarks[path] = mark
        for oldest in list(bookmarks)[:-KEPT_BOOKMARKS]:
            del bookmarks[oldest]

    def _read_from(self, id: str, path: str, mark: Mark | None) -> Mark | None:
        with self._database.reading() as db:
            session = sessions.require(db, id)
            project = projects.by_seq(db, session.project)
            known = marks.select(db, "path = ?", path)
        if mark and (stored := known.get(path)) and stored.last_turn == mark.last_turn:
            known[path] = mark
        changed_at = os.stat(path).st_mtime_ns // 1_000_000
        caller = self.callers.get(id)
        writer = Caller(session.agent, identity=caller.identity if caller else OWNER)
        importer = Importer(writer, project.name, dry_run=False)
        if caller:
            importer.on_statement = partial(self._anchors.anchor_if_recent, caller=caller)

        def hand_over(db: Db, batch: Batch) -> None:
            for stint in batch.stints:
                handover.save(db, sessions.require(db, id), stint.handover, changed_at)

        def store(db: Db, batch: Batch) -> None:
            sessions.require(db, id)  # it may have been erased meanwhile, with its project
            importer.store(db, batch)

        for batch in _batches(Request(path, session.agent, project.name, session.agent, known)):
            if self.stopping.is_set():
                return None
            if batch.stints:  # first, since the extractor may take its time
                self._database.write(partial(hand_over, batch=batch)).result()
            self._refine(batch, project)
            for item in batch.items:
                item.draft.fields.session = id
                item.draft.fields.branch = item.draft.fields.branch or session.branch
                for draft in (item.draft, *item.statements):  # a token answers for what it sends
                    draft.author = writer.identity.name or draft.author
            self._database.write(partial(store, batch=batch)).result()
            mark = next(iter(batch.marks), mark)
        return mark

    def _refine(self, batch: Batch, project: Project) -> None:
        if self._extractor.is_on:
            with self._database.reading() as db:
                turns = (item for item in batch.items if not item.is_exchange)
                ids = {derived_id(project.id, item.identity): item for item in turns}
                new = [item for id, item in ids.items() if not changes.knows(db, id)]
            self._extractor.refine(new)


def _batches(request: Request) -> Iterator[Batch]:
    """The one place where a hook's path is opened."""
    if _is_small(request.path, (request.marks or {}).get(request.path)):
        return batches.batches(request)
    request.key = lines.keys.get(Path(request.path))
    return child.run(batches.__name__, [request], Batch)


def _is_small(path: str | None, mark: Mark | None) -> bool:
    """Tells whether little of the file is left to read after the mark."""
    try:
        unread = os.stat(path or "").st_size - (mark.offset if mark else 0)
        return unread <= SMALL_BYTES and not (path or "").endswith(".zst")
    except OSError:
        return True
