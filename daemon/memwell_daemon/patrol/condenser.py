"""Capsules in Memwell's store: making one, and keeping it true to the originals that it holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from memwell_daemon import ledger
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CAPSULE, CONDENSES, PATROL, Fields, Revision, derived_id
from memwell_daemon.graph import capsules, links
from memwell_daemon.ledger import events
from memwell_daemon.memories import fields, sharing, states, writes
from memwell_daemon.memories.arguments import Remember, Revise
from memwell_daemon.patrol import notes
from memwell_daemon.patrol.corpus import BATCH_TAG, UNIMPORTANT
from memwell_daemon.patrol.planners import summary
from memwell_daemon.projects import projects
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.filters import IS_CONDENSING_SQL
from memwell_daemon.text.times import iso, now_ms

MOST_TAGS = 8

# These say something of one memory alone.
_NOT_INHERITED = (CONDENSES, "distinct", "supersedes", "captured_from")


def condense(db: Db, originals: Sequence[Revision], topic: str, into: Revision | None) -> str:
    """Returns the capsule's id."""
    capsule = into or _new(db, originals, topic)
    for original in originals:
        states.archive(db, original, PATROL, capsule.memory)
        link = events.Linked(capsule.memory, CONDENSES, original.memory)
        links.add(db, link, PATROL, _free_id(db, CONDENSES, capsule.memory, original.memory))
    _inherit_links(db, capsule.memory, originals)
    if into:
        if _personal(db, originals):
            into = writes.next_revision(db, into, {"personal": True}, PATROL).revision
        _rewrite(db, into)
    return capsule.memory


def release(db: Db, memories: Iterable[str], author: str, cause: Record | None = None) -> list[str]:
    """Takes those that are in a capsule out of it, and returns them. They stay archived.

    With a `cause`, each store that has the same records writes the same ones for this.
    """
    held = list(capsules.holders(db, memories))
    where = f"l.target IN {EACH} AND {IS_CONDENSING_SQL}"
    ended = links.select(db, f"id IN (SELECT id FROM links l WHERE {where})", each(held))
    ended = [link for link in ended if link.ended_at is None]
    for link in ended:
        _end(db, link.id, author, cause)
        if capsules.is_archived(db, link.target):  # anew, or erasing the capsule would restore it
            ledger.record(db, link.target, events.Archived(), author)
    for capsule in _current(db, sorted({link.source for link in ended})):
        if capsule.fields.kind == CAPSULE:
            _rewrite(db, capsule, cause)
    return held


def release_superseded(db: Db, successor: Revision, author: str) -> None:
    """Takes what a memory superseded out of its capsule, which would go on saying it."""
    query = "SELECT DISTINCT memory FROM revisions WHERE superseded_by = ?"
    release(db, [id for (id,) in db.execute(query, (successor.memory,))], author)


def release_edited(db: Db, memories: Iterable[str]) -> None:
    """Releases those that another store edited or used while this one condensed them."""
    query = (
        "SELECT 1 FROM changes WHERE subject = ? AND action = 'archive' AND data ->> 'capsule' = ?"
    )
    latest = f"subject IN {EACH} ORDER BY clock DESC, recorded_at DESC LIMIT 1"

    def is_edited(memory: str, capsule: str) -> bool:
        is_out = not capsules.is_archived(db, memory)
        return is_out and bool(db.execute(query, (memory, capsule)).fetchall())

    held = capsules.holders(db, memories).items()
    for capsule in sorted({capsule for memory, capsule in held if is_edited(memory, capsule)}):
        # All at once, so that the records do not depend on how an import was sliced.
        edited = [id for id in capsules.originals(db, capsule) if is_edited(id, capsule)]
        for cause in changes.select(db, latest, each(edited)):
            release(db, edited, PATROL, cause)


