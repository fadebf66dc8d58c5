"""The user's standing instructions, which every brief carries."""

from collections.abc import Sequence

import msgspec

from memwell_daemon import ledger
from memwell_daemon.ledger.events import Erased, InstructionAdded
from memwell_daemon.projects import projects
from memwell_daemon.store.database import EACH, Db, each


class Instruction(msgspec.Struct):
    id: str
    project: str
    text: str


def of(db: Db, seqs: Sequence[int]) -> list[Instruction]:
    """Of these projects: the global ones first, and then in the order given."""
    query = f"""SELECT i.id, p.name, text FROM instructions i JOIN projects p ON p.seq = i.project
        WHERE i.project IN {EACH}
        ORDER BY i.project, (SELECT clock FROM changes WHERE subject = i.id)"""
    return [Instruction(*row) for row in db.execute(query, (each(seqs),))]


def add(db: Db, project: int, text: str, author: str) -> str:
    """Returns its id, which for a repeat is the one that it has."""
    query = "SELECT id FROM instructions WHERE project = ? AND text = ? LIMIT 1"
    if not (id := db.execute(query, (project, text)).get):
        added = InstructionAdded(projects.id_of(db, project), text)
        id = ledger.record(db, None, added, author).subject
    return str(id)


def remove(db: Db, id: str, author: str) -> None:
    ledger.record(db, id, Erased(), author)
