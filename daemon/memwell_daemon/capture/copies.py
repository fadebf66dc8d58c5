"""What else holds an erased memory's words: what goes with it, and what is only named."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import msgspec

from memwell_daemon.core.records import CAPTURED_FROM, CONVERSATION, EXCHANGE, Fields, Revision
from memwell_daemon.graph import links
from memwell_daemon.importers.captured import plain
from memwell_daemon.projects.permits import Permits
from memwell_daemon.projects.projects import GLOBAL
from memwell_daemon.sessions import checkpoints, sessions
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store import revisions
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import text_of
from memwell_daemon.text.terms import WORD, composed, is_unspaced, terms

SHORTEST = 16  # bytes; anything shorter is also said by chance
SHORTEST_QUOTE = 12  # characters, of a checkpoint's item
PHRASE_WORDS = 5
MOST_WORDS = 60  # of a long memory, its opening is looked for
MOST_OPENINGS = 2000
MOST_SENTENCES = 200
MOST_NAMED = 20  # of each sort

_WORD = re.compile(r"[^\W_]+")
_IN_PROJECTS = f"project IN {EACH}"
_NEARBY = f"WHERE session IN (SELECT id FROM sessions WHERE {_IN_PROJECTS})"
_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。！？；।؟]")


class Remaining(msgspec.Struct):
    """Ids. Checkpoints and scratch notes go by their sessions, and records by their subjects."""

    memories: list[str] = []
    sessions: list[str] = []
    scratch: list[str] = []
    facts: list[str] = []
    instructions: list[str] = []
    waiting: list[str] = []
    projects: list[str] = []  # the names of those whose description quotes them
    once_described: list[str] = []  # and of those whose earlier description does


def every_revision(db: Db, memories: Iterable[str]) -> list[Revision]:
    """Lists the memories' revisions, the current ones first, since any wording may be quoted."""
    where = f"r.memory IN {EACH} ORDER BY r.replaced_at IS NOT NULL, r.seq DESC"
    return revisions.select(db, where, each(memories))


def texts_of(memories: Iterable[Revision]) -> list[str]:
    return [text_of(revision.fields.content) for revision in memories]


def clear_working_copies(db: Db, erased: Sequence[Revision], permits: Permits) -> None:
    """Clears the buffered activity and scratch notes that quote what is erased.

    Buffered activity would bring the memory back, and no one else can reach a scratch note.
    """
    if not (wording := _wording(_openings(texts_of(erased)))):
        return
    homes = {revision.project for revision in erased}
    if GLOBAL in homes:
        homes = {project.seq for project in permits.select("write")}
    where = (each(homes),)
    for seq, text in db.execute(f"SELECT seq, text FROM activity {_NEARBY}", where).fetchall():
        rest, cuts = wording.subn("", composed(str(text)))
        if cuts:
            db.execute("UPDATE activity SET text = ? WHERE seq = ?", (rest, seq))
    notes = db.execute(f"SELECT seq, fields ->> 'content' FROM scratch {_NEARBY}", where)
    quoting = [seq for seq, content in notes if wording.search(composed(str(content)))]
    db.executemany("DELETE FROM scratch WHERE seq = ?", [(seq,) for seq in quoting])


