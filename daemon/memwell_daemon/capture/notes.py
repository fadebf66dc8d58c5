"""Follows the rule and note files of the folders that are being worked in."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.capture import switches
from memwell_daemon.code.folders import folder_of
from memwell_daemon.code.sources import SETTLED_NS
from memwell_daemon.core.caller import Caller, Place
from memwell_daemon.core.records import GLOBAL_ID, Notice, Project
from memwell_daemon.core.settings import Hooks
from memwell_daemon.importers import batches
from memwell_daemon.importers.formats.instructions import ends_last
from memwell_daemon.importers.importer import Importer
from memwell_daemon.importers.notes import claude_code, codex, keeping, places, rules
from memwell_daemon.importers.parts import AUTHOR
from memwell_daemon.importers.rows import NotesRead, Read, Rejected, Row
from memwell_daemon.importers.transcripts.locations import User
from memwell_daemon.projects import locations, projects, scope
from memwell_daemon.runtime.worker import TICK_S, Worker
from memwell_daemon.store.database import Database, Db
from memwell_daemon.store.note_files import NoteFile

FOLLOWED_FOR_S = 1800  # after the last call from a folder
AT_WORK_FOR_S = 60
IDLE_TICK_S = 15  # from then on
LISTING_S = 30  # between looks for nested files, while calls come
PATIENCE_S = 0.5  # of a brief, which a hook must give in little more than a second
MOST_FOLDERS = 64
MAX_BYTES = 256 << 10
MAX_HANDBOOK_BYTES = 4 << 20  # Codex has one file for all projects
MAX_TOTAL_BYTES = 8 << 20
MOST_NOTES = 1000  # of a file, in one project

_INCLUDERS = {"CLAUDE.md": "claude-code", "CLAUDE.local.md": "claude-code", "GEMINI.md": "gemini"}

Reader = Callable[[NoteFile], Iterable[Read]]
Version = tuple[int, ...]


@dataclass
class _Folder:
    """A folder that is worked in, or else the user's own files, and what was last seen there."""

    caller: Caller
    called_at: float = 0.0
    listed_at: float = 0.0
    nested: list[str] = field(default_factory=list)
    versions: dict[str, Version] | None = None
    project: int | None = None
    faults: dict[str, str] = field(default_factory=dict)  # by path
    loaders: dict[str, str] = field(default_factory=dict)  # by path


