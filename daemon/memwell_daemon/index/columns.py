"""The columns of `revisions` that scopes and ranking go by, as arrays that a seq indexes."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from memwell_daemon.core.records import CAPSULE, CHUNK
from memwell_daemon.index.warm import Warm, grown
from memwell_daemon.store import filters
from memwell_daemon.store.database import Db, numbers
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.terms import fold

Mask = NDArray[np.bool_]  # by seq. Its last is False, and stands for any later seq

_GONE, _ACTIVE, _ARCHIVED, _FORMER = range(4)
_COLUMNS: dict[str, tuple[str, Any]] = {
    "project": ("project", np.int32),
    "state": (
        f"""CASE WHEN replaced_at IS NOT NULL OR state = 'superseded' THEN {_FORMER}
            WHEN state = 'active' THEN {_ACTIVE} ELSE {_ARCHIVED} END""",
        np.int8,
    ),
    "expires_at": ("coalesce(expires_at, 1 << 62)", np.int64),
    "observed_at": ("observed_at", np.int64),
    "is_private": ("private_to IS NOT NULL", np.bool_),
    "is_users": ("coalesce(speaker = 'user' COLLATE NOCASE, 0)", np.bool_),
    "length": ("length", np.int32),
}
# The parts of a filter that the arrays answer. With any other, SQL lists the scope.
_ANSWERED = (
    *("projects", "now", "state", "through_capsules", "kinds", "not_kinds", "tags", "among"),
    *("speaker", "member", "privacy", "since", "until", "audience"),
)
_PLAIN = Filter(projects=(), now=0)
_DEFAULTS = {name: getattr(_PLAIN, name) for name in _ANSWERED}
_NO_FORMER_WORDS = (CHUNK, CAPSULE, "credential")


class Columns(Warm):
    table = "revisions"

    def __init__(self, db: Db, touched: deque[int]) -> None:
        super().__init__(db, touched)
        self._arrays = {name: np.zeros(1, sort) for name, (_, sort) in _COLUMNS.items()}
        self._arrays["kind"] = np.zeros(1, np.int32)
        self._kinds: dict[str, int] = {}
        self._size = 1

    @property
    def lengths(self) -> NDArray[np.int32]:
        return self._arrays["length"]

    def scope(self, db: Db, wanted: Filter) -> Mask:
        """Marks the revisions that a filter lets through, as its SQL would."""
        is_usual = wanted.state in ("active", "former") and wanted.speaker in (None, "user")
        with self._current():
            column = {name: array[: self._size] for name, array in self._arrays.items()}
        if not is_usual or replace(wanted, **_DEFAULTS) != _PLAIN:
            return _marked(len(column["state"]), filters.every(db, wanted))
        mask = _is_among(column["project"], wanted.projects)
        if wanted.state == "former":
            kept = ~self._of_kinds(column["kind"], _NO_FORMER_WORDS)
            sure = column["state"] == _FORMER
        else:
            kept = column["expires_at"] > wanted.now
            sure = column["state"] == _ACTIVE
        mask &= kept
        if wanted.kinds:
            mask &= self._of_kinds(column["kind"], wanted.kinds)
        if wanted.not_kinds:
            mask &= ~self._of_kinds(column["kind"], wanted.not_kinds)
        if wanted.speaker:
            mask &= column["is_users"]
        if wanted.since is not None:
            mask &= column["observed_at"] >= wanted.since
        if wanted.until is not None:
            mask &= column["observed_at"] <= wanted.until
        if wanted.privacy == "only" or (wanted.privacy == "own" and not wanted.member):
            mask &= column["is_private"] == (wanted.privacy == "only")
        for seqs in _lists(db, wanted):
            mask &= _marked(len(mask), seqs)
        # The few that depend on other tables are put to SQL.
        doubtful = _doubtful(db, wanted, mask, column, self._kinds)
        mask &= sure
        if doubtful:
            mask[doubtful] = False
            mask[filters.passing(db, wanted, doubtful)] = True
        return mask

    def _take_in(self, where: str, parameter: str | int, touched: list[int]) -> None:
        expressions = [expression for expression, _ in _COLUMNS.values()]
        seqs, kinds, *values = self._columns(["seq", "kind", *expressions], where, parameter)
        self._size = max(self._size, max([0, *seqs, *touched]) + 2)
        self._arrays = {name: grown(array, self._size) for name, array in self._arrays.items()}
        if gone := list(set(touched).difference(seqs)):
            for array in self._arrays.values():
                array[gone] = _GONE
        codes = [self._kinds.setdefault(kind, len(self._kinds) + 1) for kind in kinds]
        rows = np.array(seqs, np.intp)
        for array, column in zip(self._arrays.values(), [*values, codes], strict=True):
            array[rows] = column

    def _of_kinds(self, codes: NDArray[np.int32], kinds: Iterable[str]) -> Mask:
        return _is_among(codes, [self._kinds[kind] for kind in kinds if kind in self._kinds])


def _is_among(values: NDArray[np.int32], wanted: Iterable[int]) -> Mask:
    if len(wanted := list(wanted)) > 8:
        return np.isin(values, wanted, kind="table")
    mask = np.zeros(len(values), np.bool_)
    for value in wanted:
        mask |= values == value
    return mask


def _marked(size: int, seqs: Iterable[int]) -> Mask:
    mask = np.zeros(size, np.bool_)
    np.put(mask, list(seqs), True, mode="clip")
    mask[0] = mask[-1] = False
    return mask


def _lists(db: Db, wanted: Filter) -> list[Iterable[int]]:
    """Gives the lists that each revision in scope must be in."""
    query = "SELECT json_group_array(revision) FROM tags WHERE tag = ?"
    tagged: list[Iterable[int]] = [numbers(db, query, fold(tag)) for tag in wanted.tags]
    return tagged if wanted.among is None else [*tagged, wanted.among]


def _doubtful(
    db: Db, wanted: Filter, mask: Mask, column: dict[str, NDArray[Any]], kinds: dict[str, int]
) -> list[int]:
    """Lists those in the mask that are merged, in a capsule, a member's or a followed file's."""
    queries = []
    if wanted.state == "former":
        queries.append("SELECT duplicate AS memory FROM merges WHERE ended_at IS NULL")
    if wanted.audience:
        queries.append("SELECT memory FROM note_files")
    named = "SELECT json_group_array(seq) FROM revisions WHERE memory IN ({})"
    seqs = [seq for query in queries for seq in numbers(db, named.format(query))]
    seqs = [seq for seq in seqs if seq < len(mask) and mask[seq]]
    if wanted.through_capsules and wanted.state == "active" and CAPSULE in kinds:
        seqs += np.flatnonzero(mask & (column["state"] == _ARCHIVED)).tolist()
    if wanted.privacy == "only" or (wanted.privacy == "own" and wanted.member):
        seqs += np.flatnonzero(mask & column["is_private"]).tolist()
    return seqs
