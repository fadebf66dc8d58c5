"""What of a project another person may have, and what of theirs this store may take.

Sync and `export --shareable` both go by these rules.
"""

from collections.abc import Callable

import msgspec

from memwell_daemon.core.records import CONVERSATION, ID, Fields
from memwell_daemon.ledger import checks, events
from memwell_daemon.ledger.events import ACTIONS
from memwell_daemon.memories import sharing
from memwell_daemon.store import changes, redirects, revisions, spaces
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json, text_of

IsShared = Callable[[str], bool]  # of a subject

_SORTS = ("memory", "link", "merge", "feedback", "fact", "instruction")


def may_leave(db: Db, first: Record, is_shared: IsShared) -> bool:
    """Tells whether a subject of a shared project is shared too. `first` is its first record."""
    if ACTIONS[first.action].sort not in _SORTS:
        return False
    if first.action != "revise":
        return all(map(is_shared, _grounds(db, events.decode(first))))
    if not (note := revisions.current(db, first.subject)) or not note.fields.is_shareable:
        return False
    # Format 1 did not mark what it had captured, or the capsules of that.
    query = """SELECT 1 FROM links WHERE relation = 'captured_from' AND source IN (
        SELECT ?1 UNION SELECT target FROM links WHERE source = ?1 AND relation = 'condenses')"""
    return note.fields.personal is False or not db.execute(query, (first.subject,)).get


def subjects_of(db: Db, project: int) -> set[str]:
    """Finds all of this user's in a project that another person may have."""
    query = """SELECT subject FROM changes WHERE action != 'erase' AND project IN (
            SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1)
        GROUP BY subject ORDER BY NOT max(action = 'revise'), min(seq)"""
    leaving: set[str] = set()
    # What sync has passed over stays too, such as the notes that a joiner had before.
    passed = db.execute("SELECT scanned FROM hub").get if spaces.of_project(db, project) else 0
    for (subject,) in db.execute(query, (project,)).fetchall():
        first = changes.history(db, str(subject))[0]
        standing = spaces.shared(db, first.subject)
        is_kept = standing.is_withdrawn if standing else first.seq <= passed
        if not (first.is_teammates or is_kept) and may_leave(db, first, leaving.__contains__):
            leaving.add(first.subject)
    return leaving


def dependents(db: Db, memory: str) -> list[Record]:
    """Finds the first records of the links, merges, feedback and facts that rest on a memory."""
    query = """SELECT id FROM links WHERE source = ?2 AND stated_source = ?1
        UNION SELECT id FROM links WHERE target = ?2 AND stated_target = ?1
        UNION SELECT id FROM merges WHERE duplicate = ?1 OR canonical = ?1
        UNION SELECT id FROM feedback WHERE memory = ?1
        UNION SELECT id FROM facts WHERE source = ?1"""
    ids = db.execute(query, (memory, redirects.canonical(db, memory))).fetchall()
    return [first for (id,) in ids for first in changes.history(db, str(id))[:1]]


def as_shared(db: Db, record: Record, project: str, is_shared: IsShared) -> Record:
    """Gives a record as another person gets it: in the shared project, with nothing personal."""
    event = events.decode(record)
    match event:
        case Fields() if _stays_behind(db, record):
            event = _first_shareable(db, record)
        case events.Superseded() if not is_shared(event.by):
            event = events.Archived()
        case events.FeedbackGiven():
            event.query = None
    if isinstance(event, Fields):  # on a teammate's note, these hold for this person alone
        event.private_to, event.personal = None, False if event.personal is False else None
    if hasattr(event, "project"):
        event.project = project
    action, data = events.encode(event)
    if action == record.action and data:  # a later version may have written fields of its own
        known = {*event.__struct_fields__}
        more = {k: v for k, v in msgspec.json.decode(record.data or "{}").items() if k not in known}
        data = as_json(msgspec.json.decode(data) | more) if more else data
    return msgspec.structs.replace(record, action=action, data=data, project=project)


def earlier_wordings(db: Db, memory: str) -> list[str]:
    """Lists what a note no longer says, but whoever gets it would find in its history."""
    note, history = revisions.current(db, memory), changes.history(db, memory)
    if not note or note.number == 1:
        return []
    leaving = (r for r in history if r.action == "revise" and not _stays_behind(db, r))
    texts = dict.fromkeys(text_of(events.decode(record).content) for record in leaving)
    return [text for text in texts if text != text_of(note.fields.content)]


def objection(db: Db, record: Record, project: str, is_shared: IsShared) -> str | None:
    """Says why another person's record has no place in a project, if it has none.

    Whatever it changes or rests on must be shared there, or else not be known here at all.
    """
    if problem := checks.problem_with(record):
        return problem
    if ACTIONS[record.action].sort not in (*_SORTS, None):
        return f"A teammate sent a record of a {ACTIONS[record.action].sort}, which is personal."
    event = events.decode(record)
    if isinstance(event, Fields) and (event.private_to or event.personal):
        return "It would make a shared note personal."
    if isinstance(event, Fields) and event.kind in CONVERSATION:  # it would quote "the user"
        return "A teammate sent a part of a conversation, which is personal."
    if getattr(event, "project", project) != project:
        return "It names another project than the shared one."
    touched = [record.subject, *_grounds(db, event)]
    touched += [event.by] if isinstance(event, events.Superseded) else []
    if any(not is_shared(id) and (id == "global" or changes.knows(db, id)) for id in touched):
        return "It concerns something that is not shared in that project."
    return None


def _grounds(db: Db, event: object) -> list[str]:
    match event:
        case events.Linked():
            return [event.source, event.target]
        case events.Merged():
            return [event.duplicate, event.canonical]
        case events.FeedbackGiven(memory=str(memory)):
            return [memory]
        case events.FeedbackGiven():
            return [r.subject for r in changes.select(db, "id = ? LIMIT 1", event.revision)]
        case events.FactAdded(source=str(source)) if ID.fullmatch(source):
            return [source] if changes.knows(db, source) else []
    return []


def _stays_behind(db: Db, revision: Record) -> bool:
    """Tells whether a revision is personal, or older than the one that its author shared."""
    query = """SELECT max(data ->> 'shared_from') FROM changes
        WHERE subject = ? AND action = 'revise' AND person NOT GLOB '@*'"""
    beginning = 0 if revision.is_teammates else db.execute(query, (revision.subject,)).get or 0
    is_earlier = (events.decode(revision).shared_from or 0) < beginning
    return is_earlier or sharing.is_personal_revision(db, revision)


def _first_shareable(db: Db, record: Record) -> Fields:
    """Gives what stands in for a revision that stays behind: the first shared one that follows it.

    For an edit that another device made meanwhile, that is the note as the two have merged.
    """
    line = {record.id}
    for later in changes.history(db, record.subject):
        if not line.isdisjoint(later.parents.split()):
            line.add(later.id)
            fields: Fields | None = events.decode(later) if later.action == "revise" else None
            if fields and fields.is_shareable and not _stays_behind(db, later):
                return fields
    note = revisions.current(db, record.subject)
    now = msgspec.structs.replace(note.fields) if note and note.fields.is_shareable else None
    return now or Fields(content="(withheld)")
