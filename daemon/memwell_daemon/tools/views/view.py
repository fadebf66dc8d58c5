"""What the views of `explore` share: their arguments, and their shape."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeVar

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.graph.walk import Direction
from memwell_daemon.memories.arguments import Name
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call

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
