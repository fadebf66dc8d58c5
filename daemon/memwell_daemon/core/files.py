"""Reading a file as it was saved, and replacing one so that a crash never leaves half of it."""

import codecs
import errno
import fcntl
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

_PREFIX, _SUFFIX = ".memwell-", ".partial"
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)  # by a network disk
_PAST_ASCII = re.compile(rb".{0,8}[\x80-\xff](?:.{0,3}[\x80-\xff])*.{0,8}")


def sync(descriptor: int) -> None:
    """Puts a file or a folder on the disk. On macOS a plain fsync stops at the drive's cache."""
    os.fsync(descriptor)
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise


def write_atomically(path: Path, *chunks: bytes | bytearray) -> None:
    target = path.resolve()  # a symlink stays a symlink
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    aside = target.with_name(f"{target.name}.new")
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.writelines(chunks)
            file.flush()
            sync(file.fileno())
        aside.replace(target)
    finally:
        aside.unlink(missing_ok=True)


@contextmanager
def workroom(folder: Path) -> Iterator[Path]:
    """Makes a private folder inside `folder`, for unfinished files.

    After a kill, the next clears it.
    """
    sweep(folder)
    while True:
        room = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX, folder))
        with _locked(room, fcntl.LOCK_EX):
            if room.exists():  # another's sweep may have come before the lock
                try:
                    yield room
                finally:
                    shutil.rmtree(room, ignore_errors=True)
                return


def sweep(folder: Path) -> None:
    """Deletes the workrooms whose process has died. They hold copies that no erasure reaches."""
    for room in folder.glob(f"{_PREFIX}*{_SUFFIX}"):
        with _locked(room, fcntl.LOCK_EX | fcntl.LOCK_NB) as is_held:
            if is_held:
                shutil.rmtree(room, ignore_errors=True)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[bool]:
    """False if it is another's, or gone, or on a file system without locks."""
    with ExitStack() as stack:
        is_held = False
        with suppress(OSError):
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
            fcntl.flock(descriptor, how)
            is_held = True
        yield is_held


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Recodes UTF-16 and UTF-32, and drops the byte order mark."""
    head = next(chunks, b"")
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-8") or not any(head[:4]):  # a crash can leave NULs at the start
        yield head.removeprefix(codecs.BOM_UTF8)
        yield from chunks
    else:
        texts = codecs.iterdecode(chain([head], chunks), encoding, errors="replace")
        yield from (text.encode() for text in texts)


def code_page(sample: bytes) -> str | None:
    """Returns the code page of text that is not Unicode, or None if it is in one that is not read.

    Only Windows-1252 is read. Given a free choice, the library takes much Western text for another.
    """
    from charset_normalizer import from_bytes

    telling = b" ".join(_PAST_ASCII.findall(sample))  # columns of ASCII would drown the rest
    match = from_bytes(telling, cp_isolation=["cp1252"], threshold=0.35).best()
    return match.encoding if match else None
