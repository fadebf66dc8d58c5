"""The user's standing instructions, which every brief carries."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.continuity.sessions import project_id
from memwell_daemon.core.records import new_id
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db, each


class Instruction(msgspec.Struct):
    id: str
    project: str
    text: str


def of(db: Db, projects: Sequence[int]) -> list[Instruction]:
    """The global ones first, and then in the order given."""
    query = """SELECT i.id, p.name, text FROM instructions i JOIN projects p ON p.seq = i.project
        WHERE i.project IN (SELECT value FROM json_each(?)) ORDER BY i.project, i.rowid"""
    return [Instruction(*row) for row in db.execute(query, (each(projects),))]


def add(db: Db, project: int, text: str, author: str) -> str:
    """Returns its id, which for a repeat is the one that it has."""
    query = "SELECT id FROM instructions WHERE project = ? AND text = ? LIMIT 1"
    if not (id := db.execute(query, (project, text)).get):
        record = {"project": project_id(db, project), "text": text}
        changes.append(db, id := new_id(), "instruction", author, record)
        db.execute("INSERT INTO instructions VALUES (?, ?, ?)", (id, project, text))
    return str(id)


def remove(db: Db, id: str, author: str) -> bool:
    """Erases it. False if there is none such."""
    db.execute("DELETE FROM instructions WHERE id = ?", (id,))
    if existed := bool(db.changes()):
        changes.erase(db, id, author)
    return existed
