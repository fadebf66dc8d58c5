"""Where a merged memory leads."""

from memwell_daemon.store.database import Db


def canonical(db: Db, memory: str) -> str:
    """The end of its chain of merges: the memory itself, if it is no duplicate."""
    query = "SELECT canonical FROM merges WHERE duplicate = ? AND ended_at IS NULL LIMIT 1"
    seen = {memory}
    while (following := db.execute(query, (memory,)).get) and following not in seen:
        seen.add(memory := following)
    return memory
