"""Keeps a project's memories in step with the notes in its files."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from memwell_daemon.core.records import (
    CONVERSATION,
    TO_BE_DONE,
    Fields,
    Project,
    Revision,
    derived_id,
)
from memwell_daemon.importers.notes import rules
from memwell_daemon.importers.parts import AUTHOR
from memwell_daemon.index import entries
from memwell_daemon.memories import states, writes
from memwell_daemon.memories.writes import Draft, Outcome
from memwell_daemon.store import changes, note_files, revisions
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.note_files import NoteFile
from memwell_daemon.text.content import text_of

SHARED_BY_AN_EDIT = 0.5  # of the words of both; with fewer, one note went and another came
MOST_COMPARED = 200
MOST_LINES = 50


class Keeping:
    """Serves one reading of some files. Call its methods inside a write."""

    def __init__(self) -> None:
        self._met: defaultdict[str, set[str]] = defaultdict(set)  # the ids in each file
        self._arrived: defaultdict[str, list[str]] = defaultdict(list)  # those new to the project

    def store(
        self, db: Db, project: Project, identity: str, draft: Draft, file: NoteFile
    ) -> Outcome | None:
        """Stores a file's note. None if there is nothing to do, as for one that was forgotten."""
        id = _id(db, project, identity)
        draft.fields.from_file = file.name
        self._met[file.path].add(id)
        text = text_of(draft.fields.content)
        twin = _twin(db, project, text)
        is_unwanted = twin != id and bool(twin) and _is_forgotten(db, twin)
        if twin != id and not is_unwanted:  # a tombstone has no words, so note them now
            _note_repeat(db, derived_id(project.id, rules.wording(text)), id)
        if not changes.knows(db, id):
            if is_unwanted or _holds_erased(db, project, text):
                return None
            if _is_repeat(db, project, id, draft):
                return None
            outcome = writes.remember(db, project, draft, id)
            note_files.hold(db, outcome.revision.memory, file)
            self._arrived[file.path].append(outcome.revision.memory)
            return outcome
        if not (before := revisions.current(db, id)) or _is_rewritten(before, draft):
            return None
        note_files.hold(db, id, file)
        if _was_read_later_elsewhere(db, id, file):
            return None
        if before.state == "active":
            return _brought_up_to_date(db, before, draft)
        if not _has_left_its_files(db, id) or _is_erased(db, twin):
            return None
        states.reactivate(db, before, AUTHOR)
        self._arrived[file.path].append(id)
        return _brought_up_to_date(db, before, draft) or Outcome("revised", before, [])

    def settle(self, db: Db, projects: Sequence[int], path: str) -> int:
        """Ends the notes that have left a file, or whose file has left a folder, and counts them.

        A note stays while any other file has it.
        """
        query = f"""SELECT DISTINCT memory, path FROM note_files CROSS JOIN revisions USING (memory)
            WHERE (path = ?1 OR path BETWEEN ?1 || '/' AND ?1 || '0') AND +project IN {EACH}"""
        ended = 0
        for memory, held_at in list(db.execute(query, (path, each(projects)))):
            if memory in self._met[held_at] or (held_at != path and os.path.exists(held_at)):
                continue
            note_files.release(db, memory, held_at)
            note = revisions.current(db, memory)
            if not note or note.state != "active":
                continue
            if holders := note_files.holding(db, memory):
                if all(file.name != note.fields.from_file for file in holders):
                    writes.next_revision(db, note, {"from_file": holders[0].name}, AUTHOR)
            elif not self._replace(db, note, path):
                ended += states.archive(db, note, AUTHOR)
        if self._arrived[path]:
            for note in _of_unknown_files(db, projects):
                self._replace(db, note, path)
        return ended

    def _replace(self, db: Db, note: Revision, path: str) -> bool:
        """Supersedes a note by the new one that is most like it, if that can be its edit."""
        arrived = (revisions.current(db, id) for id in self._arrived[path][:MOST_COMPARED])
        scored = [
            (_shared_words(note, other), other)
            for other in arrived
            if other and other.project == note.project
        ]
        share, edited = max(scored, key=lambda pair: pair[0], default=(0.0, note))
        if share < SHARED_BY_AN_EDIT:
            return False
        self._arrived[path].remove(edited.memory)
        states.supersede(db, note.memory, edited, AUTHOR)
        if note.fields.pinned:
            writes.next_revision(db, edited, {"pinned": True}, AUTHOR)
        return True


def known_as(db: Db, project: Project, identity: str, formerly: str | None) -> str:
    """Gives the identity to store a note under, which is its former one if the project has that."""
    return formerly if formerly and changes.knows(db, _id(db, project, formerly)) else identity


def paths_of(db: Db, project: int, checkout: str | None) -> list[str]:
    """Lists the files with a project's notes that are followed, or that lie in this checkout."""
    query = """SELECT DISTINCT path FROM note_files CROSS JOIN revisions USING (memory)
        WHERE +project = ? AND (is_followed OR checkout = ?)"""
    return [path for (path,) in db.execute(query, (project, checkout))]


def _id(db: Db, project: Project, identity: str) -> str:
    """A note that was stored, or erased, in a project that has since been merged keeps its id."""
    merged = db.execute("SELECT id FROM projects WHERE merged_into = ?", (project.seq,))
    ids = [derived_id(id, identity) for id in (project.id, *(str(id) for (id,) in merged))]
    return next((id for id in ids if changes.knows(db, id)), ids[0])


