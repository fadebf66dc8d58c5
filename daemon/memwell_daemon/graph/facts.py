"""Dated facts: a subject, a predicate and an object that hold for a time."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon import ledger
from memwell_daemon.ledger import events
from memwell_daemon.ledger.events import FactAdded
from memwell_daemon.ledger.graph import key_for
from memwell_daemon.store import changes, filters, redirects
from memwell_daemon.store.database import EACH, Db, Value, each, each_at
from memwell_daemon.text.times import now_ms

OLDEST_FIRST = "ORDER BY valid_from, recorded_at, id"
_ALWAYS = 2**62
# A column of the fact's source, if that is a superseded memory of the fact's own project.
_OF_REPLACED_SOURCE = """(SELECT {} FROM revisions r INDEXED BY revisions_by_memory
    WHERE r.memory = facts.source AND r.number = 1
    AND r.state = 'superseded' AND r.project = facts.project)"""
REPLACED_AT_SQL = _OF_REPLACED_SOURCE.format("superseded_at")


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
    replaced_by: str | None  # the memory that superseded its source
    person: str | None  # the teammate who stated it


class Wanted(msgspec.Struct):
    """None asks for any."""

    projects: Sequence[int]
    valid_at: int | None = None
    keys: Sequence[str] | None = None  # of the subject or the object
    predicate: str | None = None
    object_key: str | None = None


class Outcome(NamedTuple):
    id: str
    is_new: bool
    ended: list[str]
    rivals: list[str]  # other values that hold at the same time


def select(db: Db, where: str, *parameters: Value) -> list[Fact]:
    columns = [*Fact.__struct_fields__[:-2], _OF_REPLACED_SOURCE.format("superseded_by")]
    columns.append(changes.teammate_sql("facts.id"))
    query = f"SELECT {', '.join(columns)} FROM facts WHERE {where}"
    return [Fact(*row) for row in db.execute(query, parameters)]


def source_stands_sql(moment: str) -> str:
    """Gives the condition that a fact's source had not been superseded by then."""
    return f"coalesce({REPLACED_AT_SQL} > {moment}, 1)"


def find(db: Db, wanted: Wanted, limit: int, offset: int = 0, where: str = "1") -> list[Fact]:
    """Lists facts, oldest first. One holds no longer than the memory that is its source."""
    chosen = f"project IN {each_at(1)}"
    if wanted.keys is not None:
        side = f"SELECT rowid FROM facts WHERE {chosen} AND {{}} IN {each_at(2)}"
        chosen = f"rowid IN ({side.format('subject_key')} UNION {side.format('object_key')})"
    return select(
        db,
        f"""{chosen} AND {where} AND coalesce(predicate = ?3, 1) AND coalesce(object_key = ?4, 1)
        AND (?5 IS NULL OR {filters.holds_sql("?5")} AND {source_stands_sql("?5")})
        {OLDEST_FIRST} LIMIT ?6 OFFSET ?7""",
        *(each(wanted.projects), each(wanted.keys or ()), wanted.predicate, wanted.object_key),
        *(wanted.valid_at, limit, offset),
    )


def keys_of_full_names(db: Db, projects: Sequence[int], words: Sequence[str]) -> list[str]:
    """Finds the keys of subjects that begin with such a word: "Maria" is "Maria Lopez" too."""
    query = f"""SELECT DISTINCT subject_key FROM json_each(?1) word CROSS JOIN facts
        WHERE project IN {each_at(2)}
        AND subject_key > word.value AND subject_key < word.value || char(1114111)
        AND lower(substr(subject, 1, length(word.value) + 1)) = word.value || ' ' LIMIT 20"""
    return [key for (key,) in db.execute(query, (each(map(key_for, words)), each(projects)))]


def exist(db: Db, projects: Sequence[int]) -> bool:
    query = f"SELECT 1 FROM facts WHERE project IN {EACH} LIMIT 1"
    return db.execute(query, (each(projects),)).get is not None


