"""What travels between a replica and the hub. This needs no driver."""

from typing import Literal, NamedTuple

from memwell_daemon.core.access import Level

Act = Literal["change", "open", "erase", "withdraw"]  # open: a change that any writer may erase

PAGE_RECORDS, PAGE_BYTES = 500, 4 << 20


class Listed(NamedTuple):
    """A space as the hub has it."""

    id: str
    name: str
    remotes: list[str]
    members: dict[str, Level] | None  # None if they are as the replica last saw them
    members_at: int
    joined_at: int | None  # when this role joined it; 0 if it has left
    head: int
    is_closed: bool
    is_intact: bool  # it still has what the replica last saw there


class Row(NamedTuple):
    subject: str
    id: str
    store: str
    act: Act
    body: bytes | None
    pushed_by: str = ""
    number: int = 0
    hash: bytes = b""
    by_admin: bool = False


class Pushed(NamedTuple):
    before: int  # the space's head
    head: int
    hash: bytes
