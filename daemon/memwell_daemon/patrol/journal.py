"""The record of runs, with the reason for each change."""

from collections.abc import Iterable, Sequence

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.patrol.actions import Step, Verb
from memwell_daemon.store.database import EACH, Db, Value, each, each_at
from memwell_daemon.text.times import iso, now_ms

LATEST = "last"  # passes for a run's id


class Entry(msgspec.Struct, omit_defaults=True):
    step: Step
    verb: Verb
    subject: str
    reason: str
    version: str
    target: str | None = None
    before: str | None = None
    undone: bool = False
    seq: int = 0


class Run(msgspec.Struct):
    id: str
    started_at: str
    author: str
    changes: int
    undone: int


def record(db: Db, run: str, author: str, done: Iterable[Entry]) -> None:
    """Records changes, and with the first of them their run."""
    db.execute("INSERT OR IGNORE INTO patrol_runs VALUES (?, ?, ?)", (run, now_ms(), author))
    db.executemany(
        """INSERT INTO patrol_entries (run, step, verb, subject, reason, version, target, before)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [(run, e.step, e.verb, e.subject, e.reason, e.version, e.target, e.before) for e in done],
    )


def runs(db: Db, limit: int, among: Sequence[str] | None = None) -> list[Run]:
    """Lists the runs, latest first."""
    rows = db.execute(
        f"""SELECT id, started_at, author, (SELECT count(*) FROM patrol_entries WHERE run = id),
            (SELECT count(*) FROM patrol_entries WHERE run = id AND undone)
        FROM patrol_runs WHERE ?1 IS NULL OR id IN {each_at(1)}
        ORDER BY rowid DESC LIMIT ?2""",
        (None if among is None else each(among), limit),
    )
    return [Run(id, iso(started_at), *rest) for id, started_at, *rest in rows]


def runs_within(db: Db, projects: Sequence[int], author: str) -> list[str]:
    """Lists the author's runs that have changed no memory outside these projects."""
    query = f"""SELECT id FROM patrol_runs WHERE author = ? AND NOT EXISTS (
        SELECT 1 FROM patrol_entries CROSS JOIN revisions ON memory = subject
        WHERE run = id AND +project NOT IN {EACH})"""
    return [id for (id,) in db.execute(query, (author, each(projects)))]


def require(db: Db, id: str, among: Sequence[str] | None = None) -> Run:
    id = id.strip().lower()
    if id != LATEST:
        among = [id] if among is None or id in among else []
    if found := runs(db, 1, among):
        return found[0]
    message = "No run has been recorded." if id == LATEST else f"No run has the id {id[:40]!r}."
    raise MemwellError("not_found", message, "`memctl patrol runs` lists them.", "run")


def entries(db: Db, where: str, *parameters: Value) -> list[Entry]:
    query = f"SELECT {', '.join(Entry.__struct_fields__)} FROM patrol_entries WHERE {where}"
    found = [Entry(*row) for row in db.execute(query, parameters)]
    for entry in found:
        entry.undone = bool(entry.undone)
    return found


def to_undo(db: Db, run: str) -> list[list[Entry]]:
    """Groups a run's entries, latest first. What went into one memory or capsule is one group."""
    groups: dict[object, list[Entry]] = {}
    for entry in entries(db, "run = ? AND NOT undone ORDER BY seq DESC", run):
        groups.setdefault((entry.verb, entry.target or entry.seq), []).append(entry)
    return list(groups.values())


def mark_undone(db: Db, undone: Iterable[Entry]) -> None:
    update = f"UPDATE patrol_entries SET undone = 1 WHERE seq IN {EACH}"
    db.execute(update, (each(entry.seq for entry in undone),))
