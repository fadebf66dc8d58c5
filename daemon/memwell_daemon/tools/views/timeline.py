"""The timeline of an entity or of one memory, oldest first."""

import msgspec

from memwell_daemon.projects import projects
from memwell_daemon.search import timeline
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.times import from_ms, iso, parse_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.views import view
from memwell_daemon.tools.views.view import Explore, View, more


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


def read(db: Db, call: Call, asked: Explore) -> Story:
    stop = asked.offset + view.page_size(call, asked)
    if asked.entity:
        scope = call.scope(db, asked.project)
        named = view.entity(db, scope, asked)
        project, about = scope.name, named.name
        entries = timeline.of_entity(db, scope.projects, named.key, named.known, stop + 1)
    else:
        revision = call.memory(db, asked.id or "", "id")
        project, about = projects.by_seq(db, revision.project).name, revision.memory
        entries = timeline.of_memory(db, revision, view.readable(db, call, revision.project))
    events = [
        Event(iso(at), event, id, hits.preview(call, text))
        for at, event, id, text in entries[asked.offset : stop]
    ]
    return Story(project, about, events, stop if len(entries) > stop else None)


def render(story: Story) -> str:
    lines = [
        f"{event.id} [{event.event}, {from_ms(parse_ms('at', event.at) or 0):%Y-%m-%d %H:%M}] "
        + budget.one_line(event.text)
        for event in story.events
    ]
    body = "\n".join([f"Timeline of {story.about}:", *lines])
    return budget.fence(body, story.project) + more(story.next_offset)


VIEW = View(Story, read, render)
