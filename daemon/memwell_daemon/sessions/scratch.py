"""Scratch memory: a session's own working notes, which go when it does."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import SCRATCH, Fields, Notice, Revision, new_id
from memwell_daemon.memories.writes import Draft, Outcome
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import EACH, Db, Value, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import languages
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.terms import stem, words
from memwell_daemon.text.times import now_ms

MAX_NOTES = 256
AMONG_MEMORIES = 3  # the most that a search of all kinds shows


def write(db: Db, session: Session, draft: Draft) -> Outcome:
    """Stores a scratch note. A key that the session has used replaces that note."""
    fields = draft.fields
    fields.session = session.id
    before = next(iter(_select(db, session, "key = ?", fields.key)), None)
    id = before.memory if before else new_id()
    labels = " ".join(filter(None, [fields.title, fields.key, *fields.tags]))
    terms = " ".join(_stems(f"{labels} {text_of(fields.content)}"))
    db.execute(
        "INSERT OR REPLACE INTO scratch VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (id, session.id, now_ms(), fields.key, as_json(fields), f" {terms} "),
    )
    [note] = _select(db, session, "id = ?", id)
    notices = draft.notices + _make_room(db, session)
    return Outcome("revised" if before else "created", note, notices, before)


def by_id(db: Db, session: Session | None, id: str) -> Revision | None:
    return next(iter(_select(db, session, "id = ?", id.strip().lower())), None) if session else None


def find(db: Db, session: Session | None, query: str, wanted: Filter) -> list[Revision]:
    """Finds the session's scratch notes that match a query.

    Asked for by kind, any word of the query will do; among memories, a note needs them all.
    """
    is_asked_for = SCRATCH in wanted.kinds
    if not session or wanted.session not in (None, session.id):
        return []
    if not is_asked_for and not (query and _takes_all(wanted, session.project)):
        return []
    if not query:
        return _select(db, session, "1 ORDER BY seq DESC")
    stop_words = languages.STOP_WORDS[languages.ENGLISH]
    terms = set(_stems(" ".join(word for word in words(query) if word not in stop_words)))
    held = "(SELECT count(*) FROM json_each(?2) WHERE instr(terms, ' ' || value || ' '))"
    least, most = (1, MAX_NOTES) if is_asked_for else (len(terms) or 1, AMONG_MEMORIES)
    where = f"{held} >= ?3 ORDER BY {held} DESC, seq DESC LIMIT ?4"
    return _select(db, session, where, each(terms), least, most)


def clear(db: Db, session: Session | None, ids: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns the notes that went, and the ids that were not its. The id `scratch` means all."""
    asked = [id.strip().lower() for id in ids]
    query = f"DELETE FROM scratch WHERE session = ? AND (? OR id IN {EACH}) RETURNING id"
    rows = db.execute(query, (session and session.id, SCRATCH in asked, each(asked)))
    gone = [id for (id,) in rows]
    return gone, [id for id in asked if id != SCRATCH and id not in gone]


def _takes_all(wanted: Filter, project: int) -> bool:
    """Notes cannot be filtered as revisions are, so a narrowed search leaves them out."""
    widest = Filter(projects=wanted.projects, now=wanted.now)
    rest = msgspec.structs.replace(wanted, state="active", kinds=(), privacy="own")
    is_wide = rest == widest and not wanted.kinds and wanted.state in ("active", "all")
    return is_wide and project in wanted.projects


def _make_room(db: Db, session: Session) -> list[Notice]:
    query = """DELETE FROM scratch WHERE seq IN (
        SELECT seq FROM scratch WHERE session = ? ORDER BY seq DESC LIMIT -1 OFFSET ?
    ) RETURNING id"""
    gone = [id for (id,) in db.execute(query, (session.id, MAX_NOTES))]
    message = (
        f"Scratch holds {MAX_NOTES} notes, so the oldest went. forget(ids=[scratch]) clears it."
    )
    return [Notice("scratch_full", message, gone)] if gone else []


def _stems(text: str) -> list[str]:
    """Always as English, since a query is too short to tell its language."""
    return list(dict.fromkeys(stem(word, languages.ENGLISH) for word in words(text)))


def _select(db: Db, session: Session, where: str, *parameters: Value) -> list[Revision]:
    """Notes pass for revisions. Their seqs are negative, to stay apart from the real ones."""
    query = f"SELECT seq, id, written_at, fields FROM scratch WHERE session = ? AND {where}"
    decode = msgspec.json.Decoder(Fields).decode
    return [
        Revision(
            -seq, id, 1, session.project, "active", None, session.agent, at, at, decode(fields)
        )
        for seq, id, at, fields in db.execute(query, (session.id, *parameters))
    ]
