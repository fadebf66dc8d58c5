"""How far each transcript has been read, and whether it has changed since."""

import os
from pathlib import Path

from memwell_daemon.importers.rows import Mark
from memwell_daemon.store.database import Db, Value


def signature(path: str | Path) -> str | None:
    """Returns a value that changes whenever the file does, or None if there is no such file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{found.st_size}:{found.st_mtime_ns}" if os.path.isfile(path) else None


def select(db: Db, where: str = "1", *parameters: Value) -> dict[str, Mark]:
    query = f"SELECT path, signature, turns, last_turn FROM transcripts WHERE {where}"
    return {row[0]: Mark(*row) for row in db.execute(query, parameters)}


def save(db: Db, mark: Mark) -> None:
    db.execute(
        """INSERT OR FAIL INTO transcripts VALUES (?1, ?2, ?3, ?4, 1)
        ON CONFLICT DO UPDATE SET signature = ?2, turns = ?3, last_turn = ?4""",
        (mark.path, mark.signature, mark.turns, mark.last_turn),
    )
