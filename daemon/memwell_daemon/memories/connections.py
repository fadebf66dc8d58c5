"""What hangs on a memory or a project, and has to follow when that is erased or moved."""

from memwell_daemon.graph import records
from memwell_daemon.memories import conflicts
from memwell_daemon.store.database import Db


def erase_memory(db: Db, memory: str, author: str) -> None:
    conflicts.drop(db, memory)
    db.execute("DELETE FROM credentials WHERE memory = ?", (memory,))
    records.erase(db, "links", "source = ?1 OR target = ?1", memory, author)
