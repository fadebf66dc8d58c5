"""Evidence of where a client works. The daemon matches it to a project.

Each call of a tool asks for it anew, so paths are plain strings: `pathlib` took most of the time.
"""

import os
import re
from functools import cache, lru_cache
from os.path import realpath

Place = dict[str, str | None]

GIT_TIMEOUT_S = 1.0
_REMOTE = re.compile(r"(?:[a-z+]+://(?:.*@)?([^/:]+)(?::\d+)?/|(?:.*@)?([^/:]+):)/*(.+)", re.I)


def describe(folder: str | os.PathLike[str]) -> Place | None:
    """Describes a folder's place. Returns None if it is missing, `/` or the user's home."""
    root = start = realpath(folder)
    not_projects = ("/", realpath(os.path.expanduser("~")))
    if start in not_projects or not os.path.isdir(start):
        return None
    while root not in not_projects:
        if git_dir := _git_dir(root):
            common = realpath(os.path.join(git_dir, _read(f"{git_dir}/commondir")))
            head = _read(f"{git_dir}/HEAD")
            return {
                "root": _text(root),
                "git_dir": _text(common),
                "remote": _remote(common, _changed_at(f"{common}/config")),
                "root_commit": _root_commit(git_dir),
                "branch": head.removeprefix("ref: refs/heads/") if head.startswith("ref") else None,
                **({"folder": _text(start.removeprefix(f"{root}/"))} if start != root else {}),
            }
        root = os.path.dirname(root)
    return {"root": _text(start)}


def normalise_remote(url: str) -> str:
    """Gives one spelling for a repository's SSH and HTTPS addresses, without any credentials."""
    if url.startswith(("/", "file://")):
        origin = realpath(url.removeprefix("file://"))
        return _text(_git_dir(origin) or origin)
    if match := _REMOTE.fullmatch(url):
        path = match[3].rstrip("/").removesuffix(".git")
        return f"{match[1] or match[2]}/{path}".lower()
    return url


def _git_dir(root: str) -> str | None:
    marker = os.path.join(root, ".git")
    if os.path.isfile(f"{marker}/HEAD"):
        return marker
    label, _, pointed = _read(marker).partition(": ")
    return os.path.join(root, pointed) if label == "gitdir" else None


@lru_cache(maxsize=64)
def _remote(common: str, config_changed_at: int) -> str | None:
    listed = _git(common, "config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = {name: url for name, _, url in (line.partition(" ") for line in listed.splitlines())}
    url = urls.get("remote.origin.url") or next(iter(urls.values()), None)
    if url and url.startswith("."):
        url = os.path.join(os.path.dirname(common), url)
    return normalise_remote(url) if url else None


def _root_commit(git_dir: str) -> str | None:
    # The reflog appears with the first commit, which is the one time that the answer changes.
    return _first_commit(git_dir, os.path.exists(f"{git_dir}/logs/HEAD"))


@cache
def _first_commit(git_dir: str, has_reflog: bool) -> str | None:
    return _git(git_dir, "rev-list", "--first-parent", "--max-parents=0", "HEAD")


def _git(git_dir: str, *arguments: str) -> str | None:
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


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def _text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
