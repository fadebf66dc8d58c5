"""The record of what hooks have put before agents. It holds ids, never text."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import msgspec

from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import as_json

Moment = Literal["brief", "resume", "prompt", "file", "failure", "rules"]


class Injection(NamedTuple):
    session: str
    at: int
    moment: Moment
    is_subagent: bool
    numbers: dict[str, int]  # the revision of each memory


class Context(NamedTuple):
    """What an agent has before it, and so is not given again."""

    shown: dict[str, int]
    met: set[str]  # the files and errors that have been looked up for it


def save(db: Db, injected: Iterable[Injection]) -> None:
    db.executemany(
        "INSERT INTO injections SELECT ?1, ?2, ?3, ?4, ?5 FROM hooked WHERE session = ?1",
        [(*injection[:4], as_json(injection.numbers)) for injection in injected],
    )


def latest(db: Db, sessions: Collection[str], most: int) -> list[Injection]:
    """Lists the latest injections into these sessions, the earliest first."""
    query = f"SELECT * FROM injections WHERE session IN {EACH} ORDER BY rowid DESC LIMIT ?"
    return [
        Injection(session, at, moment, bool(is_subagent), msgspec.json.decode(numbers))
        for session, at, moment, is_subagent, numbers in db.execute(query, (each(sessions), most))
    ][::-1]


def in_context(db: Db, session: str) -> dict[str, int]:
    """Gives what a session has been given since its last brief, with which a context begins."""
    query = """SELECT key, value FROM injections i, json_each(numbers)
        WHERE session = ?1 AND NOT is_subagent AND i.rowid >= coalesce(
            (SELECT max(rowid) FROM injections WHERE session = ?1 AND moment = 'brief'), 0)
        ORDER BY i.rowid"""
    return dict(db.execute(query, (session,)))
