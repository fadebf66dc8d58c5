"""How many memories there are of each sort, without reading every row."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memwell_daemon.core.records import State
from memwell_daemon.store.database import Db, each, each_at
from memwell_daemon.store.filters import Filter

_IN_SCOPE = f"project IN {each_at(1)}"
_EVERY_REVISION = f"SELECT project, kind, count(*) FROM revisions WHERE {_IN_SCOPE} GROUP BY 1, 2"
# Each of the three has a partial index. The state of a replaced revision is NULL.
_NOT_ACTIVE = f"""SELECT project, kind,
        iif(replaced_at IS NULL, iif(state = 'active', 'expired', state), NULL), count(*)
    FROM revisions WHERE seq IN (
        SELECT seq FROM revisions WHERE {_IN_SCOPE} AND replaced_at IS NOT NULL
        UNION ALL SELECT seq FROM revisions WHERE {_IN_SCOPE} AND state != 'active'
        UNION ALL SELECT seq FROM revisions WHERE {_IN_SCOPE} AND expires_at <= ?2)
    GROUP BY 1, 2, 3"""


class Sort(NamedTuple):
    project: int
    kind: str
    state: State


def by_sort(db: Db, projects: Sequence[int], now: int) -> Counter[Sort]:
    """Counts the memories by project, kind and state."""
    counts: Counter[Sort] = Counter()
    for project, kind, count in db.execute(_EVERY_REVISION, (each(projects),)):
        counts[Sort(project, kind, "active")] = count
    for project, kind, state, count in db.execute(_NOT_ACTIVE, (each(projects), now)):
        counts[Sort(project, kind, "active")] -= count
        if state:
            counts[Sort(project, kind, state)] = count
    return +counts


def passing_by_sort(db: Db, wanted: Filter) -> Counter[Sort]:
    """Counts what a filter lets through in the same way, which reads each of those rows."""
    where, parameters = wanted.sql()
    query = f"""SELECT r.project, r.kind,
        iif(r.state = 'active' AND r.expires_at <= ?, 'expired', r.state), count(*)
        FROM revisions r WHERE {where} GROUP BY 1, 2, 3"""
    rows = db.execute(query, [wanted.now, *parameters])
    return Counter({Sort(project, kind, state): count for project, kind, state, count in rows})


def by_kind(db: Db, wanted: Filter) -> Counter[str]:
    """Counts the revisions that a filter lets through, by kind."""
    where, parameters = wanted.sql()
    query = f"SELECT kind, count(*) FROM revisions r WHERE {where} GROUP BY +kind"
    return Counter(dict(db.execute(query, parameters)))


def by_tag(db: Db, seqs: Sequence[int], most: int) -> dict[str, int]:
    """Counts the commonest tags of these revisions."""
    query = """SELECT tag, count(*) FROM json_each(?) CROSS JOIN tags ON revision = value
        GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"""
    return dict(db.execute(query, (each(seqs), most)))


def by_person(db: Db, seqs: Sequence[int]) -> dict[str, int]:
    """Counts those of these revisions that each teammate wrote."""
    query = """SELECT person, count(*) FROM json_each(?) CROSS JOIN revisions ON seq = value
        WHERE person IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"""
    return dict(db.execute(query, (each(seqs),)))


def revisions(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM revisions").get)


def by_project(db: Db, now: int) -> list[tuple[int, int, int]]:
    """Lists each project with its number of memories, and of active ones, the fullest first."""
    query = """SELECT project, count(*),
        count(*) FILTER (WHERE state = 'active' AND coalesce(expires_at > ?, 1)) AS active
        FROM revisions NOT INDEXED WHERE replaced_at IS NULL
        GROUP BY project ORDER BY active DESC"""
    return list(db.execute(query, (now,)))


def share_not_in(db: Db, language: str) -> float:
    """Gives the share of the revisions that are in other languages."""
    query = "SELECT total(revisions) FILTER (WHERE language != ?) / total(revisions) FROM corpus"
    return float(db.execute(query, (language,)).get or 0)
