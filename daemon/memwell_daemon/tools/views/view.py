"""What the views of `explore` share: their arguments, their shape, and where they start."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, NamedTuple, TypeVar

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.access import EVERY_PROJECT
from memwell_daemon.core.arguments import about
from memwell_daemon.graph import facts
from memwell_daemon.graph.walk import Direction
from memwell_daemon.index import entities
from memwell_daemon.index.entities import Entity
from memwell_daemon.ledger.graph import key_for
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects.scope import Scope
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call

LONGEST_TEXT_PAGE = 25  # about as many tokens as a search

R = TypeVar("R", bound=msgspec.Struct)
ViewName = Literal["graph", "timeline", "sessions", "projects", "review", "conflicts", "stats"]


class Explore(msgspec.Struct, kw_only=True):
    view: ViewName | None = None
    project: str | None = None
    id: Annotated[Name, about("The memory to start from")] | None = None
    entity: Annotated[Name, about("Or a technology, file, symbol, component or person")] | None = (
        None
    )
    session: Name | None = None
    depth: Annotated[int, about("Default 2, at most 5", ge=1, le=5)] = 2
    relations: Annotated[list[Name], msgspec.Meta(max_length=64)] | None = None
    direction: Direction = "both"
    valid_at: str | None = None
    known_at: str | None = None
    limit: Annotated[int, about("Default 50", ge=1, le=10_000)] = 50
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


@dataclass(frozen=True)
class View(Generic[R]):
    result: type[R]
    read: Callable[[Db, Call, Explore], R]
    render: Callable[[R], str]


def more(next_offset: int | None) -> str:
    return "" if next_offset is None else f"\nMore: offset={next_offset}."


class Named(NamedTuple):
    """An entity, as the projects in scope know it: from their memories, or only from facts."""

    name: str
    key: str
    known: list[Entity]


def entity(db: Db, scope: Scope, asked: Explore) -> Named:
    """Finds the entity that was asked for, or raises an error that suggests others."""
    if asked.id:
        raise invalid("entity", "does not go with `id`", "Pass only one of them.")
    key = key_for(asked.entity or "")
    if known := entities.by_key(db, scope.projects, key):
        return Named(known[0].name, key, known)
    for fact in facts.find(db, facts.Wanted(scope.projects, keys=[key]), 1):
        return Named(fact.subject if fact.subject_key == key else fact.object, key, [])
    close = entities.similar(db, scope.projects, key)
    meant = [name for name in close if key_for(name.partition(" ")[0]) == key]
    if len(meant) == 1 and (known := entities.by_key(db, scope.projects, key_for(meant[0]))):
        return Named(known[0].name, known[0].key, known)
    hint = f"Did you mean {' or '.join(close)}?" if close else "Try `search` instead."
    raise MemwellError("not_found", f"No entity in {scope.name} has that name.", hint, "entity")


def readable(db: Db, call: Call, *also: int) -> list[int]:
    """Lists the projects that a link may lead into."""
    return list({*call.scope(db, EVERY_PROJECT, "read").projects, *also})


def page_size(call: Call, asked: Explore) -> int:
    return asked.limit if call.as_json else min(asked.limit, LONGEST_TEXT_PAGE)
