"""When files, and the lines in them, last changed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.code import git
from memwell_daemon.text.times import now_ms


class History:
    """Goes by git, and by a file's own time where git has no record of it as it is now."""

    def __init__(self, root: Path, inside: str, paths: Iterable[str]) -> None:
        """`inside` is the file or folder that holds the paths. All are counted from `root`."""
        self._root = root
        self._is_repository = (root / ".git").exists()
        self._committed: dict[str, int] = {}
        if self._is_repository:
            with suppress(MemwellError):  # it has no commits yet, or git is missing
                self._read_log(inside, set(paths).difference(git.uncommitted(root)))

    def changed_at(self, path: str) -> int:
        """Gives the time of a file's last change, which is never in the future."""
        if path in self._committed:
            return _possible(self._committed[path])
        with suppress(OSError):
            return _possible(int((self._root / path).stat().st_mtime))
        return now_ms()

    def lines(self, path: str) -> dict[str, int]:
        """Gives the time at which each committed line, stripped, was first written."""
        written: dict[str, int] = {}
        options = ["--line-porcelain", "--no-textconv", "--ignore-revs-file=", "-w"]
        with suppress(MemwellError):  # git does not know the file
            blame = git.fields(self._root, "blame", *options, "HEAD", "--", path)
            at = 0
            for line in b"".join(blame if self._is_repository else ()).split(b"\n"):
                if line.startswith(b"author-time "):
                    at = _possible(int(line.split()[1]))
                elif line.startswith(b"\t"):
                    text = line.decode(errors="replace").strip("\t\ufeff").strip()
                    written[text] = min(at, written.get(text, at))
        return written

    def _read_log(self, inside: str, wanted: set[str]) -> None:
        """Reads back from the latest commit, until every file has been met."""
        options = ["-z", "--name-only", "--no-renames", "--no-show-signature"]
        within = [] if inside == "." else [f":(literal){inside}"]
        layout = "--format=%x00%at"  # an empty field comes before each commit
        at, opens_commit = 0, False
        for field in git.fields(self._root, "log", *options, layout, "HEAD", "--", *within):
            if field and opens_commit:
                at = int(field)
            elif (path := field.decode(errors="surrogateescape").lstrip("\n")) in wanted:
                self._committed.setdefault(path, at)
            if len(self._committed) == len(wanted):
                return
            opens_commit = not field


def _possible(seconds: int) -> int:
    return min(max(seconds * 1000, 1), now_ms())
