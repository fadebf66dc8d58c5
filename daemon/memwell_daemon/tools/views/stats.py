"""A project in numbers, and the entities that it speaks of most."""

from typing import get_args

import msgspec

from memwell_daemon.graph import outline
from memwell_daemon.index import entities
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.entities.extraction import EntityType
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.views import review
from memwell_daemon.tools.views.view import Explore, View

MOST_OF_EACH = 20


class Stats(msgspec.Struct):
    project: str
    memories: dict[str, int]  # by state
    kinds: dict[str, int]  # of the active ones
    links: dict[str, int]  # the stated ones that hold, by relation
    facts: dict[str, int]
    entities: dict[str, int]  # by type
    top_entities: dict[str, dict[str, int]]  # by type and name: how many memories name it
    to_review: int


def read(db: Db, call: Call, asked: Explore) -> Stats:
    scope, now = call.scope(db, asked.project), now_ms()
    most = min(asked.limit, MOST_OF_EACH if call.as_json else MOST_OF_EACH // 2)
    top = {type: entities.commonest(db, scope.own, type, most) for type in get_args(EntityType)}
    return Stats(
        scope.name,
        **outline.counts(db, scope.own, call.readable(db), now, MOST_OF_EACH),
        top_entities={type: {e.name: e.memories for e in of} for type, of in top.items() if of},
        to_review=review.read(db, call, Explore(project=asked.project, limit=1)).total,
    )


def render(stats: Stats) -> str:
    groups = {"memories": stats.memories, "kinds": stats.kinds}
    groups |= {"stated links": stats.links, "facts": stats.facts}
    groups |= {
        f"{type} ({stats.entities.get(type, 0)})": top for type, top in stats.top_entities.items()
    }
    lines = [
        f"{heading}: {', '.join(f'{name} {count}' for name, count in counts.items()) or 'none'}"
        for heading, counts in groups.items()
    ]
    waiting = f"\n{stats.to_review} to review: view=review." if stats.to_review else ""
    return budget.fence("\n".join(lines), stats.project) + waiting


VIEW = View(Stats, read, render)
