"""What else holds an erased memory's words: what goes with it, and what is only named."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from memwell_daemon.core.records import CAPTURED_FROM, CONVERSATION, EXCHANGE, Revision
from memwell_daemon.graph import links
from memwell_daemon.importers.captured import plain
from memwell_daemon.projects.permits import Permits
from memwell_daemon.projects.projects import GLOBAL
from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store import revisions
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import text_of
from memwell_daemon.text.terms import composed, terms

SHORTEST = 16  # bytes; anything shorter is also said by chance
SHORTEST_QUOTE = 12  # characters, of a checkpoint's item
PHRASE_WORDS = 5
MOST_WORDS = 60  # of a long memory, its opening is looked for
MOST_NAMED = 20

_WORD = re.compile(r"\w+")
_IN_PROJECTS = f"project IN {EACH}"


class Copies(msgspec.Struct, omit_defaults=True):
    memories: list[str] = []
    sessions: list[str] = []


def clear_working_copies(db: Db, erased: Sequence[Revision], permits: Permits) -> None:
    """Buffered activity would bring the memory back, and no one else can reach a scratch note."""
    if not (wording := _wording(erased)):
        return
    homes = {revision.project for revision in erased}
    if GLOBAL in homes:
        homes = {project.seq for project in permits.select("write")}
    nearby = f"WHERE session IN (SELECT id FROM sessions WHERE {_IN_PROJECTS})"
    where = (each(homes),)
    for seq, text in db.execute(f"SELECT seq, text FROM activity {nearby}", where).fetchall():
        rest, cuts = wording.subn("", composed(str(text)))
        if cuts:
            db.execute("UPDATE activity SET text = ? WHERE seq = ?", (rest, seq))
    notes = db.execute(f"SELECT seq, fields ->> 'content' FROM scratch {nearby}", where)
    quoting = [seq for seq, content in notes if wording.search(composed(str(content)))]
    db.executemany("DELETE FROM scratch WHERE seq = ?", [(seq,) for seq in quoting])


def remaining(db: Db, erased: Sequence[Revision], projects: Sequence[int]) -> Copies:
    """They say other things too, and so whoever erases must decide about them."""
    if not (wording := _wording(erased)):
        return Copies()
    phrases = (" ".join(terms(opening)[0]) for opening in _openings(erased))
    query = " OR ".join('body: "{}"'.format(phrase.replace('"', '""')) for phrase in phrases)
    where = f"r.seq IN (SELECT rowid FROM terms WHERE terms MATCH ?) AND +r.{_IN_PROJECTS}"
    said = [
        (r.memory, text_of(r.fields.content))
        for r in revisions.select(db, where, query, each(projects))
    ]
    told = [(s.id, s.task or "") for s in sessions.select(db, _IN_PROJECTS, each(projects))]
    told += [
        (checkpoint.session, text_of(msgspec.to_builtins(checkpoint.progress)))
        for checkpoint in checkpoints.select(db, _IN_PROJECTS, each(projects))
    ]

    def quoting(texts: list[tuple[str, str]]) -> list[str]:
        return list(dict.fromkeys(id for id, text in texts if wording.search(text)))[:MOST_NAMED]

    return Copies(quoting(said), quoting(told))


def _openings(erased: Sequence[Revision]) -> list[str]:
    texts = (text_of(revision.fields.content)[: MOST_WORDS * 20] for revision in erased)
    openings = (" ".join(text.split()[:MOST_WORDS]) for text in texts)
    return [text for text in openings if len(text.encode()) >= SHORTEST and _WORD.search(text)]


def _wording(erased: Sequence[Revision]) -> re.Pattern[str] | None:
    """The same words in the same order, whatever their case and punctuation."""
    choices = [r"\W+".join(_WORD.findall(opening)) for opening in _openings(erased)]
    return re.compile("|".join(choices), re.I) if choices else None


def with_statements(db: Db, memories: Sequence[Revision]) -> list[Revision]:
    """Adds the exchanges and statements that quote the turns among them."""
    copies = (
        (revisions.current(db, link.source), turn)
        for turn in memories
        if turn.fields.kind == "turn"
        for link in links.select(db, "target = ? AND relation = ?", turn.memory, CAPTURED_FROM)
    )
    unchanged = [
        c
        for c, turn in copies
        if c and c.project == turn.project
        if c.number == 1 or c.fields.kind == EXCHANGE or _quotes(c.fields.content, turn)
    ]
    going = [*memories, *unchanged, *_exchanges_of(db, memories)]
    return list({revision.memory: revision for revision in going}.values())


def _exchanges_of(db: Db, statements: Sequence[Revision]) -> list[Revision]:
    """The hooks would go on telling a statement's words from the exchange that it was said in."""
    where = f"""r.kind = '{EXCHANGE}' AND r.replaced_at IS NULL AND +r.project = ?2
        AND r.memory IN (SELECT theirs.source
            FROM links own CROSS JOIN links theirs USING (target, relation)
            WHERE own.source = ?1 AND relation = '{CAPTURED_FROM}')"""
    notes = (each for each in statements if each.fields.kind not in CONVERSATION)
    return [found for r in notes for found in revisions.select(db, where, r.memory, r.project)]


def erase_checkpoints_quoting(
    db: Db, roster: Roster, memories: Sequence[Revision], author: str, permits: Permits
) -> None:
    """Checkpoints are a session's history, so its whole record goes. Its other memories stay."""
    quoting = {
        session
        for turn in memories
        if turn.fields.kind == "turn"
        for session in _sessions_of(db, turn)
        for checkpoint in checkpoints.select(db, "session = ?", session)
        if permits.allows(sessions.require(db, session).project, "write")
        for value in msgspec.structs.astuple(checkpoint.progress)
        for line in (value if isinstance(value, list) else [value])
        for text in {line, *line.split("; ")}  # a list's items are joined so, and may be short
        if len(text) >= SHORTEST_QUOTE and (_quotes(text, turn) or _shares_a_phrase(text, turn))
    }
    for session in quoting:
        roster.release(db, session)
        sessions.erase(db, session, author)


def _sessions_of(db: Db, turn: Revision) -> set[str]:
    """An imported turn names its session only by its thread."""
    client, _, conversation = (turn.fields.thread or "").partition(":")
    imported = sessions.by_external_id(db, client, conversation)
    return set(filter(None, [turn.fields.session, imported.id if imported else None]))


def _shares_a_phrase(text: str, turn: Revision) -> bool:
    """A checkpoint's line may join words of several turns, so its opening does not tell."""
    words = _WORD.findall(plain(text))
    said = " ".join(_WORD.findall(plain(text_of(turn.fields.content))))
    phrases = (" ".join(words[n : n + PHRASE_WORDS]) for n in range(len(words) - PHRASE_WORDS + 1))
    is_whole = len(said) >= SHORTEST_QUOTE and said in " ".join(words)
    return is_whole or any(phrase in said for phrase in phrases)


def _quotes(text: Any, turn: Revision) -> bool:
    return plain(text_of(text))[:30] in plain(text_of(turn.fields.content))
