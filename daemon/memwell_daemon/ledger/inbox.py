"""The records that are not in the log yet: those that wait for another, and those set aside."""

from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import Notice
from memwell_daemon.store import changes
from memwell_daemon.store.changes import COLUMNS, Record
from memwell_daemon.store.database import Db


class Counts(NamedTuple):
    waiting: int
    set_aside: int


def put(db: Db, record: Record, *, awaits: str | None = None, problem: str | None = None) -> None:
    """Keeps a record that awaits another, or that is set aside with its problem."""
    row = *msgspec.structs.astuple(record)[:-1], awaits, problem
    insert = f"INSERT OR REPLACE INTO inbox ({COLUMNS}, awaits, problem)"
    db.execute(f"{insert} VALUES (?{', ?' * (len(row) - 1)})", row)


def take(db: Db, where: str, *parameters: str) -> list[Record]:
    """Takes records out of the inbox, to be tried again."""
    if found := changes.select(db, f"{where} ORDER BY clock", *parameters, table="inbox"):
        db.execute(f"DELETE FROM inbox WHERE {where}", parameters)
    return found


def take_woken(db: Db, arrived: Record) -> list[Record]:
    """Takes what has waited for this record. A tombstone wakes all that names its subject."""
    if arrived.action == "erase":
        return take(db, "subject = ?1 OR awaits = ?1 OR instr(data, ?1)", arrived.subject)
    return take(db, "awaits IN (?, ?)", arrived.id, arrived.subject)


def problem_of(db: Db, record: Record) -> str:
    """Says why a record was set aside."""
    query = "SELECT problem FROM inbox WHERE subject = ? AND id = ? AND store = ?"
    return str(db.execute(query, (record.subject, record.id, record.store)).get)


def counts(db: Db) -> Counts:
    return Counts(*db.execute("SELECT count(awaits), count(problem) FROM inbox").get)


def problems(db: Db, most: int) -> list[str]:
    """Lists the reasons for which records were set aside, the commonest first."""
    query = "SELECT problem FROM inbox WHERE problem NOT NULL GROUP BY 1 ORDER BY count(*) DESC"
    return [problem for (problem,) in db.execute(f"{query} LIMIT ?", (most,))]


def notices(db: Db) -> list[Notice]:
    """Says what the inbox holds, if anything."""
    (waiting, set_aside), found = counts(db), []
    if waiting:
        lacking = """SELECT 1 FROM inbox WHERE awaits NOT IN
            (SELECT id FROM inbox UNION SELECT subject FROM inbox) LIMIT 1"""
        is_held_up = set_aside and not db.execute(lacking).get
        advice = "Those were set aside." if is_held_up else "Import a whole export of theirs."
        message = f"Records that wait for earlier ones: {waiting}. {advice}"
        found.append(Notice("records_waiting", message))
    if set_aside:
        problem = db.execute("SELECT problem FROM inbox WHERE awaits IS NULL ORDER BY seq LIMIT 1")
        message = f"Records that were set aside: {set_aside}. Of the first: {problem.get}"
        found.append(Notice("records_set_aside", message))
    return found