def _twin(db: Db, project: Project, text: str) -> str:
    """Finds the note that was last read with these words, however punctuated. "" if none was."""
    return _repeated(db, derived_id(project.id, rules.wording(text)))


def _repeated(db: Db, id: str) -> str:
    return str(db.execute("SELECT memory FROM note_repeats WHERE note = ?", (id,)).get or "")


def _note_repeat(db: Db, id: str, memory: str) -> None:
    db.execute("INSERT OR REPLACE INTO note_repeats VALUES (?, ?)", (id, memory))


def _is_erased(db: Db, id: str) -> bool:
    """Tells whether a note has been erased, or the memory that it only repeated."""
    return bool(id) and any(changes.is_erased(db, each) for each in (id, _repeated(db, id)))


def _is_forgotten(db: Db, id: str) -> bool:
    note = revisions.current(db, id)
    is_put_away = note and note.state != "active" and not _has_left_its_files(db, id)
    return bool(is_put_away) or _is_erased(db, id)


def _holds_erased(db: Db, project: Project, text: str) -> bool:
    """Tells whether it is an erased rule that has gained lines above or below, or a full stop."""
    lines = text.split("\n")
    cuts = range(1, min(len(lines), MOST_LINES))
    parts = ["\n".join(part) for cut in cuts for part in (lines[:cut], lines[-cut:])]
    parts += [text.rstrip("."), f"{text}."]  # what was erased elsewhere has no twin here
    return any(
        changes.is_erased(db, _id(db, project, rules.identity(part)))
        or _is_erased(db, _twin(db, project, part))
        for part in parts
    )


def _is_repeat(db: Db, project: Project, id: str, draft: Draft) -> bool:
    """Tells whether another memory has the note's very words, or had them and was erased."""
    earlier = _repeated(db, id)
    if earlier and changes.is_erased(db, earlier):
        return True
    # A digest covers the title and the date too, which a memory seldom shares with a file.
    digests = draft.entries.digest, entries.derive(Fields(content=draft.fields.content), 0).digest
    where = f"""r.digest IN (?, ?) AND +r.project = ? AND r.replaced_at IS NULL
        AND r.state = 'active' AND +r.kind NOT IN {CONVERSATION} AND r.expires_at IS NULL"""
    alike = revisions.select(db, where, *digests, project.seq)
    repeated = next((other for other in alike if not other.fields.is_followed), None)
    if repeated and repeated.memory != earlier:
        _note_repeat(db, id, repeated.memory)
    return bool(repeated)


def _is_rewritten(before: Revision, draft: Draft) -> bool:
    """Someone has revised its text, so it is theirs now, and no longer the file's."""
    return not before.fields.is_followed and _words(before) != text_of(draft.fields.content).split()


def _was_read_later_elsewhere(db: Db, memory: str, file: NoteFile) -> bool:
    """Tells whether another machine has changed the note from its copy of the file, since this one
    was last written. Or two checkouts would undo each other at each start.
    """
    last, store = changes.last_edit(db, memory), db.execute("SELECT id FROM store").get
    if not last or last.author != AUTHOR or last.store == store or not last.parents:
        return False
    with suppress(OSError):
        return os.stat(file.path).st_ctime * 1000 < last.recorded_at
    return False


def _has_left_its_files(db: Db, memory: str) -> bool:
    """Tells whether that is why it is not active, and not that somebody put it away."""
    where = "subject = ? AND action IN ('archive', 'supersede') ORDER BY seq DESC LIMIT 1"
    return [record.author for record in changes.select(db, where, memory)] == [AUTHOR]


def _brought_up_to_date(db: Db, before: Revision, draft: Draft) -> Outcome | None:
    """Takes what the file says now. Of several files, the one that the note names has the word."""
    old, new = before.fields, draft.fields
    names = {file.name for file in note_files.holding(db, before.memory)}
    is_in_worktree = (old.from_file or "").startswith(f"{new.from_file} in ")
    if old.from_file != new.from_file and old.from_file in names and not is_in_worktree:
        return None
    given = {name: getattr(new, name) for name in ("from_file", "title", "files")}
    if _words(before) != text_of(new.content).split():
        given |= {"content": new.content, "kind": new.kind, "observed_at": new.observed_at}
    if not old.is_followed and old.kind in TO_BE_DONE:
        given |= {"kind": new.kind, "importance": new.importance}
    outcome = writes.next_revision(db, before, given, draft.author)
    return outcome if outcome.status == "revised" else None


def _of_unknown_files(db: Db, projects: Sequence[int]) -> list[Revision]:
    """Lists the rules that format 1 imported without noting their file, and that none has shown."""
    where = f"""r.seq IN (SELECT revision FROM tags WHERE tag = ?) AND +r.project IN {EACH}
        AND r.replaced_at IS NULL AND r.state = 'active' AND NOT {note_files.IS_HELD_SQL} LIMIT ?"""
    found = revisions.select(db, where, rules.NAME, each(projects), MOST_COMPARED)
    return [
        note
        for note in found
        if not note.fields.is_followed
        and note.memory == derived_id(note.fields.project, rules.identity(note.fields.content))
    ]


def _words(note: Revision) -> list[str]:
    return text_of(note.fields.content).split()


def _shared_words(one: Revision, other: Revision) -> float:
    ours, theirs = ({word.strip(".,:;").lower() for word in _words(n)} for n in (one, other))
    return len(ours & theirs) / len(ours | theirs)
