"""A repository's commit messages, each with its date, author and files."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from memwell_daemon.code import git
from memwell_daemon.core.records import CHUNK
from memwell_daemon.importers.formats.files import origin_of
from memwell_daemon.importers.rows import Read, Row, Skipped, Source

NAME = "git"
MAX_COMMITS = 10_000  # the latest
MAX_FILES = 20
MAX_MESSAGE = 8000

_TRAILER = re.compile(r"^(?:[\w-]+-by|Change-Id|Cc|git-svn-id):.*\n?", re.I | re.M)
_SAYS_NOTHING = re.compile(r"(?:fixup|squash|amend)!.*|[!-~]*|wip\b.{0,10}", re.I | re.S)


def recognises(path: Path) -> bool:
    return False  # a repository is a folder of files too, so this has to be asked for


def rows(source: Source) -> Iterator[Read]:
    origin = origin_of(source)
    inside = str(origin.path.relative_to(origin.root))
    commits = ["--no-merges", "HEAD", "--", *([] if inside == "." else [f":(literal){inside}"])]
    total = int(b"".join(git.fields(origin.root, "rev-list", "--count", *commits)))
    options = ["-z", "--name-only", "--no-renames", "--no-show-signature", "--encoding=UTF-8"]
    layout = "--format=%x00%H%x00%aI%x00%an%x00%B"  # an empty field comes before each commit
    output = git.fields(origin.root, "log", f"-{MAX_COMMITS}", *options, layout, *commits)
    fields = (field.decode(errors="replace") for field in output)
    next(fields)
    for number in range(1, min(total, MAX_COMMITS) + 1):
        source.progress(number / min(total, MAX_COMMITS))
        commit, date, author, message = islice(fields, 4)
        files = [origin.prefix + file.lstrip("\n") for file in takewhile(bool, fields)]
        message = _TRAILER.sub("", message[:MAX_MESSAGE]).strip()
        if author.endswith("[bot]") or _SAYS_NOTHING.fullmatch(message):
            yield Skipped(number, "by a bot, or with next to no message")
            continue
        arguments = {
            "content": message,
            "kind": CHUNK,
            "project": origin.project,
            "tags": ["commit"],
            "files": files if len(files) <= MAX_FILES else [],  # it is about none in particular
            "sources": [f"commit {commit[:12]}"],
            "author": author[:256] or None,
            "observed_at": date,
            "importance": 1,
        }
        yield Row(number, f"commit {date} {message}", arguments)  # the same after a rebase
    yield from [Skipped(0, f"older than the latest {MAX_COMMITS}")] * (total - MAX_COMMITS)
