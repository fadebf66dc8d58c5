"""Merges the edits that stores made to one subject without knowing of each other.

Each record names its parents, so it is known what its writer saw, and so which fields it changed.
A field keeps the value that was set last. Of concurrent values the later by date wins, and an
automatic act gives way to anything that a person or an agent did meanwhile. Sets of records are
bit masks over their places in the history.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from memwell_daemon.core.records import MEMWELL, PATROL
from memwell_daemon.store.changes import EVERY_STORE, Record
from memwell_daemon.store.database import Db

Key = str | tuple[str, str]  # a field, or one element of a list or a mapping
Values = dict[Key, Any]
Edit = Callable[[Record, Values], Values]  # what a record made of the values that its writer saw

_COLLECTIONS = ("tags", "sources", "files", "aliases")
_ABSENT = object()


class Step(NamedTuple):
    """How the subject stands after a record, and all those before it."""

    record: Record
    values: Values
    rivals: dict[Key, list[Record]]  # for a field in dispute: the winner's record, then the others


def flatten(fields: dict[str, Any]) -> Values:
    """Makes each tag and each key of the metadata a field, so that edits of two both stand."""
    values: Values = {}
    for name, value in fields.items():
        if name in _COLLECTIONS:
            values |= {(name, element): True for element in value}
        elif name == "metadata":
            values |= {(name, key): element for key, element in value.items()}
        else:
            values[name] = value
    return values


def unflatten(values: Values) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(key, str):
            fields[key] = value
        elif key[0] in _COLLECTIONS:
            fields.setdefault(key[0], []).append(key[1])
        else:
            fields.setdefault(key[0], {})[key[1]] = value
    return fields


def is_automatic(record: Record) -> bool:
    return record.author in (PATROL, MEMWELL)


class History:
    def __init__(
        self, records: Sequence[Record], edit: Edit, gives_way: Callable[[Record], bool]
    ) -> None:
        """Takes a subject's records, parents first. `gives_way` says which acts can be undone."""
        self.records = records
        self._gives_way = gives_way
        self._deliberate = sum(1 << at for at, r in enumerate(records) if not is_automatic(r))
        self._ancestors: list[int] = []
        self._made: list[Values] = []  # as each record's writer left them
        self._changed: list[Values] = []
        places: dict[str, int] = {}
        for at, record in enumerate(records):
            ancestors = 0
            for parent in (places[id] for id in record.parents.split() if id in places):
                ancestors |= self._ancestors[parent] | 1 << parent
            if not ancestors & 1 and record.store != EVERY_STORE:
                ancestors = (1 << at) - 1  # its line breaks off, so it may have seen anything
            seen = self._merged(ancestors)[0]
            made = edit(record, seen)
            changed = {k: made.get(k, _ABSENT) for k in seen | made if _differs(k, seen, made)}
            places[record.id] = at
            self._ancestors.append(ancestors)
            self._made.append(made)
            self._changed.append(changed)

    def steps(self) -> Iterator[Step]:
        """Yields how the subject stands after each record."""
        for at, record in enumerate(self.records):
            yield Step(record, *self._merged((2 << at) - 1))

    def heads(self) -> list[str]:
        """Lists the ids of the records that no other follows."""
        followed = 0
        for ancestors in self._ancestors:
            followed |= ancestors
        return [record.id for at, record in enumerate(self.records) if not followed >> at & 1]

    def _merged(self, among: int) -> tuple[Values, dict[Key, list[Record]]]:
        if not among:
            return {}, {}
        last = among.bit_length() - 1
        if among == self._ancestors[last] | 1 << last:
            return self._made[last], {}
        setters: dict[Key, list[int]] = {}
        for at in self._standing(among):
            for key in self._changed[at]:
                earlier = setters.get(key, [])
                setters[key] = [*(e for e in earlier if not self._ancestors[at] >> e & 1), at]
        values, rivals = {}, {}
        for key, places in setters.items():
            winner, *losers = sorted(places, key=self._precedence, reverse=True)
            if (value := self._changed[winner][key]) is not _ABSENT:
                values[key] = value
            if losers := [at for at in losers if self._changed[at][key] != value]:
                rivals[key] = [self.records[at] for at in (winner, *losers)]
        return values, rivals

    def _standing(self, among: int) -> list[int]:
        """Leaves out each automatic act that did not know of, and was not known to, an edit."""
        places = [at for at in range(among.bit_length()) if among >> at & 1]
        edits = [at for at in places if self._deliberate >> at & 1]

        def is_undone(act: int) -> bool:
            record = self.records[act]
            return (
                is_automatic(record)
                and self._gives_way(record)
                and any(not self._ancestors[max(act, e)] >> min(act, e) & 1 for e in edits)
            )

        return [at for at in places if not is_undone(at)]

    def _precedence(self, at: int) -> tuple[int, int]:
        return self.records[at].recorded_at, at


def save_heads(db: Db, history: History) -> None:
    """Notes the parents of the subject's next record, unless that is just the last to arrive."""
    subject, heads = history.records[0].subject, " ".join(history.heads())
    db.execute("DELETE FROM heads WHERE subject = ?", (subject,))
    db.execute(
        """INSERT INTO heads SELECT ?1, ?2
        WHERE ?2 != (SELECT id FROM changes WHERE subject = ?1 ORDER BY seq DESC LIMIT 1)""",
        (subject, heads),
    )


def _differs(key: Key, before: Values, after: Values) -> bool:
    return bool(before.get(key, _ABSENT) != after.get(key, _ABSENT))