@contextmanager
def remade(db: Db, erased: Sequence[Revision]) -> Iterator[None]:
    """Wraps an erasure, which destroys the capsules that quote it, and condenses the rest anew."""
    ids = {revision.memory for revision in erased}
    quoting = {id for memory in ids for id in capsules.quoting(db, memory)}
    groups = [
        (capsule, capsules.originals(db, capsule.memory))
        for capsule in _current(db, sorted(quoting))
        if capsule.state == "active" and capsule.memory not in ids
    ]
    yield
    for capsule, originals in groups:
        if rest := [found for found in _current(db, originals) if found.state == "active"]:
            condense(db, rest, _topic(capsule), None)


def _new(db: Db, originals: Sequence[Revision], topic: str) -> Revision:
    stated = Remember(
        content=summary.write(topic, list(map(notes.as_note, originals))),
        kind=CAPSULE,
        importance=UNIMPORTANT,
        tags=_tags(originals),
        metadata={"topic": topic},
        personal=_personal(db, originals),
        observed_at=iso(max(original.observed_at for original in originals)),
    )
    draft = writes.draft(stated, Caller(PATROL))
    id = _free_id(db, CAPSULE, *sorted(original.memory for original in originals))
    return writes.remember(db, projects.by_seq(db, originals[0].project), draft, id).revision


def _personal(db: Db, originals: Sequence[Revision]) -> bool | None:
    return any(sharing.is_personal(db, original) for original in originals) or None


def _free_id(db: Db, *parts: str) -> str:
    """Derives an id, so that stores which condense the same memories make the same capsule."""
    id = derived_id(*parts)
    while changes.knows(db, id):
        id = derived_id(id)
    return id


def _rewrite(db: Db, capsule: Revision, cause: Record | None = None) -> None:
    if not (originals := _current(db, sorted(capsules.originals(db, capsule.memory)))):
        where = "(source = ?1 OR target = ?1) AND author = ?2 AND ended_at IS NULL"
        for link in links.select(db, where, capsule.memory, PATROL):
            _end(db, link.id, PATROL, cause)
        if capsule.state == "active":
            _record(db, capsule.memory, events.Archived(), PATROL, cause)
    elif capsule.state == "active" and capsule.author == PATROL:
        stated = Revise(
            id=capsule.memory,
            content=summary.write(_topic(capsule), [*map(notes.as_note, originals)]),
            tags=_tags(originals),
            observed_at=iso(max(original.observed_at for original in originals)),
        )
        given, _ = fields.changes_of(stated, None)
        if (after := fields.following(given, capsule.fields, now_ms())) != capsule.fields:
            _record(db, capsule.memory, after, PATROL, cause)


def _end(db: Db, link: str, author: str, cause: Record | None) -> None:
    since = [cause, *changes.history(db, link)] if cause else []
    at = max((record.recorded_at for record in since), default=now_ms())
    _record(db, link, events.Unlinked(at), author, cause)


def _record(
    db: Db, subject: str, event: events.Event | Fields, author: str, cause: Record | None
) -> None:
    if cause:
        ledger.conclude(db, subject, event, author, cause)
    else:
        ledger.record(db, subject, event, author)


def _inherit_links(db: Db, capsule: str, originals: Sequence[Revision]) -> None:
    inside = {capsule, *capsules.originals(db, capsule)}
    for original in originals:
        where = "(source = ?1 OR target = ?1) AND ended_at IS NULL"
        for link in links.select(db, where, original.memory):
            source, target = (
                capsule if end in inside else end for end in (link.source, link.target)
            )
            if source != target and link.relation not in _NOT_INHERITED:
                terms = link.confidence, link.valid_from, link.valid_to
                inherited = events.Linked(source, link.relation, target, *terms)
                links.add(db, inherited, PATROL, _free_id(db, capsule, link.id))


def _topic(capsule: Revision) -> str:
    return str(capsule.fields.metadata.get("topic", ""))


def _tags(originals: Sequence[Revision]) -> list[str]:
    tags = (tag for original in originals for tag in original.fields.tags)
    counted = Counter(tag for tag in tags if not tag.startswith(BATCH_TAG))
    return [tag for tag, _ in counted.most_common(MOST_TAGS)]


def _current(db: Db, ids: Iterable[str]) -> list[Revision]:
    return [found for id in ids if (found := revisions.current(db, id))]
