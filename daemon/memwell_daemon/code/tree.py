"""The files of a work tree that are the user's own: not ignored, installed or built."""

import os
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memwell_daemon.code.folders import read_head

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 100_000
MAX_IGNORE_BYTES = 256 << 10

_SKIPPED = """.git .hg .svn .jj node_modules bower_components .pnpm-store .yarn .venv site-packages
    __pycache__ .tox .nox .mypy_cache .pytest_cache .ruff_cache .cache .next .nuxt .svelte-kit
    .turbo .parcel-cache .gradle .build .idea .terraform .direnv dist Pods DerivedData"""
SKIPPED = frozenset(_SKIPPED.split())
# A folder with one of these is another repository, an environment or a build's output.
_FOREIGN_MARKS = frozenset([".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"])

Version = tuple[int, int]  # a file's time of last change, in ns, and its size
Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each with the folder that it speaks for


class _Folder(NamedTuple):
    inherited: Rules
    ignore_text: bytes
    rules: Rules
    files: dict[str, Version]
    folders: set[str]
    ignored: set[str]


class Tree:
    """Paths are relative to the root. A folder's ends with `/`, and the root's is empty."""

    def __init__(self, root: Path, most: int = MAX_FILES) -> None:
        self.root = root
        self.is_cut = False  # there were more than `most` files and folders
        self.unreadable = 0  # folders
        self.cost_s = 0.0  # processor time of the last look at everything
        self._most = most
        self._count = 0
        self._folders: dict[str, _Folder] = {}
        self._changed: set[str] = set()
        self._lock = threading.Lock()

    def refresh(self, folders: Iterable[str] | None = None) -> None:
        """Looks again at these folders and at any new ones in them; by default, at all."""
        with self._lock:
            started, known_before = time.thread_time(), list(self._folders)
            if not known_before:
                self._scan_down("", _rules_of_repository(self.root))
                self._changed.clear()
            for folder in sorted(known_before if folders is None else folders):
                if known := self._folders.get(folder):
                    self._scan_down(folder, known.inherited)
            if folders is None:
                self.cost_s = time.thread_time() - started

    def files(self) -> dict[str, Version]:
        with self._lock:
            return {
                folder + name: version
                for folder, known in self._folders.items()
                for name, version in known.files.items()
            }

    def folders(self) -> set[str]:
        with self._lock:
            return set(self._folders)

    def take_changes(self) -> set[str]:
        """Takes the files that have come, gone or changed since this was last asked."""
        with self._lock:
            changed, self._changed = self._changed, set()
        return changed

    def _scan_down(self, top: str, inherited: Rules) -> None:
        waiting = [(top, inherited)]
        while waiting:
            folder, inherited = waiting.pop()
            before = self._folders.get(folder)
            if not (now := self._listed(folder, inherited, before)):
                self._drop(folder)
                continue
            self._folders[folder] = now
            files = before.files if before else {}
            self._count += len(now.files) - len(files) + (not before)
            self._changed.update(folder + name for name, _ in files.items() ^ now.files.items())
            for name in before.folders - now.folders if before else ():
                self._drop(f"{folder}{name}/")
            for name in now.folders:
                below = self._folders.get(f"{folder}{name}/")
                if not below or below.inherited is not now.rules:
                    waiting.append((f"{folder}{name}/", now.rules))

    def _listed(self, folder: str, inherited: Rules, before: _Folder | None) -> _Folder | None:
        if not before and self._count >= self._most:
            self.is_cut = True
            return None
        try:
            with os.scandir(self.root / folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            self.unreadable += 1
            return None
        if folder and not _FOREIGN_MARKS.isdisjoint(entries):
            return None
        text = _ignore_text(self.root / folder / ".gitignore") if ".gitignore" in entries else b""
        if not before or before.inherited is not inherited or before.ignore_text != text:
            rules = (*inherited, (folder, _spec(text))) if text else inherited
            before = _Folder(inherited, text, rules, {}, set(), set())
        now = before._replace(files={}, folders=set(), ignored=set())
        for name, entry in entries.items():
            with suppress(OSError):  # it has gone meanwhile
                is_folder = entry.is_dir(follow_symlinks=False)
                is_kept = name in (before.folders if is_folder else before.files)
                own = f"{name}/" if is_folder else name
                if own in before.ignored or (not is_kept and _is_ignored(now.rules, folder, own)):
                    now.ignored.add(own)
                elif is_folder:
                    now.folders.add(name)
                elif entry.is_file(follow_symlinks=False):
                    found = entry.stat(follow_symlinks=False)
                    now.files[name] = (found.st_ctime_ns, found.st_size)
        return now

    def _drop(self, top: str) -> None:
        waiting = [top]
        while waiting:
            if known := self._folders.pop(folder := waiting.pop(), None):
                self._count -= len(known.files) + 1
                self._changed.update(folder + name for name in known.files)
                waiting += [f"{folder}{name}/" for name in known.folders]


def _is_ignored(rules: Rules, folder: str, name: str) -> bool:
    # A name that is not printable is most often not UTF-8, and could be neither stored nor shown.
    if name.removesuffix("/") in SKIPPED or not name.isprintable():
        return True
    for base, spec in reversed(rules):
        if (verdict := spec.check_file(folder[len(base) :] + name).include) is not None:
            return verdict
    return False


def _rules_of_repository(root: Path) -> Rules:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    texts = (_ignore_text(path) for path in (config / "git/ignore", root / ".git/info/exclude"))
    return tuple(("", _spec(text)) for text in texts if text)


def _ignore_text(path: Path) -> bytes:
    try:
        return read_head(path, MAX_IGNORE_BYTES)
    except OSError:
        return b""


def _spec(text: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = []
    for line in text.decode("utf-8-sig", errors="replace").splitlines():
        with suppress(ValueError, re.error):  # git passes over a bad pattern, too
            GitIgnoreSpec.from_lines([line])
            lines.append(line)
    return GitIgnoreSpec.from_lines(lines)
