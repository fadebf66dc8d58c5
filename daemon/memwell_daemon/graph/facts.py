"""Dated facts: a subject, a predicate and an object that hold for a time."""

from collections.abc import Sequence

import msgspec

from memwell_daemon import ledger
from memwell_daemon.graph import records, redirects
from memwell_daemon.ledger import events
from memwell_daemon.ledger.graph import key_for as key_for
from memwell_daemon.store.database import EACH, Db, Value, each, each_at

OLDEST_FIRST = "ORDER BY valid_from, recorded_at, id"


class Fact(msgspec.Struct):
    id: str
    project: int
    subject: str
    predicate: str
    object: str
    confidence: float | None
    source: str | None
    valid_from: int | None
    valid_to: int | None
    author: str
    recorded_at: int
    ended_at: int | None
    subject_key: str
    object_key: str


class Wanted(msgspec.Struct):
    """None asks for any."""

    projects: Sequence[int]
    valid_at: int | None = None
    keys: Sequence[str] | None = None  # of the subject or the object
    predicate: str | None = None
    object_key: str | None = None


def select(db: Db, where: str, *parameters: Value) -> list[Fact]:
    query = f"SELECT {', '.join(Fact.__struct_fields__)} FROM facts WHERE {where}"
    return [Fact(*row) for row in db.execute(query, parameters)]


def find(db: Db, wanted: Wanted, limit: int, offset: int = 0, where: str = "1") -> list[Fact]:
    """Oldest first."""
    chosen = f"project IN {each_at(1)}"
    if wanted.keys is not None:
        side = f"SELECT rowid FROM facts WHERE {chosen} AND {{}} IN {each_at(2)}"
        chosen = f"rowid IN ({side.format('subject_key')} UNION {side.format('object_key')})"
    return select(
        db,
        f"""{chosen} AND {where} AND coalesce(predicate = ?3, 1) AND coalesce(object_key = ?4, 1)
        AND (?5 IS NULL OR {records.holds_sql("?5")}) {OLDEST_FIRST} LIMIT ?6 OFFSET ?7""",
        *(each(wanted.projects), each(wanted.keys or ()), wanted.predicate, wanted.object_key),
        *(wanted.valid_at, limit, offset),
    )


def keys_of_full_names(db: Db, projects: Sequence[int], words: Sequence[str]) -> list[str]:
    """Of the subjects that begin with one of these words: "Maria" is "Maria Lopez" too."""
    query = f"""SELECT DISTINCT subject_key FROM json_each(?1) word CROSS JOIN facts
        WHERE project IN {each_at(2)}
        AND subject_key > word.value AND subject_key < word.value || char(1114111)
        AND lower(substr(subject, 1, length(word.value) + 1)) = word.value || ' ' LIMIT 20"""
    return [key for (key,) in db.execute(query, (each(map(key_for, words)), each(projects)))]


def exist(db: Db, projects: Sequence[int]) -> bool:
    query = f"SELECT 1 FROM facts WHERE project IN {EACH} LIMIT 1"
    return db.execute(query, (each(projects),)).get is not None


def values(db: Db, project: int, subject: str, predicate: str) -> list[Fact]:
    """All that this predicate has ever said of this subject."""
    where = f"project = ? AND subject_key = ? AND predicate = ? {OLDEST_FIRST}"
    return select(db, where, project, key_for(subject), predicate)


def from_memory(db: Db, memory: str, projects: Sequence[int]) -> list[Fact]:
    """Those whose source it is, or one of its duplicates."""
    where = f"source IN {EACH} AND +project IN {EACH}"
    sources = [memory, *redirects.duplicates(db, memory)]
    return select(db, f"{where} {OLDEST_FIRST}", each(sources), each(projects))


def all_ended(db: Db, memories: Sequence[str], moment: int) -> set[str]:
    """The memories that are the source of facts in their own project, of which none still holds."""
    query = f"""SELECT source FROM facts WHERE source IN {EACH}
        AND +project = (SELECT project FROM revisions WHERE memory = source)
        GROUP BY source HAVING min(coalesce(valid_to <= ?, 0))"""
    return {source for (source,) in db.execute(query, (each(memories), moment))}


def end(db: Db, id: str, valid_to: int, author: str) -> None:
    ledger.record(db, id, events.FactEnded(valid_to), author)


def by_ids(db: Db, ids: Sequence[str]) -> list[Fact]:
    """Loads these facts, oldest first."""
    return select(db, f"id IN {EACH} {OLDEST_FIRST}", each(ids))