class Notes(Worker):
    """It only compares files' times until one changes, and sleeps while no folder is worked in."""

    job, patience_s = "Following rule and note files", PATIENCE_S

    def __init__(self, database: Database, chosen: Hooks) -> None:
        super().__init__()
        self._database = database
        self._settings = chosen
        self._user = User(Path.home(), dict(os.environ))
        self._claudes = {claude_code.projects_folder(self._user)}
        self._own = _Folder(Caller(AUTHOR, project=GLOBAL_ID))
        self._folders: dict[tuple[str | None, str | None], _Folder] = {}
        self._waiting: list[threading.Event] = []

    def attend(self, caller: Caller) -> None:
        """Follows the caller's folder, and the user's own files, for a while from now."""
        place = caller.place
        if not self._settings.follow or caller.identity.is_remote or (place and place.machine):
            return
        key = caller.project, place.root if place else None
        folder = self._folders.get(key) or _Folder(caller)
        folder.caller = Caller(AUTHOR, project=caller.project, place=place)
        before, folder.called_at = folder.called_at, time.monotonic()
        if key not in self._folders or folder.called_at - before > AT_WORK_FOR_S:
            self._folders[key] = folder
            self.notify()

    def hear_of(self, transcript: str) -> None:
        """Learns where Claude Code's folder is, since the daemon may lack its variables."""
        projects_folder = Path(transcript).parent.parent
        if projects_folder.name == "projects" and len(self._claudes) < MOST_FOLDERS:
            self._claudes = self._claudes | {projects_folder}

    def catch_up(self) -> None:
        """Waits until the files have been looked at afresh, unless that takes too long."""
        if self._folders:
            self._waiting.append(done := threading.Event())
            self.notify()
            done.wait(PATIENCE_S)

    def warnings(self) -> list[Notice]:
        folders = [self._own, *self._folders.copy().values()]
        faults = {path: why for folder in folders for path, why in folder.faults.items()}
        return super().warnings() + [
            Notice("not_followed", f"{path} is not followed in full. {why}")
            for path, why in faults.items()
        ]

    def work(self) -> float | None:
        waiting = [self._waiting.pop() for _ in range(len(self._waiting))]
        latest_first = sorted(self._folders.copy().items(), key=lambda item: -item[1].called_at)
        try:
            for at, (key, folder) in enumerate(latest_first):
                if at >= MOST_FOLDERS or time.monotonic() - folder.called_at > FOLLOWED_FOR_S:
                    del self._folders[key]
                elif not self.stopping.is_set():
                    self._follow(folder, is_asked=bool(waiting))
            if self._folders:
                self._follow(self._own, is_asked=False)
        finally:
            for done in waiting:
                done.set()
        if not self._folders:
            return None
        is_at_work = any(time.monotonic() - f.called_at < AT_WORK_FOR_S for _, f in latest_first)
        return TICK_S if is_at_work else IDLE_TICK_S

    def _follow(self, folder: _Folder, is_asked: bool) -> None:
        with self._database.reading() as db:
            project, root = self._project_of(db, folder.caller)
        if not project or not (root or folder is self._own):
            return
        place = folder.caller.place
        if root and (not place or place.root != str(root)):
            place = locations.place_at(root)
        is_due = folder.called_at - folder.listed_at >= LISTING_S
        if place and (folder.versions is None or (is_due and not is_asked)):
            folder.nested, folder.listed_at = places.nested_in(place), folder.called_at
        files = dict(self._of_checkout(place, folder.nested) if place else self._of_user())
        versions = {file.path: _version(file.path) for file in files}
        known = folder.versions if folder.project == project.seq else None
        if versions == known and not is_asked:  # before a brief, see if a worktree has gone too
            return
        with self._database.reading() as db:
            held = keeping.paths_of(db, project.seq, place.root if place else None)
        gone = [path for path in held if path not in versions and _is_gone(path, place)]
        reads = ends_last([*_read(folder, files, versions, known), *map(NotesRead, gone)])
        importer = Importer(Caller(AUTHOR), project.name, dry_run=False)
        for batch in batches.batched(rules.NAME, reads, Caller(AUTHOR)):
            if self.stopping.is_set():
                return
            if batch.items or batch.notes_read:
                self._database.write(partial(_store, importer, project, batch)).result()
        folder.versions, folder.project = versions, project.seq

    def _project_of(self, db: Db, caller: Caller) -> tuple[Project | None, Path | None]:
        """Following creates no project, and wakes none that is archived."""
        try:
            own = scope.for_reading(db, caller, None).own
            if len(own) != 1 or switches.is_listed(db, self._settings.capture_except, caller):
                return None, None
            root = folder_of(db, caller) if own != [projects.GLOBAL] else None
        except MemwellError:  # the caller has named a project that cannot be
            return None, None
        if root and caller.project:
            there = Caller(place=locations.place_at(root))
            if switches.is_listed(db, self._settings.capture_except, there):
                return None, None
        project = projects.by_seq(db, own[0])
        return None if project.archived else project, root

    def _of_checkout(self, place: Place, nested: list[str]) -> Iterator[tuple[NoteFile, Reader]]:
        def is_here(other: Place | None) -> bool:
            return bool(other and (other.git_dir or other.root) == (place.git_dir or place.root))

        yield from ((file, rules.rows) for file in places.of_checkout(place, nested))
        for claudes in self._claudes:
            for root in dict.fromkeys([place.main_root, place.root]):
                for memory in claude_code.folders_for(claudes, root):
                    yield from ((file, claude_code.rows) for file in claude_code.files_in(memory))
        for file in codex.files_in(codex.memories_folder(self._user), codex.HANDBOOK):
            yield file, partial(codex.rows, is_wanted=is_here)

    def _of_user(self) -> Iterator[tuple[NoteFile, Reader]]:
        yield from ((file, rules.rows) for file in places.of_user(self._user))
        for file in codex.files_in(codex.memories_folder(self._user)):
            yield file, partial(codex.rows, is_wanted=lambda place: place is None)


