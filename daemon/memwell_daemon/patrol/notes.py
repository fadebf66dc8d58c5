"""Memwell's own store, as the notes that the planners take."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import (
    CAPSULE,
    CAPTURED_FROM,
    CHUNK,
    CONVERSATION,
    PATROL,
    Fields,
    Revision,
)
from memwell_daemon.graph import capsules, conflicts, feedback
from memwell_daemon.graph.feedback import DOUBTS
from memwell_daemon.memories import sharing
from memwell_daemon.patrol import batches, diagnosis
from memwell_daemon.patrol.corpus import BATCH_TAG, UNIMPORTANT, Corpus, Note
from memwell_daemon.projects import projects
from memwell_daemon.store import revisions, spaces
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.revisions import FIELDS_SQL
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.distil import distil

_IN_SCOPE = f"project IN {EACH}"
_IS_LIVE = f"r.{_IN_SCOPE} AND r.replaced_at IS NULL AND r.state = 'active'"
_BULK = (*CONVERSATION, CHUNK)
_CAPTURED = f"""SELECT r.memory, l.target FROM revisions r CROSS JOIN links l ON l.source = r.memory
    WHERE {_IS_LIVE} AND r.kind NOT IN {_BULK} AND l.relation = '{CAPTURED_FROM}'"""
_decode_fields = msgspec.json.Decoder(Fields).decode


def corpus(db: Db, seqs: Sequence[int]) -> Corpus:
    """Reads these projects for the planners, without their turns and chunks."""
    scope = (each(seqs),)
    broken = f"""SELECT id FROM links l WHERE ended_at IS NULL
        AND NOT (EXISTS (SELECT 1 FROM revisions WHERE memory = l.source)
                 AND EXISTS (SELECT 1 FROM revisions WHERE memory = l.target))
        AND NOT EXISTS (
            SELECT 1 FROM revisions WHERE memory IN (l.source, l.target) AND NOT +{_IN_SCOPE})"""
    bare = f"""SELECT seq FROM entities e WHERE {_IN_SCOPE} AND NOT EXISTS (
        SELECT 1 FROM mentions m JOIN revisions r ON r.memory = m.memory WHERE m.entity = e.seq)"""
    apart = """SELECT source, target FROM links WHERE relation = 'distinct' AND ended_at IS NULL
        UNION SELECT duplicate, canonical FROM merges WHERE ended_at IS NOT NULL"""
    return Corpus(
        notes=_notes(db, seqs),
        apart=set(map(frozenset, db.execute(apart))),
        broken_links=[id for (id,) in db.execute(broken, scope)],
        bare_entities=[str(seq) for (seq,) in db.execute(bare, scope)],
        batches=batches.select(db),
    )


def bulk(db: Db, seqs: Sequence[int]) -> list[Note]:
    """Reads turns and chunks, which are only counted, and so come without their text."""
    names = projects.names(db, seqs)
    query = f"""SELECT r.memory, r.project, r.kind, r.observed_at, coalesce(u.count, 0)
        FROM revisions r LEFT JOIN uses u USING (memory) WHERE {_IS_LIVE} AND r.kind IN {_BULK}"""
    return [
        Note(id=id, text="", scope=names[project], kind=kind, written_at=at, uses=uses)
        for id, project, kind, at, uses in db.execute(query, (each(seqs),))
    ]


def evidence(db: Db, seqs: Sequence[int], now: int) -> dict[str, list[str]]:
    """Lists what the conflict log and the review list hold, by the code of its finding."""
    codes = ("conflicts", "duplicates", "overdue", "doubted", "guessed_expiry")
    found: dict[str, list[str]] = {code: [] for code in codes}
    for conflict in conflicts.open_in(db, seqs, -1):
        code = "duplicates" if conflict.kind == "duplicate" else "conflicts"
        found[code].append(diagnosis.pair(conflict.newer, conflict.older))
    for revision, assessment in feedback.due_for_review(db, seqs, now):
        reason = assessment.reasons[0]
        found[reason if reason in found else "doubted"].append(revision.memory)
    return found


def version(db: Db, memory: str) -> str:
    """Gives a stamp that changes with the memory, and with each use of it."""
    query = """SELECT (SELECT max(seq) FROM changes WHERE subject = ?1),
        coalesce((SELECT count FROM uses WHERE memory = ?1), 0),
        (SELECT max(recorded_at) FROM feedback WHERE memory = ?1)"""
    return _version(*db.execute(query, (memory,)).get)


def as_note(revision: Revision) -> Note:
    """Makes a note with just as much as a capsule's text needs."""
    text = text_of(revision.fields.content)
    return Note(id=revision.memory, text=text, written_at=revision.observed_at)


