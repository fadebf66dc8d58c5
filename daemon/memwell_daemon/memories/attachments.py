"""What hangs on a memory or a project, and has to follow when that is erased or moved."""

from memwell_daemon.graph import conflicts, merges, records
from memwell_daemon.index import entities
from memwell_daemon.store.database import Db


def erase_memory(db: Db, memory: str, author: str) -> list[str]:
    """Returns the duplicates that were archived in its favour, and now lead nowhere."""
    involved = "duplicate = ?1 OR canonical = ?1"
    undone = merges.select(db, f"({involved}) AND ended_at IS NULL", memory)
    for merge in undone:
        merges.end(db, merge.id, author)  # so that each link is back with its own memory
    records.erase(db, "merges", involved, memory, author)
    records.erase(db, "links", "source = ?1 OR target = ?1", memory, author)
    records.erase(db, "facts", "source = ?", memory, author)
    records.erase(db, "feedback", "memory = ?", memory, author)
    entities.erase(db, memory)
    conflicts.drop(db, memory)
    db.execute("DELETE FROM credentials WHERE memory = ?", (memory,))
    return [merge.duplicate for merge in undone if merge.canonical == memory and merge.was_active]


def erase_project(db: Db, project: int, author: str) -> None:
    """The rest has gone with its memories."""
    records.erase(db, "facts", "project = ?", project, author)


def move_project(db: Db, source: int, target: int) -> None:
    db.execute("UPDATE facts SET project = ? WHERE project = ?", (target, source))
    entities.move(db, source, target)
