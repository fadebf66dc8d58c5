"""Who a caller has proved to be, and what it has been granted."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

import msgspec

from memwell.errors import invalid

Level = Literal["read", "write", "admin"]
Grants = dict[str, Level]  # by a project's name; its own goes before that of *

LEVELS: tuple[Level, ...] = get_args(Level)
EVERY_PROJECT = "*"

# Names are compared without punctuation, so a list, a pattern or a path would name another project.
_NOT_A_NAME = re.compile(r"^[/~.]|[,*]")


class Identity(msgspec.Struct, frozen=True, kw_only=True):
    """Only a transport makes one. Nothing in a call's arguments or stamp can change it."""

    name: str | None = None  # the author of its writes, in place of the client's own name
    grants: Grants = {}
    is_remote: bool = False  # its paths are another machine's
    is_user: bool = False  # the user in person, not an agent

    @property
    def reads_everything(self) -> bool:
        return EVERY_PROJECT in self.grants

    @property
    def sees_paths(self) -> bool:
        """Tells whether it may be told where things are on the daemon's machine."""
        return self.is_user or not self.is_remote

    @property
    def is_confined(self) -> bool:
        return not self.reads_everything or set(self.grants.values()) != {"admin"}


OWNER = Identity(grants={EVERY_PROJECT: "admin"})


def parse_grants(stated: Iterable[str]) -> Grants:
    """Reads grants like `PROJECT=LEVEL`. A project that is named twice gets the higher level."""
    grants: Grants = {}
    for grant in stated:
        project, _, word = (part.strip() for part in grant.rpartition("="))
        level = next((level for level in LEVELS if level == word.lower()), None)
        if not (project and level):
            hint = "Write PROJECT=read, PROJECT=write or PROJECT=admin; * is every project."
            raise invalid("grant", f"{grant[:120]!r} is not PROJECT=LEVEL", hint)
        if project != EVERY_PROJECT and _NOT_A_NAME.search(project):
            hint = "Give a grant for each project, by its name. * stands alone, for every project."
            raise invalid("grant", f"{grant[:120]!r} does not name one project", hint)
        grants[project] = max(level, grants.get(project, level), key=LEVELS.index)
    return grants


def covers(held: Level | None, needed: Level) -> bool:
    return held is not None and LEVELS.index(held) >= LEVELS.index(needed)
