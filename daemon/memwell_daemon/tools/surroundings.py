"""`surroundings`: the nodes and edges around a project, session, memory or entity, to draw."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Revision
from memwell_daemon.graph import outline, walk
from memwell_daemon.index import entities
from memwell_daemon.ledger.graph import key_for
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects import projects
from memwell_daemon.search import hits, lookup
from memwell_daemon.sessions import sessions, situation
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import counts, filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.explore import LONGEST_AWAITED_BACKLOG
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.views import sessions as sessions_view
from memwell_daemon.tools.views import view
from memwell_daemon.tools.views.view import Explore

TEXT_TOKENS = 80
MOST_MEMORIES = 500
MOST_PROJECTS, LEAST_IN_EACH = 12, 3
LATEST_SESSIONS = 3
MOST_ENTITIES = 12  # of one memory
MOST_FACTS = 40  # of one entity

NodeType = Literal["project", "session", "memory", "entity"]
Count = Annotated[int, msgspec.Meta(ge=1, le=MOST_MEMORIES)]


class Surroundings(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    id: Annotated[Name, about("The memory to start from")] | None = None
    session: Annotated[Name, about("Or the session")] | None = None
    entity: Annotated[Name, about("Or the entity. Default: the project")] | None = None
    kind: Annotated[Name, about("Only memories of this kind")] | None = None
    limit: Annotated[Count, about("Memories. Default 30")] = 30
    expanded: Annotated[
        dict[str, Count], about("How many memories each of these nodes adds", max_length=1000)
    ] = {}


class Node(msgspec.Struct):
    type: NodeType
    name: str  # what the other operations know it by
    label: str
    text: str
    kind: str  # a memory's kind, an entity's type or a session's state
    project: str | None


class Edge(msgspec.Struct, frozen=True):
    """Its ends are TYPE:NAME, and an entity's name is its key."""

    source: str
    relation: str
    target: str


class Share(msgspec.Struct):
    """How many of the memories around something are drawn."""

    shown: int
    total: int
    is_cut: bool  # there are more than were counted


class Drawn(msgspec.Struct):
    start: list[str]
    nodes: dict[str, Node]
    edges: list[Edge]
    kinds: dict[str, int]  # of all the memories around the start
    share: Share  # around the start
    shares: dict[str, Share]  # around each expanded node
    is_full: bool


class _Picture:
    """Each method that adds a node adds what it hangs from too, and returns its id."""

    def __init__(self, db: Db, call: Call, home: Sequence[int], kind: str | None) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: dict[Edge, None] = {}
        self.memories: dict[int, str] = {}  # the id of each, by its revision's seq
        self._db, self._call, self._kinds = db, call, [kind] if kind else []
        readable = view.readable(db, call, *home)
        self._reach = walk.Reach(readable=readable, projects=home, now=now_ms())
        self._around: dict[str, Filter] = {}  # by a node's id

    def add_projects(self, seqs: Sequence[int]) -> list[str]:
        """Adds those last written to, each with a little of what it holds."""
        latest = outline.latest_written(self._db, seqs)[:MOST_PROJECTS]
        for seq in latest:
            if not self._kinds:
                for session in situation.latest_sessions(self._db, [seq], LATEST_SESSIONS):
                    self.add_session(session)
            self.add_weightiest(self.in_projects([seq]), LEAST_IN_EACH)
        return [self._add_project(seq) for seq in latest]

    def add_session(self, session: Session) -> str:
        if (id := f"session:{session.id}") not in self.nodes:
            gone = self._call.services.roster.abandoned(self._db)
            told = sessions_view.summary(self._db, self._call, session, gone)
            self._add(Node("session", told.id, told.agent, told.goal, told.state, told.project))
            self._join(id, "in", self._add_project(session.project))
        return id

    def add_memory(self, revision: Revision) -> str:
        fields, project = revision.fields, projects.by_seq(self._db, revision.project).name
        text = budget.preview(hits.readable(fields), TEXT_TOKENS)
        label = fields.title or text
        id = self._add(Node("memory", revision.memory, label, text, fields.kind, project))
        self.memories[revision.seq] = id
        session = sessions.by_id(self._db, fields.session) if fields.session else None
        if session and session.project == revision.project:
            self._join(self.add_session(session), "wrote", id)
        else:
            self._join(id, "in", self._add_project(revision.project))
        self._add_mentions(id, least=2)
        return id

    def add_entity(self, name: str, type: str) -> str:
        id = f"entity:{key_for(name)}"
        self.nodes.setdefault(id, Node("entity", name, name, "", type, None))
        return id

    def add_weightiest(self, around: Filter, most: int) -> None:
        """Adds the most important of these memories that are not drawn yet."""
        most = max(min(most, MOST_MEMORIES - len(self.memories)), 0)
        listed = lookup.page(
            self._db, self._of_kind(around), "importance", len(self.memories) + most, 0
        )
        new = [seq for seq in listed if seq not in self.memories]
        for revision in revisions.by_seq(self._db, new[:most]):
            self.add_memory(revision)

    def add_links(self) -> None:
        """Adds the links between the nodes, and from each memory to the entities it mentions.

        An inferred link is left out: the entity that the two share stands for it.
        """
        drawn = [walk.Node(self.nodes[id].name, None, seq) for seq, id in self.memories.items()]
        for reached in walk.neighbours(self._db, drawn, self._reach):
            step = reached.path[-1]
            if f"memory:{reached.name}" in self.nodes and not step.inferred_from:
                self._join(f"memory:{step.source}", step.relation, f"memory:{step.target}")
        for id, around in self._around.items():
            if self.nodes[id].type == "entity":
                for seq in self._drawn(around):
                    self._join(self.memories[seq], "mentions", id)

    def open(self, id: str) -> Filter:
        """Adds the entities around a node, and says which memories are around it."""
        node, reach = self.nodes[id], self._reach
        anywhere = self.in_projects(reach.readable)
        if node.type == "project":
            return self.in_projects(self._call.scope(self._db, node.name).own)
        if node.type == "session":
            return msgspec.structs.replace(anywhere, session=node.name)
        first = walk.Node(node.name, key_for(node.name) if node.type == "entity" else None)
        reached = walk.walk(self._db, first, reach, walk.MOST_NODES)
        among = [each.revision for each in reached if each.revision]
        if node.type == "memory":
            self._add_mentions(id, least=1)
            among += [seq for seq, other in self.memories.items() if other == id]
        for each in [each for each in reached if not each.revision][:MOST_FACTS]:
            step, other = each.path[-1], self.add_entity(each.name, "")
            source, target = (id, other) if step.source == node.name else (other, id)
            self._join(source, step.relation, target)
        self._around[id] = msgspec.structs.replace(anywhere, state="all", among=among)
        return self._around[id]

    def in_projects(self, seqs: Sequence[int]) -> Filter:
        return Filter(projects=seqs, now=self._reach.now, privacy="any")

    def share(self, around: Filter, kinds: Counter[str]) -> Share:
        total = sum(kinds[kind] for kind in self._kinds or kinds)
        is_cut = len(around.among or ()) >= walk.MOST_NODES - MOST_FACTS
        return Share(len(self._drawn(self._of_kind(around))), total, is_cut)

    def _of_kind(self, around: Filter) -> Filter:
        return msgspec.structs.replace(around, kinds=self._kinds)

    def _drawn(self, around: Filter) -> list[int]:
        return filters.passing(self._db, around, list(self.memories))

    def _add_project(self, seq: int) -> str:
        project = projects.by_seq(self._db, seq)
        name = project.name
        return self._add(Node("project", name, name, project.description, "", name))

    def _add_mentions(self, id: str, least: int) -> None:
        """Adds a memory's entities, if at least so many memories name them."""
        named = entities.of_memory(self._db, self.nodes[id].name)
        for entity in [each for each in named if each.memories >= least][:MOST_ENTITIES]:
            self._join(id, "mentions", self.add_entity(entity.name, entity.type))

    def _add(self, node: Node) -> str:
        self.nodes[id := f"{node.type}:{node.name}"] = node
        return id

    def _join(self, source: str, relation: str, target: str) -> None:
        self.edges[Edge(source, relation, target)] = None


