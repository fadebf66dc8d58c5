"""An operation, defined once: its arguments, its handler, its text form and its access level."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args, get_type_hints

import msgspec

from memwell.gate import Profile
from memwell_daemon.core.access import Identity, Level, covers
from memwell_daemon.core.records import Notice
from memwell_daemon.tools.call import Call

A = TypeVar("A", bound=msgspec.Struct)
R = TypeVar("R", bound=msgspec.Struct)
# "local" is for `memctl` and Python programs: no model is ever offered those.
# "viewer" is for its pages, which come with the daemon; so no release promises those.
ToolSet = Literal["core", "admin", "chat", "local", "viewer"]


@dataclass(frozen=True, kw_only=True)
class Operation(Generic[A, R]):
    name: str
    description: str
    arguments: type[A]
    handler: Callable[[Call, A], Awaitable[R]]
    render: Callable[[R], str]
    access: Level | Literal["owner"]  # owner: it reaches the whole store, or this machine's files
    only_reads: Callable[[A], bool] | None = None  # such a call needs no more than `read`
    tool_set: ToolSet = "core"
    is_destructive: bool = False
    is_idempotent: bool = True
    undescribed: frozenset[str] = frozenset()  # arguments that another tool explains already
    may_be_empty: frozenset[str] = frozenset()  # arguments in which "" is not the same as none
    verbatim: frozenset[str] = frozenset()  # arguments in which "null" is a word like any other
    # Gives the optional arguments that a call cannot do without, which are verbatim in that call.
    needs: Callable[[dict[str, Any]], Collection[str]] = lambda given: ()
    # Gives the arguments that limit what a call changes. A placeholder in one is refused.
    limited_by: Callable[[A], Collection[str]] = lambda asked: ()

    @property
    def results(self) -> tuple[type[R], ...]:
        """Gives the result's types: several, where the arguments choose the form of the answer."""
        returned = get_type_hints(self.handler)["return"]
        return get_args(returned) or (returned,)

    def is_open_to(self, identity: Identity) -> bool:
        """Tells whether the caller may make some call of it."""
        return self.is_wholly_open_to(identity) or bool(self.only_reads and identity.grants)

    def is_wholly_open_to(self, identity: Identity) -> bool:
        """Tells whether an identity may do all that the operation does, in some project.

        Whether it may in the one that a call names is for `Call` to say.
        """
        if self.access == "owner":
            return not identity.is_confined and not identity.is_remote
        return any(covers(level, self.access) for level in identity.grants.values())


class Tools(NamedTuple):
    sets: tuple[str, ...]
    also: tuple[str, ...] = ()


def with_warnings(text: str, warnings: Sequence[Notice]) -> str:
    return "\n".join([text, *(f"! {warning.message}" for warning in warnings)])


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


# A chat agent is talked to by anyone, so it gets no tool that lists or reads by id.
TOOLS: dict[Profile | None, Tools] = {
    None: Tools(("core",)),
    "chat": Tools(("chat",), also=("remember",)),
    "project": Tools(("core", "admin"), also=("recall_block", "eval")),
    "both": Tools(("core", "admin", "chat")),
}
