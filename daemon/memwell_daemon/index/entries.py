"""A revision's entries in the derived tables: its row, tags, dates and terms."""

import msgspec

from memwell_daemon.core.records import Fields, Revision, digest
from memwell_daemon.index import named_files, vectors
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import MAX_DATES, dates_in, text_of
from memwell_daemon.text.forms import Form, form_of
from memwell_daemon.text.terms import composed, fold, terms
from memwell_daemon.text.times import from_ms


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


def add(db: Db, revision: Revision, entries: Entries) -> None:
    fields, seq = revision.fields, revision.seq
    position = seq
    if revision.number > 1:
        position = db.execute(
            """UPDATE revisions SET replaced_at = ? WHERE memory = ? AND replaced_at IS NULL
            RETURNING position""",
            (revision.recorded_at, revision.memory),
        ).get
        if fields.private_to:  # or a look into the past would show it to everyone
            update = "UPDATE revisions SET private_to = ? WHERE memory = ? AND private_to IS NULL"
            db.execute(update, (fields.private_to, revision.memory))
    # OR FAIL spares a statement journal, which would make FTS5 flush a segment for each row.
    db.execute(
        f"""INSERT OR FAIL INTO revisions (
            seq, memory, number, position, project, recorded_at, observed_at, author,
            valid_from, valid_to, expires_at, review_at, kind, importance, pinned,
            key, title, thread, speaker, private_to, session, window, branch,
            language, form, length, digest
        ) VALUES (?{", ?" * 26})""",
        (
            *(seq, revision.memory, revision.number, position, revision.project),
            *(revision.recorded_at, revision.observed_at, revision.author),
            *(fields.valid_from, fields.valid_to, fields.expires_at, fields.review_at),
            *(fields.kind, fields.importance, fields.pinned),
            *(fields.key, fields.title and fold(fields.title), fields.thread, fields.speaker),
            *(fields.private_to, fields.session, fields.window, fields.branch),
            *(entries.language, entries.form, entries.length, entries.digest),
        ),
    )
    _add_text(db, revision, entries)
    vectors.mark_pending(db, seq)


def rebuild(db: Db, revision: Revision) -> None:
    entries = derive(revision.fields, revision.observed_at)
    _remove_text(db, revision.seq)
    update = "UPDATE revisions SET language = ?, form = ?, length = ? WHERE seq = ?"
    db.execute(update, (entries.language, entries.form, entries.length, revision.seq))
    _add_text(db, revision, entries)


def remove(db: Db, seq: int) -> list[int]:
    """Returns the keys to take out of the vector indexes."""
    _remove_text(db, seq)
    db.execute("DELETE FROM revisions WHERE seq = ?", (seq,))
    return vectors.erase(db, seq)


def take_back(db: Db, seq: int) -> list[int]:
    """As `remove`, for a memory's latest revision: the one before is current again."""
    db.execute(
        """UPDATE revisions SET replaced_at = NULL
        WHERE (memory, number) = (SELECT memory, number - 1 FROM revisions WHERE seq = ?)""",
        (seq,),
    )
    return remove(db, seq)


def _add_text(db: Db, revision: Revision, entries: Entries) -> None:
    seq = revision.seq
    db.execute(
        """INSERT INTO terms (rowid, head, body) VALUES (?, ?, ?);
        INSERT OR FAIL INTO corpus VALUES (?, 1, ?)
        ON CONFLICT DO UPDATE SET revisions = revisions + 1, length = length + excluded.length""",
        (seq, entries.head, entries.body, entries.language, entries.length),
    )
    for tag in revision.fields.tags:
        db.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", (seq, fold(tag)))
    for mention in entries.dates:
        db.execute("INSERT OR FAIL INTO dates VALUES (?, ?, ?, ?)", (seq, *mention))
    named_files.add(db, revision)


def _remove_text(db: Db, seq: int) -> None:
    db.execute(
        """UPDATE corpus SET revisions = revisions - 1, length = corpus.length - r.length
        FROM revisions r WHERE r.seq = ? AND r.language = corpus.language""",
        (seq,),
    )
    for table, column in (("terms", "rowid"), ("tags", "revision"), ("dates", "revision")):
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (seq,))
    named_files.remove(db, seq)


def _digest(fields: Fields) -> bytes:
    """The same words about another day, or in another member's confidence, are another memory."""
    content = fields.content.strip() if isinstance(fields.content, str) else fields.content
    said = [content, fields.title, fields.observed_at, fields.valid_from, fields.valid_to]
    said += [fields.private_to] if fields.private_to else []
    return digest(composed(msgspec.json.encode(said, order="sorted").decode()).encode())