async def surroundings(call: Call, asked: Surroundings) -> Drawn:
    def read(db: Db) -> Drawn:
        picture, start, around = _begun(db, call, asked)
        picture.add_weightiest(around, asked.limit - len(picture.memories))
        opened = {}
        for id, most in asked.expanded.items():
            if id in picture.nodes:  # it may have been erased since
                opened[id] = picture.open(id)
                picture.add_weightiest(opened[id], most)
        picture.add_links()
        kinds = _kinds(db, around)
        return Drawn(
            start=start,
            nodes=picture.nodes,
            edges=list(picture.edges),
            kinds=dict(kinds.most_common()),
            share=picture.share(around, kinds),
            shares={id: picture.share(its, _kinds(db, its)) for id, its in opened.items()},
            is_full=len(picture.memories) >= MOST_MEMORIES,
        )

    catch_up = partial(call.services.searcher.entity_index.catch_up, LONGEST_AWAITED_BACKLOG)
    return await call.read(read, first=catch_up)


def _begun(db: Db, call: Call, asked: Surroundings) -> tuple[_Picture, list[str], Filter]:
    """Gives a picture of the start alone, the start's ids, and which memories are around it."""
    scope = call.scope(db, asked.project)

    def empty(*also: int) -> _Picture:
        return _Picture(db, call, list(dict.fromkeys([*also, *scope.projects])), asked.kind)

    if asked.id:
        revision = call.memory(db, asked.id, "id")
        id = (picture := empty(revision.project)).add_memory(revision)
    elif asked.session:
        session = call.named_session(db, asked.session)
        id = (picture := empty(session.project)).add_session(session)
    elif asked.entity:
        named = view.entity(db, scope, Explore(entity=asked.entity))
        id = (picture := empty()).add_entity(named.name, named.known[0].type if named.known else "")
    else:
        picture = empty()
        return picture, picture.add_projects(scope.own), picture.in_projects(scope.own)
    return picture, [id], picture.open(id)


def _kinds(db: Db, around: Filter) -> Counter[str]:
    if around.session or around.among is not None:
        return counts.by_kind(db, around)
    kinds = Counter[str]()
    for sort, count in counts.by_sort(db, around.projects, around.now).items():
        kinds[sort.kind] += count if sort.state == "active" else 0
    return +kinds


SURROUNDINGS = Operation(
    name="surroundings",
    description="The nodes and edges around a project, session, memory or entity, to draw.",
    arguments=Surroundings,
    handler=surroundings,
    render=as_json,
    access="read",
    tool_set="viewer",
)
