"""A repository's checkouts and its branches."""

import subprocess
from contextlib import suppress
from pathlib import Path

from memwell_daemon.code import git
from memwell_daemon.core.caller import Place
from memwell_daemon.projects.locations import place_at

MOST_WORKTREES = 20
MOST_BRANCHES = 30


def of(root: Path) -> list[Place]:
    """Describes a folder, and then the other worktrees of its repository."""
    if not (own := place_at(root)):
        return []
    listed = _lines(root, "worktree", "list", "--porcelain")
    paths = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    others = filter(None, map(place_at, paths[:MOST_WORKTREES]))
    return list(dict.fromkeys([own, *(other for other in others if other.git_dir == own.git_dir)]))


def branches(root: Path) -> list[str]:
    """Lists the local branches, the one with the latest commit first."""
    options = ["--sort=-committerdate", f"--count={MOST_BRANCHES}", "--format=%(refname:strip=2)"]
    return _lines(root, "for-each-ref", *options, "refs/heads")


def _lines(root: Path, *arguments: str) -> list[str]:
    with suppress(OSError, subprocess.TimeoutExpired):
        if (root / ".git").exists():
            return git.lines(root, *arguments)
    return []
