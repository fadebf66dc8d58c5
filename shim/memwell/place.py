"""Evidence of where a client works. The daemon matches it to a project."""

import os
import re
from functools import cache, lru_cache
from pathlib import Path

Place = dict[str, str | None]

GIT_TIMEOUT_S = 1.0
_REMOTE = re.compile(r"(?:[a-z+]+://(?:.*@)?([^/:]+)(?::\d+)?/|(?:.*@)?([^/:]+):)/*(.+)", re.I)


def describe(folder: str | os.PathLike[str]) -> Place | None:
    """None where the folder says nothing of a project: it is missing, `/` or the user's home."""
    start = Path(os.path.realpath(folder))
    not_projects = {Path("/"), Path(os.path.realpath(os.path.expanduser("~")))}
    if start in not_projects or not os.path.isdir(start):
        return None
    for root in (start, *start.parents):
        if root in not_projects:
            break
        if git_dir := _git_dir(root):
            common = Path(os.path.realpath(git_dir / _read(git_dir / "commondir")))
            head = _read(git_dir / "HEAD")
            return {
                "root": _text(root),
                "git_dir": _text(common),
                "remote": _remote(common, _changed_at(common / "config")),
                "root_commit": _root_commit(git_dir),
                "branch": head.removeprefix("ref: refs/heads/") if head.startswith("ref") else None,
                **({"folder": _text(start.relative_to(root))} if start != root else {}),
            }
    return {"root": _text(start)}


def normalise_remote(url: str) -> str:
    """One spelling for a repository's SSH and HTTPS addresses, without any credentials."""
    if url.startswith(("/", "file://")):
        origin = Path(os.path.realpath(url.removeprefix("file://")))
        return _text(_git_dir(origin) or origin)
    if match := _REMOTE.fullmatch(url):
        path = match[3].rstrip("/").removesuffix(".git")
        return f"{match[1] or match[2]}/{path}".lower()
    return url


def _git_dir(root: Path) -> Path | None:
    marker = root / ".git"
    if os.path.isfile(marker / "HEAD"):
        return marker
    pointer = _read(marker)
    return root / pointer.removeprefix("gitdir: ") if pointer.startswith("gitdir: ") else None


@lru_cache(maxsize=64)
def _remote(common: Path, config_changed_at: int) -> str | None:
    listed = _git(common, "config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = {name: url for name, _, url in (line.partition(" ") for line in listed.splitlines())}
    url = urls.get("remote.origin.url") or next(iter(urls.values()), None)
    if url and url.startswith("."):
        url = str(common.parent / url)
    return normalise_remote(url) if url else None


def _root_commit(git_dir: Path) -> str | None:
    # The reflog appears with the first commit, which is the one time that the answer changes.
    return _first_commit(git_dir, os.path.exists(git_dir / "logs" / "HEAD"))


@cache
def _first_commit(git_dir: Path, has_reflog: bool) -> str | None:
    return _git(git_dir, "rev-list", "--first-parent", "--max-parents=0", "HEAD")


def _git(git_dir: Path, *arguments: str) -> str | None:
    import subprocess

    try:
        done = subprocess.run(
            ["git", "--git-dir", git_dir, *arguments],
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_TIMEOUT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() or None if done.returncode == 0 else None


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="replace").strip()
    except OSError:
        return ""


def _changed_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def _text(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
