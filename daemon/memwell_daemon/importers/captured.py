"""Stores the statements and exchanges that were taken from turns, and links them to those."""

from collections.abc import Iterable, Iterator

from memwell_daemon import ledger
from memwell_daemon.core.records import CAPTURED_FROM, CONVERSATION, Project, Revision, derived_id
from memwell_daemon.graph import links
from memwell_daemon.importers.batches import Item
from memwell_daemon.importers.rows import Edge
from memwell_daemon.ledger import events
from memwell_daemon.memories import checks, writes
from memwell_daemon.memories.writes import Draft, Outcome
from memwell_daemon.projects import projects
from memwell_daemon.projects.permits import Permits
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import now_ms

CONTINUES = "continues"


def complete(db: Db, project: Project, item: Item, turn: str, permits: Permits) -> list[Outcome]:
    """Links a turn that has just been stored, and stores its statements."""
    author = item.draft.author
    if item.follows and revisions.current(db, earlier := derived_id(project.id, item.follows)):
        links.add(db, events.Linked(turn, CONTINUES, earlier), author)
    outcomes = []
    for number, draft in enumerate(item.statements):
        id = derived_id(project.id, item.identity, str(number))
        is_own = plain(draft.fields.content) in plain(item.draft.fields.content)
        earlier_turns = [] if is_own else _stored_turns(db, project, item.quoted)
        if changes.knows(db, id) or earlier_turns is None:
            continue
        for name in ("session", "window", "branch"):
            setattr(draft.fields, name, getattr(item.draft.fields, name))
        outcomes.append(keep(db, project, draft, item.draft.fields.speaker, id, permits))
        if outcomes[-1].status == "created":
            for source in (turn, *earlier_turns):
                links.add(db, events.Linked(id, CAPTURED_FROM, source), author)
    return outcomes


def _stored_turns(db: Db, project: Project, identities: Iterable[str]) -> list[str] | None:
    """Gives the ids of those that were stored, or None if one has been erased since."""
    ids = (derived_id(project.id, identity) for identity in identities)
    turns = [id for id in ids if changes.knows(db, id)]
    return turns if all(revisions.current(db, turn) for turn in turns) else None


def keep_exchange(db: Db, project: Project, item: Item) -> Outcome | None:
    """Stores an exchange, or what it has grown into, unless someone has put it or a turn aside."""
    id, draft = derived_id(project.id, item.identity), item.draft
    quoted = (tie.target for tie in item.ties if isinstance(tie, Edge))
    if (turns := _stored_turns(db, project, quoted)) is None:
        return None
    if not changes.knows(db, id):
        outcome = writes.remember(db, project, draft, id)
    elif (before := revisions.current(db, id)) and _is_untouched(before, draft):
        grown = {name: getattr(draft.fields, name) for name in ("content", "files", "observed_at")}
        outcome = writes.next_revision(db, before, grown, draft.author)
    else:
        return None
    for turn in turns if outcome.status != "duplicate" else ():
        if not changes.knows(db, link := derived_id(id, CAPTURED_FROM, turn)):
            ledger.record(db, None, events.Linked(id, CAPTURED_FROM, turn), draft.author, link)
    return outcome


def _is_untouched(before: Revision, draft: Draft) -> bool:
    """A forked transcript holds the start of an exchange, and must not shrink it."""
    is_behind = (draft.fields.observed_at or before.observed_at) < before.observed_at
    return before.state == "active" and before.author == draft.author and not is_behind


def keep(
    db: Db,
    project: Project,
    draft: Draft,
    role: str | None = None,
    id: str | None = None,
    permits: Permits | None = None,
) -> Outcome:
    """Stores a statement unless it has been said before: here, or in global if that may be read.

    An agent repeats what it was told, so only others can bring back what has been put aside.
    """
    shared = projects.GLOBAL if permits and permits.allows(projects.GLOBAL) else project.seq
    for known in _worded_alike(db, (project.seq, shared), draft):
        if role == "assistant" or (_still_holds(db, known) and not known.person):
            return Outcome("duplicate", known, [])
    draft.fields.personal = draft.fields.is_captured = True
    outcome = writes.remember(db, project, draft, id)
    checks.check(db, outcome)
    return outcome


def _worded_alike(db: Db, among: tuple[int, int], draft: Draft) -> Iterator[Revision]:
    """An exact repeat has the same time too, so these are found by their terms."""
    if not draft.entries.body:
        return
    phrase = 'body: ^"{}"'.format(draft.entries.body.replace('"', '""'))
    where = f"""r.seq IN (SELECT rowid FROM terms WHERE terms MATCH ?)
        AND +r.project IN (?, ?) AND +r.kind NOT IN {CONVERSATION} AND +r.private_to IS NULL"""
    for known in revisions.select(db, where, phrase, *among):
        if plain(text_of(known.fields.content)) == plain(draft.fields.content):
            yield known


def _still_holds(db: Db, known: Revision) -> bool:
    return known.state_at(now_ms()) == "active" and revisions.current(db, known.memory) == known


def plain(text: str) -> str:
    return one_line(text.replace("**", "").replace("’", "'")).casefold().rstrip(".!。…")
