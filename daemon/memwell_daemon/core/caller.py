"""Who makes a call, and from where."""

from pathlib import PurePosixPath
from typing import Annotated

import msgspec

from memwell_daemon.core.access import OWNER, Identity

Label = Annotated[str, msgspec.Meta(max_length=64, pattern=r"^[\w.-]*$")]


class Place(msgspec.Struct, frozen=True):
    """The client's evidence of the folder that it works in."""

    root: str
    git_dir: str | None = None
    remote: str | None = None
    root_commit: str | None = None
    branch: str | None = None
    folder: str | None = None  # where it works, from `root`, unless that is the root itself
    is_hearsay: bool = False  # a model named it, and the client itself works elsewhere
    machine: str | None = None  # another one, so that its paths mean nothing here

    @property
    def main_root(self) -> str:
        """Gives the checkout that a worktree belongs to and is named after, or else the root."""
        git_dir = PurePosixPath(self.git_dir or "")
        return str(git_dir.parent) if git_dir.name == ".git" else self.root


class Stamp(msgspec.Struct, frozen=True):
    """What a client says of each call."""

    client: str | None = None  # with `number`, identifies a call across resends
    number: int = 0
    project: str | None = None  # the default project's name, which goes before `place`
    place: Place | None = None
    machine: Label = ""  # from a remote client
    host: Label = ""  # from a remote shim: the agent's process there
    is_typed: bool = False  # the user gave the arguments, so no word in them is a placeholder


class Caller(msgspec.Struct, frozen=True):
    """A call's stamp, with what the transport knows of its sender."""

    author: str = "unknown"
    client: str | None = None
    number: int = 0
    project: str | None = None
    place: Place | None = None
    identity: Identity = OWNER
    machine: str | None = None  # of a remote caller
    conversation: str | None = None  # its client's own id for the session, where calls bear that
    is_subagent: bool = False
    is_typed: bool = False
