"""One generation's vectors, as one matrix. A search scans it exactly."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numkong
import numpy as np
from numpy.typing import NDArray

from memwell_daemon.index.columns import Mask
from memwell_daemon.index.warm import Warm, grown
from memwell_daemon.models.embedder import known_share
from memwell_daemon.store.database import Db

Vector = NDArray[np.int8]

GATHERED_UP_TO = 0.2  # of the rows; for more, scanning all is quicker than copying some
PASSAGES_A_MEMORY = 4  # a long memory has many, and must not crowd out the others

_FIELDS = {
    "key": "i8",
    "revision": "i4",
    "start": "i4",
    "stop": "i4",
    "length": "f4",
    "known": "f4",
}


class Passages(NamedTuple):
    """Passages, and how near each is to a vector."""

    keys: NDArray[np.int64]
    revisions: NDArray[np.int32]
    starts: NDArray[np.int32]
    stops: NDArray[np.int32]
    cosines: NDArray[np.float32]
    known: NDArray[np.float32]  # the share of each that the model could read


class VectorIndex(Warm):
    """Rows are in the order of their keys, so a revision's are together. An erased one is 0."""

    table = "passages"

    def __init__(self, db: Db, touched: deque[int], generation: int, dimensions: int) -> None:
        super().__init__(db, touched)
        self._generation = generation
        self._matrix = np.zeros((0, dimensions), np.int8)
        self._rows = {name: np.zeros(0, sort) for name, sort in _FIELDS.items()}
        self._spans = np.zeros((1, 2), np.int32)  # by revision: its first row, and how many
        self._size = 0

    def keys(self) -> list[int]:
        with self._current():
            keys: list[int] = self._rows["key"][self._rows["revision"] > 0].tolist()
            return keys

    def nearest(self, vector: Vector, mask: Mask, count: int) -> list[int]:
        """Finds the revisions in the mask whose passages are nearest."""
        with self._current():
            matrix, owners = self._matrix[: self._size], self._rows["revision"][: self._size]
            lengths = self._rows["length"][: self._size]
        in_scope = mask.take(owners, mode="clip")
        if not (size := int(np.count_nonzero(in_scope))):
            return []
        if size <= GATHERED_UP_TO * len(matrix):
            rows = np.flatnonzero(in_scope)
            owners, nearness = owners[rows], _dots(vector, matrix[rows]) / lengths[rows]
        else:
            nearness = _dots(vector, matrix) / lengths
            nearness[~in_scope] = -np.inf
        wanted = count
        while True:
            wanted = min(wanted * PASSAGES_A_MEMORY, size)
            best = np.argpartition(nearness, -wanted)[-wanted:]
            found = dict.fromkeys(owners[best[np.argsort(-nearness[best])]].tolist())
            if len(found) >= count or wanted == size:
                return [seq for seq in found if seq][:count]

    def passages(self, vector: Vector, seqs: Sequence[int]) -> Passages:
        """Measures all the passages of these revisions against a vector."""
        with self._current():
            firsts, counts = self._spans.take(seqs, axis=0, mode="clip").T
            ends = np.cumsum(counts)
            rows = np.repeat(firsts - ends + counts, counts) + np.arange(counts.sum())
            key, revision, start, stop, length, known = (a[rows] for a in self._rows.values())
            dots = _dots(vector, self._matrix[rows]) if len(rows) else length
        return Passages(key, revision, start, stop, dots / (length * _length(vector)), known)

    def first_vectors(self, seqs: Sequence[int]) -> NDArray[np.float32]:
        """Gives the first passage of each of these revisions that has any, as a unit vector."""
        with self._current():
            firsts, counts = self._spans.take(seqs, axis=0, mode="clip").T
            rows = firsts[counts > 0]
            return np.asarray(self._matrix[rows] / self._rows["length"][rows, None], np.float32)

    def _load(self) -> None:
        query = "SELECT count(*) FROM passages INDEXED BY passages_by_revision WHERE generation = ?"
        self._matrix = grown(self._matrix, self._db.execute(query, (self._generation,)).get)
        super()._load()

    def _take_in(self, where: str, parameter: str | int, touched: list[int]) -> None:
        """A passage never changes, and a new one has a higher key than any before."""
        query = f"""SELECT seq, revision, start, stop, vector FROM passages
            WHERE {where} AND +generation = {self._generation} ORDER BY seq"""
        found = self._db.execute(query, (parameter,)).fetchall()
        keys = self._rows["key"][: self._size]
        if gone := list(set(touched).difference(row[0] for row in found)):
            self._erase(np.flatnonzero(np.isin(keys, gone)))
        if new := [row for row in found if not self._size or row[0] > keys[-1]]:
            *columns, blobs = zip(*new, strict=True)
            self._append(columns, np.frombuffer(b"".join(blobs), np.int8).reshape(len(new), -1))

    def _erase(self, rows: NDArray[np.intp]) -> None:
        owners = self._rows["revision"][rows]
        # The revision may have been embedded again since, in later rows.
        self._spans[owners[np.isin(self._spans[owners, 0], rows)]] = 0
        self._matrix[rows] = 0
        for name, array in self._rows.items():
            array[rows] = array[rows] if name == "key" else name == "length"

    def _append(self, columns: list[tuple[int, ...]], vectors: NDArray[np.int8]) -> None:
        start, stop = self._size, self._size + len(vectors)
        self._matrix = grown(self._matrix, stop)
        self._matrix[start:stop] = vectors
        values = [*columns, _length(vectors), known_share(vectors)]
        for name, column in zip(_FIELDS, values, strict=True):
            self._rows[name] = grown(self._rows[name], stop)
            self._rows[name][start:stop] = column
        self._spans = grown(self._spans, max(columns[1]) + 2)
        for row, revision in enumerate(columns[1], start):
            is_first = not row or self._rows["revision"][row - 1] != revision
            self._spans[revision] = (row, 1) if is_first else self._spans[revision] + (0, 1)
        self._size = stop


def _dots(vector: Vector, matrix: NDArray[np.int8]) -> NDArray[np.float32]:
    return np.asarray(numkong.cdist(vector[None], matrix, "dot", out_dtype="float32")).reshape(-1)


def _length(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    squares = np.einsum("...i,...i->...", vectors, vectors, dtype=np.float32)
    return np.asarray(np.maximum(np.sqrt(squares), 1), np.float32)
