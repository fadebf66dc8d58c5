"""An anchor, and the table that holds them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import as_json

KEPT_VERSIONS = 4


class Anchor(msgspec.Struct, omit_defaults=True):
    path: str
    symbol: str | None
    digest: str  # of the file's bytes
    size: int
    made_at: int
    fingerprint: str | None = None  # until the file has been parsed
    sketch: list[int] = []
    is_unique: bool = False  # no other symbol of the file had this fingerprint
    parts: dict[str, str] = {}  # a whole file's symbols, to tell which of them changed
    root: str | None = None  # of the worktree in which it was made


Versions = dict[int, list[Anchor]]

_decode = msgspec.json.Decoder(Anchor).decode


def load(db: Db, memories: Iterable[str]) -> dict[str, Versions]:
    query = f"SELECT memory, version, data FROM anchors WHERE memory IN {EACH} ORDER BY rowid"
    found: dict[str, Versions] = defaultdict(dict)
    for memory, version, data in db.execute(query, (each(memories),)):
        found[memory].setdefault(version, []).append(_decode(data))
    return dict(found)


def save(db: Db, memory: str, version: int, anchors: Sequence[Anchor]) -> None:
    db.execute(
        "DELETE FROM anchors WHERE memory = ?1 AND (version = ?2 OR version <= ?2 - ?3)",
        (memory, version, KEPT_VERSIONS),
    )
    rows = [(memory, version, anchor.path, as_json(anchor)) for anchor in anchors]
    db.executemany("INSERT OR FAIL INTO anchors VALUES (?, ?, ?, ?)", rows)


def clear(db: Db, memory: str) -> None:
    db.execute("DELETE FROM anchors WHERE memory = ?", (memory,))


def paths_in(db: Db, projects: Iterable[int]) -> list[tuple[str, int, str]]:
    """Lists the memory, project and path of each anchor of an active memory."""
    query = f"""SELECT DISTINCT a.memory, r.project, a.path
        FROM anchors a CROSS JOIN revisions r ON r.memory = a.memory AND r.replaced_at IS NULL
        WHERE r.state = 'active' AND +r.project IN {EACH}"""
    return list(db.execute(query, (each(projects),)))