def _notes(db: Db, seqs: Sequence[int]) -> list[Note]:
    names = projects.names(db, seqs)
    contested = [c for c in conflicts.open_in(db, seqs, -1) if c.kind == "contradiction"]
    held = {id for conflict in contested for id in (conflict.newer, conflict.older)}
    held.update(id for (id,) in db.execute(f"SELECT memory FROM feedback WHERE signal IN {DOUBTS}"))
    captured: dict[str, str] = dict(db.execute(_CAPTURED, (each(seqs),)))
    shared = {seq for seq in seqs if spaces.of_project(db, seq)}
    rows = db.execute(
        f"""SELECT r.memory, r.project, r.author, r.observed_at, u.count, u.used_at,
            {FIELDS_SQL}, r.expires_at,
            (SELECT max(seq) FROM changes WHERE subject = r.memory),
            (SELECT recorded_at FROM changes WHERE seq = r.position),
            (SELECT max(recorded_at) FROM changes
             WHERE subject = r.memory AND seq > r.position AND author != '{PATROL}'
             AND action != 'use'),
            (SELECT max(recorded_at) FROM feedback WHERE memory = r.memory)
        FROM revisions r LEFT JOIN uses u USING (memory)
        WHERE {_IS_LIVE} AND r.kind NOT IN {_BULK}""",
        (each(seqs),),
    )
    notes = []
    for id, project, author, at, uses, used_at, data, expires_at, *history in rows:
        last, stored_at, changed_at, judged = history
        fields = _decode_fields(data)
        if fields.is_followed:  # its file says when it goes, and a capsule would lose its mark
            continue
        note = _note(id, names[project], fields)
        if project in shared and (revision := revisions.current(db, id)):
            note.scope += ", personal" * sharing.is_personal(db, revision)
            note.qualifier += "user" * revision.is_users_word  # no teammate's note stands for it
        note.version, note.uses = _version(last, uses or 0, judged), uses or 0
        note.written_at, note.changed_at, note.expires_at = at, changed_at, expires_at
        # An ordinary memory that was imported lately has had no chance to be used.
        watched_from = stored_at if fields.importance > UNIMPORTANT else 0
        note.seen_at = max(used_at or 0, judged or 0, watched_from) or None
        note.is_held |= id in held
        if id in captured and not (changed_at or judged):
            note.is_narration = _is_narration(note.text, revisions.current(db, captured[id]))
        if fields.kind == CAPSULE and author == PATROL:  # one that someone has edited is left so
            note.topic = str(fields.metadata.get("topic", "")) or None
            note.holds = len(capsules.originals(db, id))
        notes.append(note)
    return notes


def _is_narration(text: str, turn: Revision | None) -> bool:
    """A language model's statement is seldom a part of its turn, and so is left alone."""
    if not turn or text not in (said := text_of(turn.fields.content)).replace("**", ""):
        return False
    kept = distil(said, "user" if turn.fields.origin == "user" else "assistant").kept
    return not any(item.text == text for item in kept)


def _note(id: str, project: str, fields: Fields) -> Note:
    has_own_dates = fields.review_at is not None or fields.valid_to is not None
    qualifiers = [fields.title, fields.files, fields.valid_from, fields.valid_to, fields.review_at]
    marks = [tag.removeprefix(BATCH_TAG) for tag in fields.tags if tag.startswith(BATCH_TAG)]
    return Note(
        id=id,
        text=text_of(fields.content),
        scope=f"{project}, private to {fields.private_to}" if fields.private_to else project,
        kind=fields.kind,
        importance=fields.importance,
        is_kind_guessed=fields.kind == "intent" and not fields.may_expire,
        tags=[tag for tag in fields.tags if not tag.startswith(BATCH_TAG)],
        is_pinned=fields.pinned,
        is_held=bool(fields.key or fields.private_to or has_own_dates),
        is_prose=isinstance(fields.content, str),
        key=fields.key,
        qualifier=as_json(qualifiers) if any(qualifiers) else "",
        batch=marks[-1] if marks else None,
    )


def _version(last_change: int | None, uses: int, last_feedback: int | None) -> str:
    return f"{last_change} {uses} {last_feedback}"
