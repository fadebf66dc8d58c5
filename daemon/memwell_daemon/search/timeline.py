"""What has happened to a memory or an entity, and what was written when."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memwell_daemon.core.records import CONVERSATION, Revision
from memwell_daemon.graph import facts, feedback, links
from memwell_daemon.index.entities import Entity
from memwell_daemon.store import changes, redirects, revisions
from memwell_daemon.store.database import EACH, Db, each, each_at, numbers
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import now_ms

_STATES = {"archive": "archived", "restore": "restored", "supersede": "superseded"}


class Entry(NamedTuple):
    at: int
    event: str
    id: str
    text: str = ""


def of_memory(db: Db, current: Revision, readable: list[int]) -> list[Entry]:
    """Lists a memory's revisions, states, merges, links, feedback and facts, oldest first."""
    return sorted(_history(db, current, readable), key=lambda entry: entry.at)


def of_entity(
    db: Db, projects: Sequence[int], key: str, known: Sequence[Entity], most: int
) -> list[Entry]:
    """Lists an entity's facts and the first `most` memories that name it, oldest first."""
    told = facts.find(db, facts.Wanted(projects, keys=[key]), -1)
    return sorted([*_mentions(db, known, most), *_of_facts(told)], key=lambda entry: entry.at)


def latest_notes(db: Db, projects: Sequence[int], session: str | None, most: int) -> list[Revision]:
    """Lists the public memories of the projects, or of one session, but for turns."""
    of_session = "AND r.session = ?2" if session else ""
    where = f"""r.project IN ({", ".join(map(str, projects))}) {of_session}
        AND r.replaced_at IS NULL AND r.kind NOT IN {CONVERSATION} AND r.private_to IS NULL
        ORDER BY r.observed_at DESC LIMIT ?1"""
    return revisions.select(db, where, most, *filter(None, [session]))


def _mentions(db: Db, known: Sequence[Entity], most: int) -> Iterator[Entry]:
    sql = f"""SELECT json_group_array(seq) FROM (
        SELECT r.seq FROM mentions m CROSS JOIN revisions r ON r.seq = m.revision
        WHERE m.entity IN {EACH} AND r.state != 'archived'
        ORDER BY r.observed_at, r.seq LIMIT ?)"""
    seqs, now = numbers(db, sql, each(entity.seq for entity in known), most), now_ms()
    for revision in revisions.by_seq(db, seqs):
        state, fields = revision.state_at(now), revision.fields
        event = fields.kind if state == "active" else f"{fields.kind}, {state}"
        event += _by(revision.person)
        yield Entry(revision.observed_at, event, revision.memory, text_of(fields.content))


def _of_facts(told: list[facts.Fact]) -> Iterator[Entry]:
    for fact in told:
        text = f"{fact.subject} {fact.predicate} {fact.object}{_by(fact.person)}"
        text += f" (its source was superseded by {fact.replaced_by})" if fact.replaced_by else ""
        if fact.valid_from is not None:
            yield Entry(fact.valid_from, "fact began", fact.id, text)
        elif fact.valid_to is None or fact.recorded_at <= fact.valid_to:
            yield Entry(fact.recorded_at, "fact recorded", fact.id, text)
        if fact.valid_to is not None:
            yield Entry(fact.valid_to, "fact ended", fact.id, text)


def _history(db: Db, current: Revision, readable: list[int]) -> Iterator[Entry]:
    id = current.memory
    for revision in revisions.history(db, id):
        event, text = f"revision {revision.number}", text_of(revision.fields.content)
        if revision.fields.is_open_to(current.fields.private_to):
            person = changes.teammate_of(db, revision.seq) or revision.person
            yield Entry(revision.recorded_at, event + _by(person), revision.memory, text)
    for record in changes.select(db, "subject = ? ORDER BY clock", id):
        if record.action in _STATES:
            yield Entry(record.recorded_at, _STATES[record.action], id, f"by {record.doer}")
    for merge in redirects.merges(db, "duplicate = ?1 OR canonical = ?1", id):
        yield Entry(merge.recorded_at, "merged", merge.duplicate, f"into {merge.canonical}")
        if merge.ended_at is not None:
            yield Entry(merge.ended_at, "unmerged", merge.duplicate, f"from {merge.canonical}")
    where = f"""(source = ?1 OR target = ?1) AND NOT EXISTS (SELECT 1 FROM revisions
        WHERE memory IN (source, target) AND project NOT IN {each_at(2)})"""
    for link in links.select(db, where, id, each(readable)):
        text = f"{link.relation} {link.target}{_by(link.person)}"
        yield Entry(link.recorded_at, "linked", link.source, text)
        if link.valid_to is not None:
            yield Entry(max(link.valid_to, link.recorded_at), "link ended", link.source, text)
    for said in feedback.select(db, "memory = ? ORDER BY clock", id):
        parts = f"says the {said.speaker} via {said.author}", said.note, said.query
        yield Entry(said.recorded_at, said.signal, id, ": ".join(filter(None, parts)))
    yield from _of_facts(facts.from_memory(db, id, readable))


def _by(person: str | None) -> str:
    return f" (by teammate {person})" if person else ""
