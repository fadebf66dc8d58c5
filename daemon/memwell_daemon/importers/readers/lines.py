"""Streams a text file as UTF-8, however it was encoded, compressed or broken into lines."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

from memwell.errors import MemwellError
from memwell_daemon.core.files import as_utf8, code_page
from memwell_daemon.importers.rows import Progress

keys: dict[Path, bytes] = {}


def new_key() -> bytes:
    return os.urandom(32)


def cipher(key: bytes, offset: int = 0) -> Callable[[bytes], bytes]:
    """Seals, or unseals, a file's pieces in order. A key must serve for one content only."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    block, within = divmod(offset, 16)
    update = Cipher(algorithms.AES(key), modes.CTR(block.to_bytes(16))).encryptor().update
    update(bytes(within))
    return update


MAX_RECORD_BYTES = 32 << 20
CHUNK_BYTES = 256 << 10
LINES_TO_SAMPLE = 100

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# A crash can leave NULs where data was never written; DOS tools end a file with Ctrl-Z.
_BLANK = b" \t\x00\x1a"


class DamagedFile(MemwellError):
    """Compressed data that cannot be unpacked any further."""


def numbered_lines(
    path: Path, progress: Progress | None = None
) -> Iterator[tuple[int, bytes | None]]:
    """Yields each non-blank line with its number, trimmed, or None for one over `MAX_RECORD_BYTES`.

    Bytes that are not valid in a UTF-8 file are passed on for the caller to judge.
    """
    for number, line in enumerate(split_lines(file_chunks(path, progress)), 1):
        if line is None:
            yield number, None
        elif text := trimmed(line):
            yield number, text


def trimmed(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).strip(_BLANK)


def text_lines(path: Path, progress: Progress | None = None) -> Iterator[tuple[int, str]]:
    """Yields every line with its number. One that is not UTF-8 is read in the file's code page."""
    legacy = None
    for number, line in enumerate(split_lines(file_chunks(path, progress)), 1):
        where = f"Line {number} of {path.name}"
        if line is None:
            raise MemwellError("too_large", f"{where} is over 32 MiB.", "Split it.", "path")
        try:
            text = line.decode()
        except UnicodeDecodeError:
            if not (legacy := legacy or code_page(_sample(path))):
                message, hint = f"{where} is in an unknown encoding.", "Save the file as UTF-8."
                raise MemwellError("invalid_argument", message, hint, "path") from None
            text = line.decode(legacy, errors="replace")
        yield number, text.lstrip("\ufeff").rstrip("\0\x1a")


def _sample(path: Path) -> bytes:
    """The first lines that are not UTF-8."""
    lines = filter(None, split_lines(file_chunks(path)))
    others = (line for line in lines if line.decode(errors="ignore").encode() != line)
    return b"\n".join(line[:CHUNK_BYTES] for line in islice(others, LINES_TO_SAMPLE))


def file_chunks(path: Path, progress: Progress | None = None) -> Iterator[bytes]:
    """Yields the file's text in UTF-8 pieces. `progress` gets the share read after each."""
    with path.open("rb") as file:
        size = max(1, os.fstat(file.fileno()).st_size)
        chunks = chunks_of(file)
        if key := keys.get(path):
            chunks = map(cipher(key), chunks)
        elif file.peek(len(_ZSTD_MAGIC)).startswith(_ZSTD_MAGIC):
            chunks = _decompress(file, path)
        for chunk in as_utf8(chunks):
            yield chunk
            if progress:
                progress(min(1.0, file.tell() / size))


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")


def _decompress(file: IO[bytes], path: Path) -> Iterator[bytes]:
    import zstandard

    try:
        yield from chunks_of(
            zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        )
    except zstandard.ZstdError as error:
        message = f"{path.name} is damaged and cannot be unpacked."
        raise DamagedFile("invalid_argument", message, "Copy it again.", "path") from error


def split_lines(chunks: Iterable[bytes]) -> Iterator[bytes | None]:
    """Yields every line as it stands, without its end, or None for one over `MAX_RECORD_BYTES`."""
    pieces: list[bytes] = []
    length = 0
    after_cr = False
    for chunk in chain(filter(None, chunks), [b"\n"]):
        # A CRLF may straddle two chunks.
        rest = chunk.removeprefix(b"\n") if after_cr else chunk
        after_cr = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            text = piece.rstrip(b"\r\n")
            length += len(text)
            if length <= MAX_RECORD_BYTES:
                pieces.append(text)
            if len(text) < len(piece):
                line = b"".join(pieces) if length <= MAX_RECORD_BYTES else None
                pieces, length = [], 0
                yield line
