"""The tables of embeddings: generations, the work that each has pending, and its passages."""

from collections.abc import Sequence
from typing import NamedTuple

from memwell_daemon.core.records import new_id
from memwell_daemon.store.database import EACH, Db, each, each_at, numbers
from memwell_daemon.text.times import now_ms

MAX_RETRY_MS = 3_600_000


class Generation(NamedTuple):
    seq: int
    id: str
    model: str
    fingerprint: str | None


class Passage(NamedTuple):
    start: int
    stop: int
    digest: bytes
    vector: bytes
    signs: bytes


def generations(db: Db) -> list[Generation]:
    """Lists the generations that are not dropped, the oldest first."""
    query = "SELECT seq, id, model, fingerprint FROM generations WHERE NOT dropped ORDER BY seq"
    return [Generation(*row) for row in db.execute(query)]


def start_generation(db: Db, model: str, fingerprint: str | None = None) -> Generation:
    id = new_id()
    insert = "INSERT INTO generations (id, model, fingerprint) VALUES (?, ?, ?)"
    db.execute(insert, (id, model, fingerprint))
    seq = db.last_insert_rowid()
    db.execute("INSERT INTO pending (generation, revision) SELECT ?, seq FROM revisions", (seq,))
    return Generation(seq, id, model, fingerprint)


def set_fingerprint(db: Db, generation: int, fingerprint: str) -> None:
    db.execute("UPDATE generations SET fingerprint = ? WHERE seq = ?", (fingerprint, generation))


def drop_generation(db: Db, generation: int) -> None:
    """Drops a generation. Its passages go later, a slice at a time, through `sweep`."""
    db.execute("UPDATE generations SET dropped = 1 WHERE seq = ?", (generation,))
    db.execute("DELETE FROM pending WHERE generation = ?", (generation,))


def sweep(db: Db, after: int) -> int | None:
    """Deletes a slice of dropped generations' passages. Returns where to go on, if anywhere."""
    dropped = "SELECT seq FROM generations WHERE dropped"
    if db.execute(f"{dropped} LIMIT 1").get is None:
        return None
    query = f"SELECT seq FROM passages WHERE seq > ? AND generation IN ({dropped}) LIMIT 200"
    seqs: list[int] = [seq for (seq,) in db.execute(query, (after,))]
    if seqs:
        _delete_passages(db, seqs)
        return seqs[-1]
    if after:
        return 0  # another generation may have been dropped meanwhile
    db.execute("DELETE FROM generations WHERE dropped")
    return None


def mark_pending(db: Db, revision: int) -> None:
    db.execute(
        """INSERT OR FAIL INTO pending (generation, revision)
        SELECT seq, ? FROM generations WHERE NOT dropped""",
        (revision,),
    )


def mark_if_missing(db: Db, revision: int) -> None:
    """Marks a revision as pending in each generation that has no vector of it."""
    db.execute(
        """INSERT OR IGNORE INTO pending (generation, revision) SELECT seq, ?1 FROM generations g
        WHERE NOT dropped
        AND NOT EXISTS (SELECT 1 FROM passages WHERE revision = ?1 AND generation = g.seq)""",
        (revision,),
    )


def due(db: Db, generation: int, count: int) -> list[int]:
    """Lists the revisions to embed next.

    Newest first: what an agent has just written goes ahead of a long import.
    """
    query = """SELECT revision FROM pending WHERE generation = ? AND retry_at NOT BETWEEN ? AND ?
        ORDER BY revision DESC LIMIT ?"""
    waiting = (now := now_ms()) + 1, now + MAX_RETRY_MS  # later still, and the clock has gone back
    return [revision for (revision,) in db.execute(query, (generation, *waiting, count))]


def has_passages(db: Db, generation: int) -> bool:
    query = "SELECT 1 FROM passages WHERE generation = ? LIMIT 1"
    return db.execute(query, (generation,)).get is not None


def has_untried(db: Db, generation: int) -> bool:
    query = "SELECT 1 FROM pending WHERE generation = ? AND NOT failures LIMIT 1"
    return db.execute(query, (generation,)).get is not None


def next_retry_at(db: Db, generation: int) -> int | None:
    query = "SELECT min(retry_at) FROM pending WHERE generation = ? AND failures"
    retry_at: int | None = db.execute(query, (generation,)).get
    return retry_at


def backlog(db: Db, generation: int, projects: Sequence[int] | None = None) -> tuple[int, int]:
    """Counts how many revisions are pending, and how many of those have failed before."""
    query = f"""SELECT count(*), count(*) FILTER (WHERE failures) FROM pending
        WHERE generation = ?1 AND (?2 IS NULL OR
            (SELECT project FROM revisions WHERE seq = revision) IN {each_at(2)})"""
    among = None if projects is None else each(projects)
    counts: tuple[int, int] = db.execute(query, (generation, among)).get
    return counts


def postpone(db: Db, generation: int, revision: int) -> None:
    db.execute(
        """UPDATE pending SET failures = failures + 1,
            retry_at = ? + min(1000 << min(failures, 20), ?)
        WHERE generation = ? AND revision = ?""",
        (now_ms(), MAX_RETRY_MS, generation, revision),
    )


def already_embedded(db: Db, generation: int, digest: bytes) -> tuple[bytes, bytes] | None:
    query = """SELECT vector, signs FROM passages JOIN token_signs ON passage = seq
        WHERE digest = ? AND generation = ? LIMIT 1"""
    found: tuple[bytes, bytes] | None = db.execute(query, (digest, generation)).get
    return found


def store(db: Db, generation: int, revision: int, passages: Sequence[Passage]) -> None:
    """Stores a revision's passages, unless the work is no longer wanted."""
    db.execute("DELETE FROM pending WHERE generation = ? AND revision = ?", (generation, revision))
    for passage in passages if db.changes() else ():
        db.execute(
            """INSERT INTO passages (generation, revision, start, stop, digest, vector)
            VALUES (?, ?, ?, ?, ?, ?); INSERT INTO token_signs VALUES (last_insert_rowid(), ?)""",
            (generation, revision, *passage),
        )


def keys(db: Db, generation: int) -> list[int]:
    query = """SELECT json_group_array(seq) FROM passages INDEXED BY passages_by_revision
        WHERE generation = ?"""
    return numbers(db, query, generation)


def erase(db: Db, revision: int) -> None:
    """Deletes a revision's passages."""
    query = "SELECT json_group_array(seq) FROM passages WHERE revision = ?"
    _delete_passages(db, numbers(db, query, revision))
    db.execute(
        "DELETE FROM pending WHERE generation IN (SELECT seq FROM generations) AND revision = ?",
        (revision,),
    )


def _delete_passages(db: Db, seqs: Sequence[int]) -> None:
    for table, key in (("token_signs", "passage"), ("passages", "seq")):
        delete = f"DELETE FROM {table} WHERE {key} IN {EACH}"
        db.execute(delete, (each(seqs),))
