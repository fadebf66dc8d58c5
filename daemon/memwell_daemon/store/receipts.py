"""Receipts make a resent write happen once."""

from collections.abc import Sequence

from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.times import DAY_MS, now_ms

KEPT_MS = 7 * DAY_MS  # a laptop may sleep between a call and its resend


def find(db: Db, client: str, number: int) -> str | None:
    query = "SELECT result FROM receipts WHERE client = ? AND number = ?"
    result: str | None = db.execute(query, (client, number)).get
    return result


def issue(db: Db, client: str, number: int, result: str) -> None:
    """Keeps a call's result, to answer with if the call is sent again."""
    db.execute("INSERT INTO receipts VALUES (?, ?, ?, ?)", (client, number, result, now_ms()))


def prune(db: Db) -> None:
    db.execute("DELETE FROM receipts WHERE issued_at < ?", (now_ms() - KEPT_MS,))


def erase_of_project(db: Db, names: Sequence[str]) -> None:
    """Deletes the receipts that name a project. They hold no memory's text."""
    delete = f"DELETE FROM receipts WHERE result ->> 'project' IN {EACH}"
    db.execute(delete, (each(names),))