def remaining(db: Db, erased: Sequence[str], projects: Sequence[int]) -> Remaining:
    """Finds what quotes an erased text, or a sentence of it.

    Those say other things too, and so whoever erases must decide about them.
    """
    passages = [*_openings(erased), *_sentences(erased)]
    if not (wording := _wording(passages)):
        return Remaining()
    within = each(projects)
    query = " OR ".join(map(_phrase, passages))
    where = f"r.seq IN (SELECT rowid FROM terms WHERE terms MATCH ?) AND +r.{_IN_PROJECTS}"
    indexed = revisions.select(db, where, query, within)
    said = [(r.memory, text) for r in indexed for text in _indexed_texts(r.fields)]
    said += _unindexed_near(db, passages, within)
    told = [(s.id, s.task or "") for s in sessions.select(db, _IN_PROJECTS, within)]
    told += [
        (checkpoint.session, text_of(msgspec.to_builtins(checkpoint.progress)))
        for checkpoint in checkpoints.select(db, _IN_PROJECTS, within)
    ]
    notes = db.execute(f"SELECT session, fields ->> 'content' FROM scratch {_NEARBY}", (within,))
    statement = "concat_ws(' ', subject, predicate, object)"
    facts = db.execute(f"SELECT id, {statement} FROM facts WHERE {_IN_PROJECTS}", (within,))
    rules = db.execute(f"SELECT id, text FROM instructions WHERE {_IN_PROJECTS}", (within,))
    records = db.execute(
        """SELECT subject, coalesce(atom, data)
        FROM inbox LEFT JOIN json_tree(iif(json_valid(data), data, NULL)) ON type = 'text'"""
    )
    described = db.execute(f"SELECT name, description FROM projects WHERE seq IN {EACH}", (within,))
    once_described = db.execute(
        f"""SELECT name, data ->> 'description' FROM projects p CROSS JOIN changes ON subject = p.id
        WHERE p.seq IN {EACH} AND data ->> 'description' != description""",
        (within,),
    )

    def quoting(texts: Iterable[Any]) -> list[str]:
        ids = [id for id, text in texts if wording.search(composed(str(text)))]
        return list(dict.fromkeys(ids))[:MOST_NAMED]

    sorts: list[Iterable[Any]] = [said, told, notes, facts, rules, records]
    return Remaining(*map(quoting, [*sorts, described, once_described]))


def _phrase(passage: str) -> str:
    """Gives the index's query for a passage. Unspaced text may run on after its last character."""
    found = terms(passage)[0]
    phrase = '"{}"'.format(" ".join(found).replace('"', '""'))
    return f"{phrase}*" if found and is_unspaced(found[-1]) else phrase


def _indexed_texts(fields: Fields) -> list[str]:
    titled = f"{fields.title or ''} {text_of(fields.content)}"
    return [titled, fields.key or "", *fields.tags, *fields.files]


def _unindexed_near(db: Db, passages: Sequence[str], projects: str) -> list[tuple[str, str]]:
    """Lists the texts in memories' metadata, sources and feedback that may quote a passage.

    No index has them, and a pattern of many passages is slow, so most are ruled out by one word.
    """
    longest = {max(_WORD.findall(passage), key=len).lower() for passage in passages}
    query = f"""SELECT memory, atom FROM (
            SELECT memory, {revisions.FIELDS_SQL} AS fields FROM revisions r WHERE {_IN_PROJECTS}
        ), json_tree(json_extract(fields, '$.metadata', '$.sources'))
        WHERE (instr(fields, '"metadata":') OR instr(fields, '"sources":')) AND type = 'text'
        UNION ALL SELECT memory, concat_ws(' ', note, query) FROM feedback f
        WHERE EXISTS (SELECT 1 FROM revisions WHERE memory = f.memory AND +{_IN_PROJECTS})"""
    return [
        (memory, text)
        for memory, text in db.execute(query, (projects, projects))
        if not text.isascii() or not longest.isdisjoint(_WORD.findall(text.lower()))
    ]


def _openings(erased: Sequence[str]) -> list[str]:
    texts = (text[: MOST_WORDS * 20] for text in erased)
    openings = dict.fromkeys(" ".join(text.split()[:MOST_WORDS]) for text in texts)
    sought = [text for text in openings if len(text.encode()) >= SHORTEST and _WORD.search(text)]
    return sought[:MOST_OPENINGS]


def _sentences(texts: Sequence[str]) -> list[str]:
    split = (part.split()[:MOST_WORDS] for text in texts for part in _SENTENCE_END.split(text))
    sentences = (" ".join(words)[: MOST_WORDS * 20] for words in split)
    long = (text for text in sentences if _length(text) >= PHRASE_WORDS and _WORD.search(text))
    return list(dict.fromkeys(islice(long, MOST_SENTENCES)))


def _length(sentence: str) -> float:
    """Counts words, but no numbers or code. In a script without spaces, two characters make one."""
    if sentence.isascii():
        return sum(map(str.isalpha, sentence.split()))
    words = WORD.findall(sentence)
    return sum(len(word) / 2 if is_unspaced(word) else word[0].isalpha() for word in words)


def _wording(passages: Sequence[str]) -> re.Pattern[str] | None:
    """The same words in the same order, whatever their case and punctuation."""
    choices = [r"[\W_]+".join(_WORD.findall(passage)) for passage in passages]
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
    """Erases each session whose checkpoints quote one of these turns.

    Checkpoints are a session's history, so its whole record goes. Its other memories stay.
    """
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
