"""Whether the branches that notes were written on have been merged, as far as git can tell."""

import os
import re
import subprocess
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from memwell import place
from memwell_daemon.code import git

# A deleted branch is one of which there is no trace: neither its commits nor its merge.
Fate = Literal["merged", "unmerged", "deleted"]

TRUNKS = ("main", "master", "trunk", "develop")
PATIENCE_S = 1.0
KEEP_S = 300  # for the changes that `_version` does not see
MOST_MOVES = 5000  # of the reflog
MOST_PATHS, MOST_COMMITS = 50, 500  # compared, to find a squashed or rebased branch
LANDED = 0.8  # of a branch's changed lines


class Branches:
    """Asks git once for each branch, and again when the repository's references have changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._worker = ThreadPoolExecutor(1, "branches")
        self._lock = threading.Lock()
        self._asked: dict[str, tuple[object, Future[None]]] = {}
        self._fates: dict[str, Fate] = {}

    def fates(self, branches: Collection[str]) -> dict[str, Fate]:
        """Gives the fate of each branch but the current one. If git is slow, the last one known."""
        here = place.describe(self._root) or {}
        if not (git_dir := here.get("git_dir")):
            return {}
        others, new = [name for name in branches if name != here["branch"]], []
        with self._lock:
            for name in others:
                version = here["branch"], _version(Path(git_dir), name)
                known, asked = self._asked.get(name, (None, None))
                if known != version and (not asked or asked.done()):
                    new.append(self._worker.submit(self._find, name))
                    self._asked[name] = version, new[-1]
        wait(new, PATIENCE_S)
        return {name: self._fates[name] for name in others if name in self._fates}

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _find(self, branch: str) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self._fates[branch] = fate(self._root, branch)


def fate(root: Path, branch: str) -> Fate:
    """Tells whether a branch's work has reached the checkout or a trunk."""
    listed = git.lines(root, "for-each-ref", "--format=%(objectname) %(refname) %(symref)")
    tips: dict[str, str] = {}
    trunks = set(TRUNKS)
    bases = git.lines(root, "rev-parse", "--quiet", "--verify", "HEAD")
    refs = [(line.split(" ")[0], *map(_short, line.split(" ")[1:])) for line in listed]
    trunks.update(target for _, name, target in refs if name == "HEAD")  # a remote's default
    for commit, name, _ in refs:
        tips.setdefault(name, commit)  # a local branch comes before a remote one
        bases += [commit] if name in trunks and commit not in bases else []
    if branch in trunks or not bases:
        return "merged"
    tip, was_merged = tips.get(branch), False
    if not tip:
        branch, tip, was_merged = _in_reflog(root, branch)
        tip = tips.get(branch, tip)
    if tip and any(_has_landed(root, tip, base) for base in bases):
        return "merged"
    if branch not in tips and (was_merged or _is_named_in_a_merge(root, branch, bases)):
        return "merged"
    return "unmerged" if tip else "deleted"


def _short(ref: str) -> str:
    """Gives a branch's name without its remote. Any other reference has none."""
    return match[1] if (match := re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", ref)) else ""


def _in_reflog(root: Path, branch: str) -> tuple[str, str | None, bool]:
    """Finds a vanished branch's latest name, its last commit, and whether it was merged here."""
    tip, was_merged = None, False
    for head in ("main-worktree/HEAD", "HEAD"):
        moves = git.lines(root, "log", "-g", f"-{MOST_MOVES}", "--format=%H %gs", head, "--")
        before = started_at = None
        for commit, _, what in (move.partition(" ") for move in reversed(moves)):
            if what.startswith(renamed := f"Branch: renamed refs/heads/{branch} to refs/heads/"):
                branch = what.removeprefix(renamed)
            elif what.startswith(f"checkout: moving from {branch} to ") and before != started_at:
                tip, was_merged = before, False
            elif what.startswith("checkout: ") and what.endswith(f" to {branch}"):
                started_at = commit
            elif re.match(rf"merge (?:\S+/)?{re.escape(branch)}: ", what):
                was_merged = True
            before = commit
    return branch, tip, was_merged


def _is_named_in_a_merge(root: Path, branch: str, bases: list[str]) -> bool:
    subjects = git.lines(root, "log", "--merges", "--format=%s", "-F", f"--grep={branch}", *bases)
    source = re.compile(rf"Merge.* (?:'(?:\S+/)?|from \S+?/|in ){re.escape(branch)}(?:'| |$)")
    return any(source.match(subject.partition(" into ")[0]) for subject in subjects)


@lru_cache(maxsize=1024)
def _has_landed(root: Path, tip: str, base: str) -> bool:
    """Tells whether `base` holds a commit, or its changes, as after a squash or a rebase."""
    if not (forks := git.lines(root, "merge-base", tip, base)) or forks[0] in (tip, base):
        return forks[:1] == [tip]
    paths = git.entries(root, "diff-tree", "-r", "-z", "--name-only", forks[0], tip)[:MOST_PATHS]
    only = ["--", *(f":(literal){path}" for path in paths)]
    patch = ["-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames"]
    if not paths or not (ours := _changes(root, "diff-tree", *patch, forks[0], tip, *only)):
        return False
    since = [f"-{MOST_COMMITS}", "--format=", "--submodule=short", f"{forks[0]}..{base}"]
    return len(ours & _changes(root, "log", *patch, *since, *only)) >= LANDED * len(ours)


def _changes(root: Path, *arguments: str) -> set[str]:
    lines = git.lines(root, *arguments)
    return {line for line in lines if line[0] in "+-" and line[:4] not in ("+++ ", "--- ")}


def _version(git_dir: Path, branch: str) -> tuple[float, ...]:
    """Gives something that changes with a commit, a merge, a fetch or a branch's deletion."""
    times = [time.monotonic() // KEEP_S]
    for name in ("refs/heads", f"refs/heads/{branch}", "packed-refs", "FETCH_HEAD", "logs/HEAD"):
        with suppress(OSError, ValueError):
            times.append(os.stat(git_dir / name).st_mtime_ns)
    return tuple(times)
