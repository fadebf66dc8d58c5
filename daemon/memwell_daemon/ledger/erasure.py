"""What a tombstone takes with it: its subject's records and rows, and all that rests on them."""

from typing import Any

from memwell_daemon.core.records import CAPSULE, CONDENSES, PATROL
from memwell_daemon.index import vectors
from memwell_daemon.ledger import clashes, events, graph, memories, projects
from memwell_daemon.ledger.events import ACTIONS, tombstone
from memwell_daemon.store import changes, redirects
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import Db, each, each_at
from memwell_daemon.store.filters import IS_CONDENSING_SQL

# The local rows that go with a memory, and with a session.
_OF_MEMORY = (
    "uses WHERE memory = ?1",
    "anchors WHERE memory = ?1",
    "lint_errors WHERE memory = ?1",
    "note_files WHERE memory = ?1",
    "credentials WHERE memory = ?1",
    "subjects WHERE older = ?1 OR newer = ?1",
    "conflicts WHERE newer = ?1 OR older = ?1",
    "patrol_entries WHERE subject = ?1",
)
_OF_SESSION = ("holds", "shown", "injections", "scratch", "checkpoints")


def erase(db: Db, grave: Record) -> list[Record]:
    """Destroys all that the log and the tables hold of a subject but its tombstone.

    Returns the records that follow, for what rested on it.
    """
    subject = grave.subject
    first = changes.select(db, "subject = ? AND action != 'erase' ORDER BY seq LIMIT 1", subject)
    sort = ACTIONS[first[0].action].sort if first else None
    following = [
        record
        for dependent in _dependents(db, subject, sort)
        for record in of_dependent(db, dependent, events.decode(dependent), {subject})
    ]
    following += map(release, _condensings(db, subject) if sort == "memory" else ())
    if sort == "project":  # now, or its sessions would move to its heir with the rest
        for record in following:
            _remove_session(db, record.subject)
    db.execute("DELETE FROM changes WHERE subject = ? AND seq != ?", (subject, grave.seq))
    match sort:
        case "memory":
            _remove_memory(db, subject)
        case "session":
            _remove_session(db, subject)
        case "merge":
            graph.remove_merge(db, subject)
            clashes.settle(db, events.decode(first[0]).duplicate)
        case "fact":
            delete = "DELETE FROM facts WHERE id = ? RETURNING project, subject_key, predicate"
            for project, *predicate in list(db.execute(delete, (subject,))):
                graph.settle_values(db, project, *predicate)
                projects.drop_if_empty_heir(db, project)
        case "instruction":
            delete = "DELETE FROM instructions WHERE id = ? RETURNING project"
            projects.drop_if_empty_heir(db, db.execute(delete, (subject,)).get)
        case "link":
            db.execute("DELETE FROM links WHERE id = ?", (subject,))
        case "feedback":
            db.execute("DELETE FROM feedback WHERE id = ?", (subject,))
        case _:  # an heir is a project without records
            clashes.settle_projects(db, projects.erase(db, subject))
    return following


def of_dependent(db: Db, record: Record, event: Any, erased: set[str]) -> list[Record]:
    """Lists what follows for a record whose grounds are erased: nothing, if it can stand."""
    grave = [tombstone(record.subject, record.project)]
    match event:
        case events.Linked() if erased:
            is_condensing = event.relation == CONDENSES and record.author == PATROL
            if (
                is_condensing
                and event.source not in erased
                and _first_kind(db, event.source) == CAPSULE
            ):
                return [*grave, tombstone(event.source)]  # it quotes what is erased
            return grave
        case events.Merged() if event.canonical in erased and event.was_active:
            return [*grave, events.consequence(event.duplicate, events.Restored(), record)]
        case events.Merged() | events.SessionSaved() | events.FeedbackGiven() if erased:
            return grave
        case events.FeedbackGiven(memory=None) if changes.is_erased(db, event.revision):
            return grave
        case events.FactAdded(source=str(source)):
            return grave if source in erased or changes.is_erased(db, source) else []
    return []


def release(archiving: Record) -> Record:
    """Brings back an original whose capsule is erased. Out of sight, it would be lost."""
    return events.consequence(archiving.subject, events.Restored(), archiving)


def _condensings(db: Db, capsule: str) -> list[Record]:
    """Finds the records that archived a capsule's originals. In format 1, each follows its link."""
    where = f"""seq IN (SELECT seq FROM changes WHERE action = 'archive' AND data ->> 'capsule' = ?1
        UNION SELECT next.seq FROM links l CROSS JOIN changes own ON own.subject = l.id
        CROSS JOIN changes next ON next.seq = own.seq + 1
        WHERE l.source = ?1 AND {IS_CONDENSING_SQL} AND l.ended_at IS NULL
        AND next.subject = l.target AND next.action = 'archive' AND next.author = l.author)"""
    return changes.select(db, where, capsule)


def _dependents(db: Db, subject: str, sort: str | None) -> list[Record]:
    """Finds the first records of the subjects that rest on this one."""
    queries = ["SELECT id FROM facts WHERE source = ?1"]
    if sort == "memory":
        queries += [
            "SELECT id FROM merges WHERE duplicate = ?1 OR canonical = ?1",
            f"SELECT id FROM links WHERE source IN {each_at(2)} AND stated_source = ?1",
            f"SELECT id FROM links WHERE target IN {each_at(2)} AND stated_target = ?1",
            "SELECT id FROM feedback WHERE memory = ?1",
        ]
    elif sort == "project":
        queries = [
            """SELECT s.id FROM sessions s JOIN projects p ON s.project = coalesce(merged_into, seq)
            WHERE p.id = ?1 AND (SELECT project FROM changes WHERE subject = s.id LIMIT 1) = ?1"""
        ]
    parameters = (subject, each(redirects.chain(db, subject))) if sort == "memory" else (subject,)
    ids = db.execute(" UNION ".join(queries), parameters).fetchall()
    return [record for (id,) in ids for record in changes.history(db, str(id))[:1]]


def _first_kind(db: Db, memory: str) -> str | None:
    query = "SELECT kind FROM revisions WHERE memory = ? AND number = 1"
    kind: str | None = db.execute(query, (memory,)).get
    return kind


def _remove_memory(db: Db, memory: str) -> None:
    rows = list(db.execute("SELECT seq, project FROM revisions WHERE memory = ?", (memory,)))
    memories.remove_revisions(db, memory)
    for seq, _ in rows:
        vectors.erase(db, seq)
    derived = (f"{table} WHERE memory = ?1" for table in ("states", "feedback"))
    for rows_of in (*derived, *_OF_MEMORY):
        db.execute(f"DELETE FROM {rows_of}", (memory,))
    # What it had superseded stays superseded.
    update = "UPDATE states SET superseded_by = NULL WHERE superseded_by = ? RETURNING memory"
    for older in {memory, *(str(id) for (id,) in db.execute(update, (memory,)).fetchall())}:
        clashes.settle(db, older)
    for _, project in rows[:1]:
        projects.drop_if_empty_heir(db, project)


def _remove_session(db: Db, session: str) -> None:
    for table in _OF_SESSION:
        db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
    db.execute("DELETE FROM sessions WHERE id = ?", (session,))
