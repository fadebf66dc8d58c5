"""The user's standing instructions, which every brief carries."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import new_id
from memwell_daemon.projects import projects
from memwell_daemon.store import changes
from memwell_daemon.store.database import EACH, Db, each


class Instruction(msgspec.Struct):
    id: str
    project: str
    text: str


class Stated(msgspec.Struct):
    """The stored format."""

    project: str  # its id
    text: str


def of(db: Db, seqs: Sequence[int]) -> list[Instruction]:
    """Of these projects: the global ones first, and then in the order given."""
    query = f"""SELECT i.id, p.name, text FROM instructions i JOIN projects p ON p.seq = i.project
        WHERE i.project IN {EACH} ORDER BY i.project, i.rowid"""
    return [Instruction(*row) for row in db.execute(query, (each(seqs),))]


def add(db: Db, project: int, text: str, author: str) -> str:
    """Returns its id, which for a repeat is the one that it has."""
    query = "SELECT id FROM instructions WHERE project = ? AND text = ? LIMIT 1"
    if not (id := db.execute(query, (project, text)).get):
        stated = Stated(projects.id_of(db, project), text)
        changes.append(db, id := new_id(), "instruction", author, stated)
        apply(db, id, stated)
    return str(id)


def apply(db: Db, id: str, stated: Stated) -> None:
    row = id, projects.seq_of(db, stated.project), stated.text
    db.execute("INSERT INTO instructions VALUES (?, ?, ?)", row)


def remove(db: Db, id: str, author: str) -> None:
    db.execute("DELETE FROM instructions WHERE id = ?", (id,))
    changes.erase(db, id, author)
