"""A revision's entries in the derived tables: its tags, dates, terms and named files."""

import msgspec

from memwell_daemon.core.records import Fields, digest
from memwell_daemon.index import named_files
from memwell_daemon.store.database import Db, Value
from memwell_daemon.text.content import MAX_DATES, dates_in, text_of
from memwell_daemon.text.forms import Form, form_of
from memwell_daemon.text.terms import composed, fold, terms
from memwell_daemon.text.times import from_ms

_TABLES = {"terms": "rowid", "tags": "revision", "dates": "revision", "named_files": "revision"}
_COPIED = (
    *("valid_from", "valid_to", "expires_at", "review_at", "kind", "importance", "pinned"),
    *("key", "thread", "speaker", "private_to", "session", "window", "branch"),
)


class Entries(msgspec.Struct, array_like=True):
    """Worked out without the database, so that an import can do it in another process."""

    head: str
    body: str
    length: int
    language: str
    form: Form
    dates: list[tuple[int, int, int]]
    digest: bytes


def derive(fields: Fields, observed_at: int) -> Entries:
    body, language = terms(text := text_of(fields.content))
    labels = [fields.title, fields.key, fields.named_speaker, *fields.tags, *fields.files]
    head = terms(" ".join(filter(None, labels)), language)[0] if any(labels) else []
    mentions = dates_in(fields.content, from_ms(observed_at).date())[:MAX_DATES]
    dates = [(m.first.toordinal(), m.last.toordinal(), m.start) for m in mentions]
    length = len(head) + len(body)
    return Entries(
        " ".join(head), " ".join(body), length, language, form_of(text), dates, _digest(fields)
    )


def columns(fields: Fields, entries: Entries) -> dict[str, Value]:
    """Gives the columns of `revisions` that follow from a revision's fields."""
    return {
        **{name: getattr(fields, name) for name in _COPIED},
        "title": fields.title and fold(fields.title),
        **{name: getattr(entries, name) for name in ("language", "form", "length", "digest")},
    }


def add(db: Db, seq: int, fields: Fields, entries: Entries) -> None:
    db.execute(
        """INSERT INTO terms (rowid, head, body) VALUES (?, ?, ?);
        INSERT OR FAIL INTO corpus VALUES (?, 1, ?)
        ON CONFLICT DO UPDATE SET revisions = revisions + 1, length = length + excluded.length""",
        (seq, entries.head, entries.body, entries.language, entries.length),
    )
    for tag in fields.tags:
        db.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", (seq, fold(tag)))
    for mention in entries.dates:
        db.execute("INSERT OR FAIL INTO dates VALUES (?, ?, ?, ?)", (seq, *mention))
    named_files.add(db, seq, fields)


def remove(db: Db, seq: int) -> None:
    """Takes out a revision's entries. Call it while the revision still has its row."""
    db.execute(
        """UPDATE corpus SET revisions = revisions - 1, length = corpus.length - r.length
        FROM revisions r WHERE r.seq = ? AND r.language = corpus.language""",
        (seq,),
    )
    for table, column in _TABLES.items():
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (seq,))


def recount(db: Db) -> None:
    """Removes the entries of revisions that are gone, and counts the terms afresh."""
    for table, column in _TABLES.items():
        db.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT seq FROM revisions)")
    db.execute(
        """DELETE FROM corpus;
        INSERT INTO corpus SELECT language, count(*), sum(length) FROM revisions GROUP BY 1"""
    )


def _digest(fields: Fields) -> bytes:
    """The same words about another day, or in another member's confidence, are another memory."""
    content = fields.content.strip() if isinstance(fields.content, str) else fields.content
    said = [content, fields.title, fields.observed_at, fields.valid_from, fields.valid_to]
    said += [fields.private_to] if fields.private_to else []
    return digest(composed(msgspec.json.encode(said, order="sorted").decode()).encode())
