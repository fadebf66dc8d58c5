"""A breadth-first walk from a memory or an entity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from memwell_daemon.graph import facts, inferred, links
from memwell_daemon.index import entities
from memwell_daemon.store import filters
from memwell_daemon.store.database import Db, Value, each, each_at
from memwell_daemon.store.filters import Filter

Direction = Literal["both", "out", "in"]

MOST_NODES = 1000
EXPANDED_TOGETHER = 16


class Step(msgspec.Struct, omit_defaults=True):
    """`source` and `target` are the ids of memories, or the names of entities."""

    source: str
    relation: str
    target: str
    confidence: float | None = None
    inferred_from: str | None = None  # the entity that the two share
    person: str | None = None  # the teammate who stated it


class Node(NamedTuple):
    name: str  # a memory's id, or an entity's name
    key: str | None = None  # an entity's
    revision: int | None = None  # a memory's
    path: tuple[Step, ...] = ()


class Reach(msgspec.Struct, frozen=True, kw_only=True):
    readable: Sequence[int]  # the projects that a link may lead into
    projects: Sequence[int]  # where entities and facts are looked up
    now: int
    depth: int = 1
    relations: Sequence[str] = ()
    direction: Direction = "both"
    valid_at: int | None = None  # of links and facts
    known_at: int | None = None

    def follows(self, relation: str, is_outward: bool) -> bool:
        is_along = self.direction in ("both", "out" if is_outward else "in")
        return is_along and (not self.relations or relation in self.relations)

    @property
    def moment(self) -> int:
        """Gives the time at which links and facts must hold."""
        return next(t for t in (self.valid_at, self.known_at, self.now) if t is not None)

    def holding_sql(self, moment: str) -> str:
        """Gives the condition that a link or a fact holds."""
        holds, known = filters.holds_sql(moment), self.known_at
        if known is None:
            return holds
        ended_later = f"ended_at > {known:d} AND coalesce(valid_from <= {moment}, 1)"
        return f"recorded_at <= {known:d} AND ({holds} OR {ended_later})"

    def visible_sql(self) -> tuple[str, list[Value]]:
        """Gives the condition that a revision is neither archived nor expired."""
        active = Filter(projects=self.readable, now=self.now, known_at=self.known_at)
        where, parameters = active.sql(scanning=False)
        superseded, _ = msgspec.structs.replace(active, state="superseded").sql(scanning=False)
        return f"({where} OR {superseded})", parameters


def walk(db: Db, start: Node, reach: Reach, most: int) -> list[Node]:
    """Finds nodes, nearest first, each by one shortest path. A longer walk begins the same."""
    seen, found, frontier = {_identity(start)}, list[Node](), [start]
    for _ in range(reach.depth):
        level = len(found)
        for node in _following(db, frontier, reach, most + len(seen)):
            if _identity(node) not in seen:
                seen.add(_identity(node))
                found.append(node)
                if len(found) >= most:
                    return found
        frontier = found[level:]
    return found


def _identity(node: Node) -> tuple[bool, str]:
    return node.key is None, node.key or node.name


def _following(db: Db, frontier: Sequence[Node], reach: Reach, most: int) -> Iterator[Node]:
    memories = [node for node in frontier if node.key is None]
    for at in range(0, len(memories), EXPANDED_TOGETHER):
        yield from neighbours(db, memories[at : at + EXPANDED_TOGETHER], reach)
    for node in frontier:
        if node.key is not None:
            yield from _from_entity(db, node, node.key, reach, 2 * most)


def neighbours(db: Db, memories: Sequence[Node], reach: Reach) -> Iterator[Node]:
    """Finds each memory's neighbours: by stated links, supersession, and inferred links."""
    steps = _steps(db, [node.name for node in memories], reach)
    onward = [
        (node, step, step.target if step.source == node.name else step.source)
        for node in memories
        for step in steps.get(node.name, ())
        if reach.follows(step.relation, step.source == node.name)
    ]
    if not onward:
        return
    where, parameters = reach.visible_sql()
    query = f"""SELECT json_group_object(r.memory, r.seq) FROM json_each(?)
        CROSS JOIN revisions r INDEXED BY revisions_by_memory ON r.memory = value WHERE {where}"""
    answer = db.execute(query, (each({other for *_, other in onward}), *parameters)).get
    visible = msgspec.json.decode(answer, type=dict[str, int])
    for node, step, other in onward:
        if other in visible:
            yield Node(other, None, visible[other], (*node.path, step))


def _steps(db: Db, memories: Sequence[str], reach: Reach) -> dict[str, list[Step]]:
    ids, given = each(memories), f"IN {each_at(1)}"
    where = f"""(source {given} OR target {given}) AND source != target
        AND {reach.holding_sql("?2")} ORDER BY recorded_at, id"""
    holding = links.select(db, where, ids, reach.moment)
    stated = [
        Step(link.source, link.relation, link.target, link.confidence, person=link.person)
        for link in holding
    ]
    query = f"""SELECT superseded_by, memory FROM revisions
        WHERE superseded_by {given} AND number = 1
        UNION SELECT superseded_by, memory FROM revisions INDEXED BY revisions_by_memory
        WHERE memory {given} AND number = 1 AND superseded_by IS NOT NULL"""
    stated += [Step(later, "supersedes", earlier) for later, earlier in db.execute(query, (ids,))]
    steps: dict[str, list[Step]] = defaultdict(list)
    for step in stated:
        steps[step.source].append(step)
        steps[step.target].append(step)
    for memory, guessed in inferred.around(db, memories).items():
        steps[memory] += [
            Step(k.source, k.relation, k.target, k.confidence, k.via) for k in guessed
        ]
    return steps


def _from_entity(db: Db, node: Node, key: str, reach: Reach, most: int) -> Iterator[Node]:
    """Its facts, then the notes that mention it, newest first, and then turns and chunks."""
    wanted = facts.Wanted(reach.projects, keys=[key])
    moment = str(reach.moment)
    holding = f"{reach.holding_sql(moment)} AND {facts.source_stands_sql(moment)}"
    for fact in facts.find(db, wanted, MOST_NODES, where=holding):
        if reach.follows(fact.predicate, is_outward := fact.subject_key == key):
            name, other = (
                (fact.object, fact.object_key) if is_outward else (fact.subject, fact.subject_key)
            )
            source, target = (node.name, name) if is_outward else (name, node.name)
            step = Step(source, fact.predicate, target, fact.confidence, person=fact.person)
            yield Node(name, other, None, (*node.path, step))
    if not reach.follows("mentions", is_outward=False):
        return
    where, parameters = reach.visible_sql()
    query = f"""SELECT r.memory, r.seq FROM mentions m
        CROSS JOIN revisions r INDEXED BY revisions_by_memory ON r.memory = m.memory
        WHERE m.entity = ? AND {where} ORDER BY m.is_note DESC, m.position DESC LIMIT ?"""
    for entity in entities.by_key(db, reach.projects, key):
        rows: list[tuple[str, int]] = list(db.execute(query, (entity.seq, *parameters, most)))
        for memory, seq in rows:
            yield Node(memory, None, seq, (*node.path, Step(memory, "mentions", node.name)))
