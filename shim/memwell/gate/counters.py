"""What the gate remembers of each group: counts, times and hashes, and never a word."""

import fcntl
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import deepcopy
from datetime import datetime
from pathlib import Path
from typing import Protocol

import msgspec

from memwell.errors import MemwellError
from memwell.gate.message import digest
from memwell.paths import Home, make_private_folder

RECENT_MESSAGES = 30
RECENT_TOPICS = 64


class GroupState(msgspec.Struct, omit_defaults=True, kw_only=True):
    """Times are epoch seconds. A remark is something that the agent said unasked."""

    day: str = ""
    remarks: int = 0  # on that day
    remarked_at: float | None = None
    consulted_at: float | None = None
    topics: dict[str, float] = {}  # of the latest remarks
    recent: list[bool] = []  # of each of the latest messages, whether it was the agent's

    def remarks_on(self, now: datetime) -> int:
        return self.remarks if self.day == now.date().isoformat() else 0

    def add_message(self, *, is_own: bool) -> None:
        self.recent = [*self.recent, is_own][-RECENT_MESSAGES:]

    def add_remark(self, topic: str, now: datetime) -> None:
        self.remarks, self.day = self.remarks_on(now) + 1, now.date().isoformat()
        self.remarked_at = now.timestamp()
        others = [item for item in self.topics.items() if item[0] != topic]
        self.topics = dict([*others, (topic, self.remarked_at)][-RECENT_TOPICS:])


class Counters(Protocol):
    def peek(self, group: str) -> GroupState:
        """Returns a copy of a group's state."""

    def held(self, group: str) -> AbstractContextManager[GroupState]:
        """Lends a group's state.

        Nobody else has it until the block ends, and its changes are then kept.
        """


class TransientCounters:
    """In this process alone, for trials and replays."""

    def __init__(self, states: Mapping[str, GroupState] | None = None) -> None:
        self._states = deepcopy(dict(states or {}))
        self._lock = threading.Lock()

    def peek(self, group: str) -> GroupState:
        with self.held(group) as state:
            return deepcopy(state)

    @contextmanager
    def held(self, group: str) -> Iterator[GroupState]:
        with self._lock:
            yield self._states.setdefault(group, GroupState())


class StoredCounters:
    """A small file for each group. By default they are in the home, and so the daemon's too."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = Path(folder).expanduser().resolve() if folder else Home().gate

    def peek(self, group: str) -> GroupState:
        with self._explaining(), suppress(FileNotFoundError, msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode(self._path(group).read_bytes(), type=GroupState)
        return GroupState()  # a damaged file must not silence a group for ever

    @contextmanager
    def held(self, group: str) -> Iterator[GroupState]:
        with self._explaining():
            if not self._folder.is_dir():
                make_private_folder(self._folder)
            # On a file of its own, since the others are replaced.
            lock = open(self._folder / "counters.lock", "ab", opener=_private)  # noqa: SIM115
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = self.peek(group)
            before = msgspec.json.encode(state)
            yield state
            if (after := msgspec.json.encode(state)) != before:
                self._replace(self._path(group), after)

    def _replace(self, path: Path, data: bytes) -> None:
        draft = path.with_suffix(".new")
        with self._explaining():
            with open(draft, "wb", opener=_private) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)

    def _path(self, group: str) -> Path:
        return self._folder / f"{digest(group)}.json"

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"The gate's counters in {self._folder} cannot be used: {error.strerror}."
            hint = "Check that folder's permissions, and the free space."
            raise MemwellError("storage", message, hint) from error


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
