"""The user's standing instructions, which every brief carries."""

from collections.abc import Sequence

import msgspec

from memwell_daemon import ledger
from memwell_daemon.ledger.events import Erased, InstructionAdded
from memwell_daemon.projects import projects
from memwell_daemon.store import changes
from memwell_daemon.store.database import EACH, Db, each

_PERSON = changes.teammate_sql("i.id")
_APPLIES = f"({_PERSON} IS NULL OR {changes.first_sql('c.seq', 'i.id')} IN approvals)"


class Instruction(msgspec.Struct, omit_defaults=True):
    id: str
    project: str
    text: str
    person: str | None = None  # the teammate who wrote it


def of(db: Db, seqs: Sequence[int]) -> list[Instruction]:
    """Lists the instructions that apply in these projects: global first, then in their order."""
    return _select(db, seqs, _APPLIES)


def waiting(db: Db, seqs: Sequence[int]) -> list[Instruction]:
    """Lists teammates' instructions, which no agent is given until this user approves them."""
    return _select(db, seqs, f"NOT {_APPLIES}")


def approve(db: Db, id: str) -> None:
    db.execute(f"INSERT OR IGNORE INTO approvals VALUES ({changes.first_sql('seq', '?')})", (id,))


def _select(db: Db, seqs: Sequence[int], where: str) -> list[Instruction]:
    query = f"""SELECT i.id, p.name, text, {_PERSON}
        FROM instructions i JOIN projects p ON p.seq = i.project
        WHERE i.project IN {EACH} AND {where}
        ORDER BY i.project, (SELECT clock FROM changes WHERE subject = i.id)"""
    return [Instruction(*row) for row in db.execute(query, (each(seqs),))]


def add(db: Db, project: int, text: str, author: str) -> str:
    """Returns its id, which for a repeat is the one that it has."""
    query = "SELECT id FROM instructions WHERE project = ? AND text = ? LIMIT 1"
    if not (id := db.execute(query, (project, text)).get):
        added = InstructionAdded(projects.id_of(db, project), text)
        id = ledger.record(db, None, added, author).subject
    else:
        approve(db, id)  # a teammate may have written it first
    return str(id)


def remove(db: Db, id: str, author: str) -> None:
    ledger.record(db, id, Erased(), author)
