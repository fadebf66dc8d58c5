"""Reading revisions back, by any of the things that name one."""

from collections.abc import Iterable

import apsw
import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.records import ID, Fields, Revision
from memwell_daemon.store import changes
from memwell_daemon.store.database import EACH, Db, Value, each

FIELDS_SQL = "coalesce(r.merged, (SELECT data FROM changes WHERE seq = r.seq))"

_decode_fields = msgspec.json.Decoder(Fields).decode


def select(db: Db, where: str, *parameters: Value) -> list[Revision]:
    rows = db.execute(
        f"""SELECT r.seq, r.memory, r.number, r.project, r.state, r.superseded_by, r.author,
                   r.recorded_at, r.observed_at, {FIELDS_SQL}, r.has_guessed_expiry,
                   r.person, r.origin_by
            FROM revisions r WHERE {where}""",
        parameters,
    )
    try:
        return [
            Revision(*row, _decode_fields(data), bool(is_guessed), person, origin_by)  # type: ignore[call-arg]
            for *row, data, is_guessed, person, origin_by in rows
        ]
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise apsw.CorruptError("a record cannot be read") from None


def by_seq(db: Db, seqs: Iterable[int]) -> list[Revision]:
    """Reads revisions, in the order given."""
    order = list(seqs)
    found = {r.seq: r for r in select(db, f"r.seq IN {EACH}", each(order))}
    return [found[seq] for seq in order if seq in found]


def current(db: Db, memory: str) -> Revision | None:
    found = select(db, "r.memory = ? ORDER BY r.number DESC LIMIT 1", memory)
    return found[0] if found else None


def by_number(db: Db, memory: str, number: int) -> Revision | None:
    return next(iter(select(db, "r.memory = ? AND r.number = ?", memory, number)), None)


def require(db: Db, memory: str, field: str) -> Revision:
    if revision := current(db, memory):
        return revision
    if changes.is_erased(db, memory):
        raise MemwellError("not_found", f"{memory} was erased.", "Store it anew if need be.", field)
    raise unknown(memory, field)


def unknown(memory: str, field: str) -> MemwellError:
    """Makes the error for a memory that does not exist."""
    message = f"No memory has the id {memory[:40]!r}."
    hint = "Use an id that `search` gave."
    hint += "" if ID.fullmatch(memory) else " A key goes in `key`, of `get` or `remember`."
    return MemwellError("not_found", message, hint, field)


def by_key(db: Db, project: int, key: str, member: str | None = None) -> Revision | None:
    """Finds the memory that has a key. Each member of a chat has keys of their own."""
    # Merging two projects or two stores can leave a key on several memories. A personal one comes
    # before a team's, or the next write under its key would be published.
    is_teams = f"""{changes.teammate_sql("r.memory")} IS NOT NULL
        OR EXISTS (SELECT 1 FROM space_subjects WHERE subject = r.memory AND NOT is_withdrawn)"""
    where = f"""r.project = ? AND r.key = ? AND +r.private_to IS ? AND r.replaced_at IS NULL
        ORDER BY r.state = 'active' DESC, {is_teams}, r.recorded_at DESC, r.memory DESC LIMIT 1"""
    found = select(db, where, project, key, member)
    return found[0] if found else None


def history(db: Db, memory: str) -> list[Revision]:
    """Lists the revisions of a memory, and of all in its chain of supersessions, oldest first."""
    return select(
        db,
        """r.memory IN (
            WITH RECURSIVE chain (memory) AS (
                VALUES (?)
                UNION SELECT memory_before.memory FROM revisions memory_before, chain
                      WHERE memory_before.superseded_by = chain.memory
                UNION SELECT superseded_by FROM revisions JOIN chain USING (memory)
                      WHERE superseded_by IS NOT NULL
            ) SELECT memory FROM chain
        ) ORDER BY (SELECT clock FROM changes WHERE seq = r.seq), r.memory, r.number""",
        memory,
    )


def superseded_by(db: Db, memories: Iterable[str]) -> list[str]:
    """Lists what these memories have superseded, and what those had, nearest first."""
    query = f"""WITH RECURSIVE elders (memory) AS (
        SELECT memory FROM revisions WHERE superseded_by IN {EACH}
        UNION SELECT r.memory FROM revisions r JOIN elders ON r.superseded_by = elders.memory
    ) SELECT memory FROM elders"""
    return [memory for (memory,) in db.execute(query, (each(memories),))]


def as_known_at(db: Db, memory: str, moment: int) -> Revision | None:
    """Reads a memory as it was recorded at that moment."""
    found = select(
        db, "r.memory = ? AND r.recorded_at <= ? ORDER BY r.number DESC LIMIT 1", memory, moment
    )
    return rewind(db, found[0], moment) if found else None


def rewind(db: Db, revision: Revision, moment: int) -> Revision:
    """Gives `revision` the state that its memory had at `moment`."""
    query = f"SELECT {state_at_sql(moment)} FROM revisions r WHERE r.seq = ?"
    revision.state = db.execute(query, (revision.seq,)).get
    if revision.state != "superseded":
        revision.superseded_by = None
    return revision


def state_at_sql(moment: int) -> str:
    """Gives the SQL for the state that the memory of `revisions r` had at `moment`."""
    return f"""coalesce(
        (SELECT state FROM overruled WHERE memory = r.memory AND since <= {moment:d}),
        (SELECT state FROM states WHERE memory = r.memory AND recorded_at <= {moment:d}
         ORDER BY number DESC LIMIT 1), 'active')"""
