"""Which notes are on the same subject, and the queue of those that have yet to be looked at."""

from collections.abc import Iterable
from typing import NamedTuple

from memwell_daemon.core.records import CAPSULE, CHUNK, CONVERSATION, Fields
from memwell_daemon.store.database import Db, each
from memwell_daemon.text.distil import pasted, reactions

NOT_NOTES = (*CONVERSATION, CHUNK, CAPSULE, "credential")
LONGEST_NOTE = 2000  # characters; a longer text is a document, with many subjects
LONGEST_TURN = 400  # a longer one is mostly a task or a paste, in which some word tells of a change
# Of the chance that a note replaces an earlier one. A possible pair is kept, a plausible one is
# shown to its writer, and a likely one to every reader, in full if it is probable.
POSSIBLE, PLAUSIBLE, LIKELY, PROBABLE = 0.01, 0.03, 0.2, 0.5
WORDS = 0  # in place of a generation


class Pair(NamedTuple):
    """A note, and a later one on its subject."""

    older: str
    newer: str
    chance: float  # that the newer one replaces the older
    tells: bool  # the newer one says that something has changed


def has_subject(fields: Fields) -> bool:
    """Tells whether a revision is a note, or else something that the user said of a change."""
    if not isinstance(text := fields.content, str) or len(text) > LONGEST_NOTE:
        return False
    if fields.kind == "turn":
        is_short = fields.origin == "user" and len(text) <= LONGEST_TURN
        return is_short and reactions.tells_of_change(pasted.split(text)[0])
    return fields.kind not in NOT_NOTES


def queue(db: Db, seq: int) -> None:
    db.execute("INSERT OR IGNORE INTO second_looks VALUES (?, NULL)", (seq,))


def queue_all(db: Db, generation: int) -> None:
    """Has every note looked at again, since the vectors are now those of another generation."""
    db.execute(
        f"""INSERT OR IGNORE INTO second_looks SELECT seq, NULL FROM revisions
        WHERE replaced_at IS NULL
        AND (kind NOT IN {NOT_NOTES} OR kind = 'turn' AND speaker = 'user' COLLATE NOCASE);
        DELETE FROM subjects_found_by; INSERT INTO subjects_found_by VALUES (?)""",
        (generation,),
    )


def found_by(db: Db) -> int | None:
    generation: int | None = db.execute("SELECT generation FROM subjects_found_by").get
    return generation


def backlog(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM second_looks").get)


def earlier(db: Db, memory: str) -> set[str]:
    return {id for (id,) in db.execute("SELECT older FROM subjects WHERE newer = ?", (memory,))}


def save(db: Db, memory: str, pairs: Iterable[Pair]) -> None:
    """Puts these in the place of a memory's earlier notes, leaving out what has been erased."""
    db.execute("DELETE FROM subjects WHERE newer = ?", (memory,))
    db.executemany(
        """INSERT OR REPLACE INTO subjects SELECT ?1, ?2, ?3, ?4
        WHERE EXISTS (SELECT 1 FROM revisions WHERE memory = ?1)
          AND EXISTS (SELECT 1 FROM revisions WHERE memory = ?2)""",
        pairs,
    )


def revise(db: Db, memory: str, before: Fields, now: Fields) -> None:
    """Removes the pairs that a memory's new revision has made untrue, by its text, kind or date."""
    if now.content != before.content or (has_subject(before) and not has_subject(now)):
        db.execute("DELETE FROM subjects WHERE older = ?1 OR newer = ?1", (memory,))
    elif now.observed_at != before.observed_at:
        place = """(SELECT ordered_at, position FROM revisions
            WHERE memory = {} AND replaced_at IS NULL)"""
        db.execute(
            f"""DELETE FROM subjects WHERE (older = ?1 OR newer = ?1)
            AND {place.format("older")} > {place.format("newer")}""",
            (memory,),
        )


def sequels(db: Db, memories: Iterable[str]) -> list[Pair]:
    """Lists the later notes of these, likeliest first, but none that was said to be distinct."""
    query = """SELECT older, newer, chance, tells
        FROM json_each(?) CROSS JOIN subjects ON older = value
        WHERE NOT EXISTS (SELECT 1 FROM links WHERE relation = 'distinct' AND ended_at IS NULL
            AND (source = newer AND target = older OR source = older AND target = newer))
        ORDER BY chance DESC"""
    return [Pair(*row) for row in db.execute(query, (each(memories),))]
