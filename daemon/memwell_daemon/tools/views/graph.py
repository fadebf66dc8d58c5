"""What is connected to a memory or an entity, and by which path."""

import msgspec

from memwell.errors import invalid
from memwell_daemon.graph import facts, walk
from memwell_daemon.graph.walk import MOST_NODES, Node, Reach, Step
from memwell_daemon.index import entities
from memwell_daemon.projects import projects
from memwell_daemon.search.hits import Hit
from memwell_daemon.store import redirects, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.times import iso, now_ms, parse_ms
from memwell_daemon.tools import arguments, fact_lines, hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.fact_lines import FactShown
from memwell_daemon.tools.views import view
from memwell_daemon.tools.views.view import Explore, View

MOST_FACTS = 20


class Reached(msgspec.Struct, omit_defaults=True):
    id: str  # a memory's, or an entity's name
    depth: int
    path: list[Step]
    memory: Hit | None = None


class EntityShown(msgspec.Struct):
    name: str
    type: str


class Graph(msgspec.Struct, omit_defaults=True):
    project: str
    start: Reached
    nodes: list[Reached]
    entities: list[EntityShown] = []  # that the start names
    facts: list[FactShown] = []  # that it is the source of
    next_offset: int | None = None
    known_at: str | None = None  # with `next_offset`, so that later writes do not shift the pages
    cut: bool = False  # there is more than one walk can reach


def read(db: Db, call: Call, asked: Explore) -> Graph:
    now = now_ms()
    if asked.entity:
        scope = call.scope(db, asked.project)
        named = view.entity(db, scope, asked)
        first, home = Node(named.name, named.key), scope.projects
        graph = Graph(scope.name, Reached(named.name, 0, []), [])
    elif asked.id:
        revision = redirects.followed(db, call.memory(db, asked.id, "id"))
        first, home = Node(revision.memory, None, revision.seq), [revision.project]
        [hit] = hits.previews(db, call, [revision], now)
        graph = Graph(projects.by_seq(db, revision.project).name, Reached(hit.id, 0, [], hit), [])
    else:
        raise invalid("id", "or `entity` is required", "view=stats lists the main entities.")
    reach = Reach(
        readable=view.readable(db, call, *home),
        projects=home,
        now=now,
        depth=asked.depth,
        relations=[arguments.relation("relations", name) for name in asked.relations or ()],
        direction=asked.direction,
        valid_at=parse_ms("valid_at", asked.valid_at, end_of_day=True),
        known_at=parse_ms("known_at", asked.known_at, end_of_day=True),
    )
    stop = min(asked.offset + view.page_size(call, asked), MOST_NODES)
    nodes = walk.walk(db, first, reach, stop + 1)
    graph.nodes = _described(db, call, nodes[asked.offset : stop], reach)
    if len(nodes) > stop == MOST_NODES:
        graph.cut = True
    elif len(nodes) > stop:
        graph.next_offset, graph.known_at = stop, iso(reach.known_at or now)
    if asked.id and not asked.offset:
        graph.entities = [EntityShown(e.name, e.type) for e in entities.of_memory(db, first.name)]
        sourced = facts.from_memory(db, first.name, reach.readable)
        graph.facts = fact_lines.shown(db, call, sourced[-MOST_FACTS:])
    return graph


def _described(db: Db, call: Call, nodes: list[Node], reach: Reach) -> list[Reached]:
    found = revisions.by_seq(db, [node.revision for node in nodes if node.revision])
    by_id = {hit.id: hit for hit in hits.previews(db, call, found, reach.now)}
    return [
        Reached(
            node.name, len(node.path), list(node.path), by_id[node.name] if node.revision else None
        )
        for node in nodes
    ]


def arrow(step: Step, to: str) -> str:
    label = step.relation
    if step.inferred_from:
        label += f" (inferred from {step.inferred_from})"
    elif step.confidence is not None:
        label += f" ({step.confidence:g})"
    label += f" (by teammate {step.person})" if step.person else ""
    return f"-{label}->" if step.target == to else f"<-{label}-"


def render(graph: Graph) -> str:
    def shown(node: Reached) -> str:
        return hits.line(node.memory, graph.project) if node.memory else node.id

    lines = [shown(graph.start)]
    lines += [f"names: {', '.join(e.name for e in graph.entities)}"] if graph.entities else []
    lines += [f"{fact_lines.line(fact, graph.project)} (rests on it)" for fact in graph.facts]
    for node in graph.nodes:
        step = node.path[-1]
        parent = step.source if step.target == node.id else step.target
        lines.append(f"{shown(node)} ({parent} {arrow(step, node.id)} it)")
    notes = [budget.fence("\n".join(lines), graph.project)]
    if not graph.nodes:
        notes.append("Nothing more is connected.")
    if graph.next_offset is not None:
        notes.append(f"More: offset={graph.next_offset} known_at={graph.known_at}")
    if graph.cut:
        notes.append(f"A walk stops at {MOST_NODES}; narrow it with `relations` or `depth`.")
    return "\n".join(notes)


VIEW = View(Graph, read, render)
