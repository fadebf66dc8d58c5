"""Grows a stopped store with synthetic memories, since embedding a million would take hours.

Each is a cross of two real ones: half the terms of each, and the mean of their vectors. Its text
and its token signs are those of the first. It has no entities and no later notes.
"""

import random
from contextlib import closing
from pathlib import Path

import apsw
import numpy as np

from memwell_daemon.store.database import Db


def pad(database: Path, size: int) -> None:
    with closing(apsw.Connection(str(database))) as db:
        db.pragma("journal_mode", "off")
        db.pragma("synchronous", "off")
        db.pragma("cache_size", -500_000)
        db.create_scalar_function("halves", _halves)
        db.create_scalar_function("middle", _middle)
        with db:
            _cross(db, size)
        db.pragma("journal_mode", "wal")


def _cross(db: Db, size: int) -> None:
    real = list(db.execute("SELECT revision, min(seq) FROM passages GROUP BY 1"))
    first = db.execute("SELECT max(seq) + 1 FROM changes").get
    passage = db.execute("SELECT max(seq) + 1 FROM passages").get
    chance = random.Random(0)
    db.execute("CREATE TEMP TABLE made (new INTEGER PRIMARY KEY, made_passage, one, p, other, q)")
    db.executemany(
        "INSERT INTO made VALUES (?, ?, ?, ?, ?, ?)",
        (
            (first + n, passage + n, *chance.choice(real), *chance.choice(real))
            for n in range(size - len(real))
        ),
    )
    name = "printf('z%09d', new)"
    _copy(db, "changes", "seq", seq="new", id=name, subject=name)
    _copy(db, "revisions", "seq", seq="new", memory=name, position="new", digest="randomblob(16)")
    _copy(db, "tags", "revision", revision="new")
    db.execute(
        """INSERT INTO terms (rowid, head, body) SELECT new, a.head, halves(a.body, b.body)
            FROM made CROSS JOIN terms a ON a.rowid = one CROSS JOIN terms b ON b.rowid = other;
        INSERT INTO passages SELECT made_passage, a.generation, new, a.start, a.stop,
                randomblob(16), middle(a.vector, b.vector)
            FROM made CROSS JOIN passages a ON a.seq = p CROSS JOIN passages b ON b.seq = q;
        INSERT INTO token_signs SELECT made_passage, signs
            FROM made CROSS JOIN token_signs ON passage = p;
        REPLACE INTO corpus SELECT language, count(*), sum(length) FROM revisions GROUP BY 1;
        UPDATE entity_cursor SET seq = (SELECT max(seq) FROM changes)"""
    )


def _copy(db: Db, table: str, key: str, **changed: str) -> None:
    columns = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, f"t.{name}") for name in columns)
    db.execute(f"INSERT INTO {table} SELECT {values} FROM made JOIN {table} t ON t.{key} = one")


def _halves(one: str, other: str) -> str:
    ours, theirs = one.split(), other.split()
    return " ".join(ours[: len(ours) // 2] + theirs[len(theirs) // 2 :])


def _middle(one: bytes, other: bytes) -> bytes:
    return ((np.frombuffer(one, np.int8) >> 1) + (np.frombuffer(other, np.int8) >> 1)).tobytes()