def values(db: Db, project: int, subject: str, predicate: str) -> list[Fact]:
    """Lists all that this predicate has ever said of this subject."""
    where = f"project = ? AND subject_key = ? AND predicate = ? {OLDEST_FIRST}"
    return select(db, where, project, key_for(subject), predicate)


def from_memory(db: Db, memory: str, projects: Sequence[int]) -> list[Fact]:
    """Lists the facts whose source is this memory, or one of its duplicates."""
    where = f"source IN {EACH} AND +project IN {EACH}"
    sources = [memory, *redirects.duplicates(db, memory)]
    return select(db, f"{where} {OLDEST_FIRST}", each(sources), each(projects))


def all_ended(db: Db, memories: Sequence[str], moment: int) -> set[str]:
    """Finds the memories that are the source of facts in their project, of which none holds now."""
    query = f"""SELECT source FROM facts WHERE source IN {EACH}
        AND +project = (SELECT project FROM revisions WHERE memory = source)
        GROUP BY source HAVING min(coalesce(valid_to <= ?, 0))"""
    return {source for (source,) in db.execute(query, (each(memories), moment))}


def end(db: Db, id: str, valid_to: int, author: str) -> None:
    ledger.record(db, id, events.FactEnded(valid_to), author)


def by_ids(db: Db, ids: Sequence[str]) -> list[Fact]:
    """Loads these facts, oldest first."""
    return select(db, f"id IN {EACH} {OLDEST_FIRST}", each(ids))


def add(db: Db, project: int, new: FactAdded, author: str) -> Outcome:
    """Adds a fact. One that replaces leaves one value at a time, in any order of telling."""
    known, key = values(db, project, new.subject, new.predicate), key_for(new.object)
    start = new.valid_from
    if start is None:
        start = min(now_ms(), (new.valid_to or _ALWAYS) - 1)
    if new.replaces and new.valid_from is None and new.valid_to is None:
        for fact in [fact for fact in known if _is_from_a_later_clock(fact, start)]:
            end(db, fact.id, fact.valid_from or start, author)
            known.remove(fact)
    others = [fact for fact in known if fact.object_key != key]
    earlier = [fact for fact in others if _holds(fact, start)]
    if new.replaces:
        later = [f.valid_from for f in others if f.valid_from is not None and f.valid_from > start]
        stop = min([*later, _ALWAYS if new.valid_to is None else new.valid_to])
        new.valid_to = None if stop == _ALWAYS else stop
        for fact in earlier:
            end(db, fact.id, start, author)
    standing = [fact for fact in known if not fact.replaced_by or fact.source == new.source]
    same = next((f for f in standing if f.object_key == key and _covers(f, new, start)), None)
    has_forerunner = any(fact.valid_to is not None and fact.valid_to <= start for fact in known)
    if (
        new.valid_from is None
        and new.valid_to is None
        and (has_forerunner or (new.replaces and earlier))
    ):
        new.valid_from = start  # else it would seem to have held beside what came before it
    id = same.id if same else ledger.record(db, None, new, author).subject
    ids = [fact.id for fact in earlier if new.replaces or fact in standing]
    return Outcome(id, not same, ids if new.replaces else [], [] if new.replaces else ids)


def _is_from_a_later_clock(fact: Fact, now: int) -> bool:
    """It had begun when it was told, and yet it begins after now: the clock has gone back."""
    return fact.valid_from is not None and now < fact.valid_from <= fact.recorded_at


def _holds(fact: Fact, moment: int) -> bool:
    has_begun = fact.valid_from is None or fact.valid_from <= moment
    return has_begun and (fact.valid_to is None or fact.valid_to > moment)


def _covers(fact: Fact, new: FactAdded, start: int) -> bool:
    """Whether the new one would add nothing to it."""
    told = (new.valid_from, new.valid_to, new.confidence, new.source)
    kept = (fact.valid_from, fact.valid_to, fact.confidence, fact.source)
    return _holds(fact, start) and all(t in (None, k) for t, k in zip(told, kept, strict=True))
