"""Reading a project's files, and what is worked out from their text."""

import heapq
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell_daemon.code import folders
from memwell_daemon.code.syntax import grammars
from memwell_daemon.code.syntax.fingerprints import Outline
from memwell_daemon.code.syntax.outliner import Outliner
from memwell_daemon.core.files import as_utf8
from memwell_daemon.core.records import digest

MAX_BYTES = 1 << 20  # of a larger file, only this much and its size are looked at
MAX_CACHED = 1024
SKETCH_LINES = 32
SETTLED_NS = 2 * 10**9  # a younger file can change again without its times doing so


class Source(NamedTuple):
    path: str
    digest: str
    text: bytes | None  # None if it is binary or huge
    size: int


class Summary(NamedTuple):
    outline: Outline
    sketch: list[int]  # a sample of its lines' hashes, by which it is known under another name


class Sources:
    """The files of one worktree, each parsed once for each of its versions."""

    def __init__(self, root: Path, outliner: Outliner) -> None:
        self._root = root
        self._outliner = outliner
        self._digests: dict[str, tuple[tuple[int, ...], str]] = {}
        self._summaries: dict[tuple[str | None, str], Summary] = {}

    def read(self, path: str) -> Source | None:
        return read(self._root, path)

    def digest(self, path: str) -> str | None:
        """Gives a file's digest, at the cost of one `stat` while the file stays as it is."""
        try:
            found = os.stat(f"{self._root}/{path}")
        except OSError:
            return None
        version = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        if (known := self._digests.get(path)) and known[0] == version:
            return known[1]
        source = self.read(path)
        if source and time.time_ns() - found.st_ctime_ns > SETTLED_NS:
            self._digests[path] = (version, source.digest)
        return source.digest if source else None

    def summary_at(self, path: str) -> Summary | None:
        if not (known := self.digest(path)):
            return None
        if summary := self.cached(path, known):
            return summary
        return self.summary(source) if (source := self.read(path)) else None

    def cached(self, path: str, digest: str) -> Summary | None:
        return self._summaries.get((grammars.language_of(path), digest))

    def summary(self, source: Source) -> Summary:
        if summary := self.cached(source.path, source.digest):
            return summary
        if source.text is None:
            summary = Summary(Outline(source.digest, {}), [])
        else:
            sketch = heapq.nsmallest(SKETCH_LINES, line_hashes(source.text))
            summary = Summary(self._outliner.outline(source.path, source.text), sketch)
        if len(self._summaries) >= MAX_CACHED:
            self._summaries = {}
        self._summaries[grammars.language_of(source.path), source.digest] = summary
        return summary


def read(root: Path, path: str) -> Source | None:
    """Reads a source file. Nothing outside `root` is read, whatever links it holds."""
    with suppress(OSError):
        if inside := folders.relative(root, path):
            size = os.stat(root / inside).st_size
            data = folders.read_head(root / inside, MAX_BYTES)
            text = as_text(data) if size <= MAX_BYTES else None
            return Source(inside, digest(data + b"%d" % size).hex(), text, size)
    return None


def as_text(data: bytes) -> bytes | None:
    """Converts to UTF-8 with plain line ends, however it was saved. None if it is binary."""
    if b"\0" in (data := b"".join(as_utf8(iter([data])))):
        return None
    try:
        data.decode()
    except UnicodeDecodeError:
        # Never a guess, which an edit elsewhere in the file could change, and each fingerprint too.
        data = data.decode("cp1252", errors="replace").encode()
    return data.removesuffix(b"\x1a").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def line_hashes(text: bytes) -> set[int]:
    """Hashes each line, without the characters that a formatter adds or takes away."""
    return set(map(zlib.crc32, text.translate(None, b" \t'\",;(){}[]").split()))
