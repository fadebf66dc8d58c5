"""The record of what hooks and `recall` have put before agents. It holds ids, never text."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple, get_args

import msgspec

from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import as_json

Moment = Literal["brief", "resume", "prompt", "file", "failure", "rules", "recall"]
MOMENTS: tuple[Moment, ...] = get_args(Moment)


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
        "INSERT INTO injections SELECT ?1, ?2, ?3, ?4, ?5 FROM sessions WHERE id = ?1",
        [(*injection[:4], as_json(injection.numbers)) for injection in injected],
    )


def latest(
    db: Db, sessions: Collection[str], moments: Collection[Moment], most: int
) -> list[Injection]:
    """Lists the latest injections into these sessions, the earliest first."""
    query = f"""SELECT * FROM injections WHERE session IN {EACH} AND moment IN {EACH}
        ORDER BY rowid DESC LIMIT ?"""
    rows = db.execute(query, (each(sessions), each(moments), most))
    return [
        Injection(session, at, moment, bool(is_subagent), msgspec.json.decode(numbers))
        for session, at, moment, is_subagent, numbers in rows
    ][::-1]


def in_context(db: Db, session: str) -> dict[str, int]:
    """Gives what a session has been given since its last brief, with which a context begins."""
    query = """SELECT key, value FROM injections i, json_each(numbers)
        WHERE session = ?1 AND NOT is_subagent AND i.rowid >= coalesce(
            (SELECT max(rowid) FROM injections WHERE session = ?1 AND moment = 'brief'), 0)
        ORDER BY i.rowid"""
    return dict(db.execute(query, (session,)))


def at_prompts(db: Db, session: str, early_ms: int) -> dict[str, int]:
    """Gives what prompts have brought since the last brief, or up to `early_ms` before it."""
    query = """SELECT key, value FROM injections i, json_each(numbers)
        WHERE session = ?1 AND moment = 'prompt' AND at + ?2 >=
            (SELECT max(at) FROM injections WHERE session = ?1 AND moment = 'brief')
        ORDER BY i.rowid"""
    return dict(db.execute(query, (session, early_ms)))
