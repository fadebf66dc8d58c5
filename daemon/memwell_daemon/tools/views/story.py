"""The timeline of an entity or of one memory, oldest first."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import Revision
from memwell_daemon.graph import facts, feedback, links, merges
from memwell_daemon.projects import projects
from memwell_daemon.store import revisions
from memwell_daemon.store.changes import COUNTER_BITS
from memwell_daemon.store.database import EACH, Db, each, each_at, numbers
from memwell_daemon.text import budget
from memwell_daemon.text.content import text_of
from memwell_daemon.text.times import from_ms, iso, now_ms, parse_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.views import start
from memwell_daemon.tools.views.view import Explore, View, more

_STATES = {"archive": "archived", "restore": "restored", "supersede": "superseded"}


class Event(msgspec.Struct):
    at: str
    event: str
    id: str
    text: str


class Story(msgspec.Struct, omit_defaults=True):
    project: str
    about: str
    events: list[Event]
    next_offset: int | None = None


class _Happening(NamedTuple):
    at: int
    event: str
    id: str
    text: str = ""


def read(db: Db, call: Call, asked: Explore) -> Story:
    stop = asked.offset + start.page_size(call, asked)
    if asked.entity:
        scope = call.scope(db, asked.project)
        named = start.entity(db, scope, asked)
        project, about = scope.name, named.name
        told = facts.find(db, facts.Wanted(scope.projects, keys=[named.key]), -1)
        happenings = [*_mentions(db, named, stop + 1), *_of_facts(told)]
    else:
        revision = call.memory(db, asked.id or "", "id")
        project, about = projects.by_seq(db, revision.project).name, revision.memory
        happenings = list(_of_memory(db, revision, start.readable(db, call, revision.project)))
    happenings.sort(key=lambda happening: happening.at)
    events = [
        Event(iso(at), event, id, start.preview(call, text))
        for at, event, id, text in happenings[asked.offset : stop]
    ]
    return Story(project, about, events, stop if len(happenings) > stop else None)


def _mentions(db: Db, named: start.Named, most: int) -> Iterator[_Happening]:
    query = f"""SELECT json_group_array(seq) FROM (
        SELECT r.seq FROM mentions m CROSS JOIN revisions r ON r.seq = m.revision
        WHERE m.entity IN {EACH} AND r.state != 'archived'
        ORDER BY r.observed_at, r.seq LIMIT ?)"""
    seqs, now = numbers(db, query, each(entity.seq for entity in named.known), most), now_ms()
    for revision in revisions.by_seq(db, seqs):
        state, fields = revision.state_at(now), revision.fields
        event = fields.kind if state == "active" else f"{fields.kind}, {state}"
        yield _Happening(revision.observed_at, event, revision.memory, text_of(fields.content))


def _of_facts(told: list[facts.Fact]) -> Iterator[_Happening]:
    for fact in told:
        text = f"{fact.subject} {fact.predicate} {fact.object}"
        if fact.valid_from is not None:
            yield _Happening(fact.valid_from, "fact began", fact.id, text)
        elif fact.valid_to is None or fact.recorded_at <= fact.valid_to:
            yield _Happening(fact.recorded_at, "fact recorded", fact.id, text)
        if fact.valid_to is not None:
            yield _Happening(fact.valid_to, "fact ended", fact.id, text)


def _of_memory(db: Db, current: Revision, readable: list[int]) -> Iterator[_Happening]:
    id = current.memory
    for revision in revisions.history(db, id):
        event, text = f"revision {revision.number}", text_of(revision.fields.content)
        if revision.fields.is_open_to(current.fields.private_to):
            yield _Happening(revision.recorded_at, event, revision.memory, text)
    query = "SELECT action, clock, author FROM changes WHERE subject = ? ORDER BY seq"
    for action, clock, author in db.execute(query, (id,)):
        if action in _STATES:
            yield _Happening(clock >> COUNTER_BITS, _STATES[action], id, f"by {author}")
    for merge in merges.select(db, "duplicate = ?1 OR canonical = ?1", id):
        yield _Happening(merge.recorded_at, "merged", merge.duplicate, f"into {merge.canonical}")
        if merge.ended_at is not None:
            yield _Happening(merge.ended_at, "unmerged", merge.duplicate, f"from {merge.canonical}")
    where = f"""(source = ?1 OR target = ?1) AND NOT EXISTS (SELECT 1 FROM revisions
        WHERE memory IN (source, target) AND project NOT IN {each_at(2)})"""
    for link in links.select(db, where, id, each(readable)):
        text = f"{link.relation} {link.target}"
        yield _Happening(link.recorded_at, "linked", link.source, text)
        if link.valid_to is not None:
            yield _Happening(max(link.valid_to, link.recorded_at), "link ended", link.source, text)
    for said in feedback.select(db, "memory = ? ORDER BY clock", id):
        parts = f"says the {said.origin} via {said.author}", said.note, said.query
        yield _Happening(said.recorded_at, said.signal, id, ": ".join(filter(None, parts)))
    yield from _of_facts(facts.from_memory(db, id, readable))


def render(story: Story) -> str:
    lines = [
        f"{from_ms(parse_ms('at', event.at) or 0):%Y-%m-%d %H:%M} {event.id} [{event.event}] "
        + budget.one_line(event.text)
        for event in story.events
    ]
    body = "\n".join([f"Timeline of {story.about}:", *lines])
    return budget.fence(body, story.project) + more(story.next_offset)


VIEW = View(Story, read, render)
