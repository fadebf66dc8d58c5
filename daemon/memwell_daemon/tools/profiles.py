"""Profiles: the tools that suit an agent in a chat, in a project, or in both."""

from typing import NamedTuple

from memwell.gate import Profile


class Tools(NamedTuple):
    sets: tuple[str, ...]
    also: tuple[str, ...] = ()


# A chat agent is talked to by anyone, so it gets no tool that lists or reads by id.
TOOLS: dict[Profile | None, Tools] = {
    None: Tools(("core",)),
    "chat": Tools(("chat",), also=("remember",)),
    "project": Tools(("core", "admin"), also=("recall_block", "eval")),
    "both": Tools(("core", "admin", "chat")),
}
