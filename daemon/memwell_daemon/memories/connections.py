"""What hangs on a memory or a project, and has to follow when that is erased or moved."""

from memwell_daemon.graph import records
from memwell_daemon.store.database import Db


def erase_memory(db: Db, memory: str, author: str) -> None:
    records.erase(db, "links", "source = ?1 OR target = ?1", memory, author)
