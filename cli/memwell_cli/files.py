"""Reading and replacing a file that belongs to the user, as it was saved."""

import codecs
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}


class Saved(NamedTuple):
    """A file's text with plain line ends, and what it takes to save a text the same way."""

    text: str
    mark: bytes
    line_end: str

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """Reads a file's bytes. Raises: UnicodeError."""
        mark = next(mark for mark in _MARKS if data.startswith(mark))
        text = data.removeprefix(mark).decode(_MARKS[mark], "surrogateescape")
        line_end = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        return cls(text.replace(line_end, "\n"), mark, line_end)

    def encode(self, text: str) -> bytes:
        encoding = _MARKS[self.mark]
        return self.mark + text.replace("\n", self.line_end).encode(encoding, "surrogateescape")


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def text(path: Path) -> str:
    """Returns a file's text, which is empty if there is no such file."""
    return Saved.decode(read(path) or b"").text


def is_writable(path: Path) -> bool:
    """Tells whether a file may be written.

    The mode counts even for root: a read-only file is one that something else manages.
    """
    return not path.exists() or (bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK))


def replace(path: Path, data: bytes) -> None:
    """Replaces a file atomically.

    A link stays a link, and the file keeps its mode and owner; a new one is private.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, aside = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            if target.exists():
                old = target.stat()
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(aside, target)
    finally:
        Path(aside).unlink(missing_ok=True)