def _read(
    folder: _Folder,
    files: dict[NoteFile, Reader],
    versions: dict[str, Version],
    known: dict[str, Version] | None,
) -> Iterator[Read]:
    """Reads the files that have changed. One that cannot be read keeps the notes that it had."""
    faults, total = {}, 0
    for file, reader in files.items():
        total += (size := versions[file.path][0])
        limit = MAX_BYTES if reader in (rules.rows, claude_code.rows) else MAX_HANDBOOK_BYTES
        if size > limit or total > MAX_TOTAL_BYTES:
            over = f"It is over {limit >> 10} KiB" if size > limit else "There are too many files"
            faults[file.path] = f"{over}. `memctl import` reads it."
    loaders = _loaders([f for f in files if files[f] is rules.rows and f.path not in faults])
    for file, reader in files.items():
        if file.path in faults:
            continue
        clients = loaders.get(file.path, file.loaded_by)
        is_same = known and known.get(file.path) == versions[file.path]
        if is_same and folder.loaders.get(file.path) == loaders.get(file.path):
            faults |= {path: why for path, why in folder.faults.items() if path == file.path}
            continue
        try:
            reads = list(reader(msgspec.structs.replace(file, loaded_by=clients, is_followed=True)))
        except (OSError, MemwellError) as error:
            reads = [Rejected(0, f"It cannot be read: {getattr(error, 'strerror', error)}")]
        if _is_being_saved(file.path, versions[file.path]):
            continue  # its version will differ at the next look
        if sum(isinstance(read, Row) for read in reads) > MOST_NOTES:
            reads = [Rejected(0, f"It has over {MOST_NOTES} notes. `memctl import` reads it.")]
        for read in reads:
            if isinstance(read, Rejected):
                faults[file.path] = f"Line {read.line}: " * bool(read.line) + read.message
            else:
                yield read
    folder.faults, folder.loaders = faults, loaders


def _loaders(files: list[NoteFile]) -> dict[str, str]:
    """Says who loads each file. A CLAUDE.md with `@AGENTS.md` has Claude Code load that too."""
    loaders = {file.path: file.loaded_by for file in files}
    for file in files:
        if client := _INCLUDERS.get(os.path.basename(file.path)):
            with suppress(OSError, MemwellError):  # reading its notes will tell of that
                for path in rules.included(file) & loaders.keys():
                    loaders[path] += f"{client} "
    return loaders


def _store(importer: Importer, project: Project, batch: batches.Batch, db: Db) -> None:
    if (now := projects.find(db, project.name)) and now.id == project.id:  # or it was erased
        importer.store(db, batch)


def _version(path: str) -> Version:
    """Gives a file's size first. A young file can change again without its times doing so."""
    try:
        found = os.stat(path)
    except OSError:
        return (0,)
    is_young = 0 <= time.time_ns() - found.st_ctime_ns < SETTLED_NS
    return found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns, is_young


def _is_being_saved(path: str, seen: Version) -> bool:
    """Saving in place empties a file first, which must not be taken for deleting its rules."""
    size, is_young = seen[0], seen[-1]
    return bool(is_young and not size) or _version(path)[:-1] != seen[:-1]


def _is_gone(path: str, place: Place | None) -> bool:
    """A file of another checkout is there though it was not listed. A link may now lead outside."""
    if place and Path(path).is_relative_to(place.root):
        return not (os.path.isfile(path) and places.is_own_text(Path(place.root), Path(path)))
    return not os.path.isfile(path)
