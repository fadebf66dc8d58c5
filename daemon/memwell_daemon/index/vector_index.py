"""The warm HNSW index of one generation. Its file is only a cache of the `passages` table."""

import logging
import struct
import threading
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime  # noqa: F401 - importing it after usearch crashes the process
from numpy.typing import NDArray
from usearch.index import Index

from memwell_daemon.core.files import write_atomically

Vector = NDArray[np.int8]

EXPANSION_ADD, EXPANSION_SEARCH = 128, 256
# A scan of so many takes a few milliseconds, and the graph can lose a lone vector among alike ones.
EXACT_UP_TO = 60_000

_CHECKSUM = struct.Struct("<I")
_ADDS_PER_LOCK = 8  # so that a search never waits long

log = logging.getLogger(__name__)


def is_whole(path: Path) -> bool:
    try:
        data = path.read_bytes()
    except OSError:
        return False
    saved = memoryview(data)[: -_CHECKSUM.size]
    return bool(saved) and data[-_CHECKSUM.size :] == _CHECKSUM.pack(zlib.crc32(saved))


class VectorIndex:
    def __init__(self, path: Path, dimensions: int) -> None:
        self.path = path
        self.is_complete = False  # until then, searches scan the table instead
        self.unsaved = 0
        self._index = Index(
            ndim=dimensions,
            metric="cos",
            dtype="i8",
            connectivity=16,
            expansion_add=EXPANSION_ADD,
            expansion_search=EXPANSION_SEARCH,
        )
        self._lock = threading.Lock()
        self._saving = threading.Lock()
        self._holds_removed = False

    def __len__(self) -> int:
        return len(self._index)

    def load(self) -> None:
        """Reads the index's file. A missing or damaged one leaves the index empty."""
        if not is_whole(self.path):
            if self.path.exists():
                log.warning("the vector index file is damaged, and is being rebuilt")
            return
        with self._lock:
            self._index.load(self.path)  # which resets the expansions
            self._index.expansion_add = EXPANSION_ADD  # type: ignore[misc]
            self._index.expansion_search = EXPANSION_SEARCH  # type: ignore[misc]

    def save(self) -> None:
        with self._saving:
            with self._lock:
                if self._holds_removed:
                    self._overwrite_removed()
                data = self._index.save()
                self.unsaved = 0
            assert data is not None
            try:
                write_atomically(self.path, data, _CHECKSUM.pack(zlib.crc32(data)))
            except OSError as error:
                log.warning("the vector index file cannot be saved: %s", error.strerror)

    def keys(self) -> NDArray[np.int64]:
        with self._lock:
            return np.asarray(self._index.keys).astype(np.int64)

    def add(self, keys: Sequence[int], vectors: Sequence[bytes]) -> None:
        for start in range(0, len(keys), _ADDS_PER_LOCK):
            some = slice(start, start + _ADDS_PER_LOCK)
            some_keys = np.array(keys[some], np.uint64)
            matrix = np.frombuffer(b"".join(vectors[some]), np.int8).reshape(len(some_keys), -1)
            with self._lock:
                is_new = ~np.asarray(self._index.contains(some_keys))
                if is_new.any():
                    self._index.add(some_keys[is_new], matrix[is_new], threads=1)
                    self.unsaved += int(is_new.sum())

    def remove(self, keys: Sequence[int]) -> None:
        """Removes these keys, and deletes the file, which holds their vectors."""
        if not keys:
            return
        with self._saving, self._lock:
            self._index.remove(np.array(keys, np.uint64), threads=1)
            self._holds_removed = True
            self.unsaved += len(self._index)
            self.path.unlink(missing_ok=True)

    def nearest(self, vector: Vector, count: int) -> list[int]:
        with self._lock:
            if not len(self._index):
                return []
            exact = len(self._index) <= EXACT_UP_TO
            keys: list[int] = self._index.search(
                vector, count, threads=1, exact=exact
            ).keys.tolist()
        return keys

    def _overwrite_removed(self) -> None:
        """usearch keeps a removed vector, and would save it, until its slot is used again."""
        if free := self._index.stats.nodes - len(self._index):
            keys = np.arange(free, dtype=np.uint64) + (1 << 62)
            noise = np.random.default_rng(0).integers(-127, 128, (free, self._index.ndim), np.int8)
            self._index.add(keys, noise, threads=1)
            self._index.remove(keys, threads=1)
        self._holds_removed = False
