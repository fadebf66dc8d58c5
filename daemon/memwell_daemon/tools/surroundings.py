"""`surroundings`: the nodes and edges around a project, session, memory or entity, to draw."""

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
from memwell_daemon.sessions import sessions, situation
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.explore import LONGEST_AWAITED_BACKLOG
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.views import sessions as sessions_view
from memwell_daemon.tools.views import view
from memwell_daemon.tools.views.view import Explore

TEXT_TOKENS = 80
MOST_PROJECTS, LEAST_IN_EACH = 12, 4
LATEST_SESSIONS = 3
MOST_ENTITIES = 12  # of one memory

NodeType = Literal["project", "session", "memory", "entity"]


class Surroundings(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    id: Annotated[Name, about("The memory to start from")] | None = None
    session: Annotated[Name, about("Or the session")] | None = None
    entity: Annotated[Name, about("Or the entity. Default: the project")] | None = None
    limit: Annotated[int, about("Memories. Default 30", ge=1, le=300)] = 30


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


class Drawn(msgspec.Struct):
    start: list[str]
    nodes: dict[str, Node]
    edges: list[Edge]


class _Picture:
    """Each method adds a node with what it hangs from, and returns its id."""

    def __init__(self, db: Db, call: Call, home: Sequence[int], limit: int) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: dict[Edge, None] = {}
        self._db, self._call, self._limit = db, call, limit
        readable = view.readable(db, call, *home)
        self._reach = walk.Reach(readable=readable, projects=home, now=now_ms())
        self._memories: list[walk.Node] = []

    def around_projects(self, seqs: Sequence[int]) -> list[str]:
        share = max(self._limit // max(len(seqs), 1), LEAST_IN_EACH)
        for seq in seqs:
            for session in situation.latest_sessions(self._db, [seq], LATEST_SESSIONS):
                self._session(session)
            self._weightiest(Filter(projects=[seq], now=self._reach.now), share)
        return [self._project(seq) for seq in seqs]

    def around_session(self, session: Session) -> str:
        wanted = Filter(projects=self._reach.readable, now=self._reach.now, session=session.id)
        self._weightiest(wanted, self._limit)
        return self._session(session)

    def around_memory(self, revision: Revision) -> str:
        id = self._memory(revision, is_start=True)
        self._walk(walk.Node(revision.memory, None, revision.seq), id)
        return id

    def around_entity(self, named: view.Named) -> str:
        id = self._entity(named.name, named.known[0].type if named.known else "")
        self._walk(walk.Node(named.name, named.key), id)
        return id

    def add_links(self) -> None:
        """An inferred link is left out: the entity that the two share stands for it."""
        for reached in walk.neighbours(self._db, self._memories, self._reach):
            step = reached.path[-1]
            if f"memory:{reached.name}" in self.nodes and not step.inferred_from:
                self._join(f"memory:{step.source}", step.relation, f"memory:{step.target}")

    def _weightiest(self, wanted: Filter, most: int) -> None:
        seqs = filters.listed(self._db, wanted, "importance", most)
        for revision in revisions.by_seq(self._db, seqs):
            self._memory(revision)

    def _walk(self, first: walk.Node, id: str) -> None:
        for reached in walk.walk(self._db, first, self._reach, self._limit):
            if reached.revision:
                other = self._memory(revisions.by_seq(self._db, [reached.revision])[0])
            else:
                other = self._entity(reached.name, "")
            if not (step := reached.path[-1]).inferred_from:
                source, target = (id, other) if step.source == first.name else (other, id)
                self._join(source, step.relation, target)

    def _project(self, seq: int) -> str:
        project = projects.by_seq(self._db, seq)
        name = project.name
        return self._add(Node("project", name, name, project.description, "", name))

    def _session(self, session: Session) -> str:
        if (id := f"session:{session.id}") not in self.nodes:
            gone = self._call.services.roster.abandoned(self._db)
            told = sessions_view.summary(self._db, self._call, session, gone)
            self._add(Node("session", told.id, told.agent, told.goal, told.state, told.project))
            self._join(id, "in", self._project(session.project))
        return id

    def _memory(self, revision: Revision, is_start: bool = False) -> str:
        fields, project = revision.fields, projects.by_seq(self._db, revision.project).name
        text = budget.preview(text_of(fields.content), TEXT_TOKENS)
        label = fields.title or text
        id = self._add(Node("memory", revision.memory, label, text, fields.kind, project))
        self._memories.append(walk.Node(revision.memory, None, revision.seq))
        session = sessions.by_id(self._db, fields.session) if fields.session else None
        if session and session.project == revision.project:
            self._join(self._session(session), "wrote", id)
        else:
            self._join(id, "in", self._project(revision.project))
        named = entities.of_memory(self._db, revision.memory)
        for entity in [e for e in named if is_start or e.memories > 1][:MOST_ENTITIES]:
            self._join(id, "mentions", self._entity(entity.name, entity.type))
        return id

    def _entity(self, name: str, type: str) -> str:
        id = f"entity:{key_for(name)}"
        self.nodes.setdefault(id, Node("entity", name, name, "", type, None))
        return id

    def _add(self, node: Node) -> str:
        self.nodes[id := f"{node.type}:{node.name}"] = node
        return id

    def _join(self, source: str, relation: str, target: str) -> None:
        self.edges[Edge(source, relation, target)] = None


async def surroundings(call: Call, asked: Surroundings) -> Drawn:
    def read(db: Db) -> Drawn:
        if asked.id:
            revision = call.memory(db, asked.id, "id")
            picture = _Picture(db, call, [revision.project], asked.limit)
            first = [picture.around_memory(revision)]
        elif asked.session:
            session = call.named_session(db, asked.session)
            picture = _Picture(db, call, [session.project], asked.limit)
            first = [picture.around_session(session)]
        else:
            scope = call.scope(db, asked.project)
            picture = _Picture(db, call, scope.projects, asked.limit)
            if asked.entity:
                named = view.entity(db, scope, Explore(entity=asked.entity))
                first = [picture.around_entity(named)]
            else:
                first = picture.around_projects(
                    outline.latest_written(db, scope.own)[:MOST_PROJECTS]
                )
        picture.add_links()
        return Drawn(first, picture.nodes, list(picture.edges))

    catch_up = partial(call.services.searcher.entity_index.catch_up, LONGEST_AWAITED_BACKLOG)
    return await call.read(read, first=catch_up)


SURROUNDINGS = Operation(
    name="surroundings",
    description="The nodes and edges around a project, session, memory or entity, to draw.",
    arguments=Surroundings,
    handler=surroundings,
    render=as_json,
    access="read",
    tool_set="viewer",
)
