"""Whether an agent is still there: its shim's connection, its process, or its lease."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memwell_daemon.continuity import processes
from memwell_daemon.core.times import DAY_MS, now_ms

LEASE = ""  # in the place of a client's id
LEASE_MS = 30 * 60_000
WATCHED_LEASE_MS = DAY_MS  # where the agent's process is known, its end tells sooner
GRACE_MS = 5000  # for shims to find the daemon again after it has restarted


class Hold(NamedTuple):
    session: str
    client: str
    pid: int | None
    active_at: int


@dataclass
class Shim:
    pid: int | None

    @cached_property
    def host(self) -> int | None:
        return processes.host_of(self.pid) if self.pid else None


class Presence:
    def __init__(self) -> None:
        self.shims: dict[str, Shim] = {}  # those that are connected
        self._started_at = now_ms()
        self._awaited: set[str] = set()

    def expect(self, holds: list[Hold]) -> None:
        """These held sessions when the last daemon stopped."""
        self._awaited = {hold.client for hold in holds}

    @contextmanager
    def connected(self, client: str | None, pid: int | None) -> Iterator[None]:
        shim = Shim(pid)
        if client:
            self.shims[client] = shim
            self._awaited.discard(client)
        try:
            yield
        finally:
            if client and self.shims.get(client) is shim:  # it may have connected again already
                del self.shims[client]

    def has_shim(self, agent_pid: int | None) -> bool:
        return bool(agent_pid) and any(s.host == agent_pid for s in list(self.shims.values()))

    def is_alive(self, hold: Hold) -> bool:
        if hold.client in self.shims:
            return True
        if hold.client != LEASE and hold.client not in self._awaited:
            return False
        idle_ms = now_ms() - hold.active_at
        if hold.pid:
            return idle_ms < WATCHED_LEASE_MS and processes.is_running(hold.pid, hold.active_at)
        if hold.client == LEASE:
            return idle_ms < LEASE_MS
        return now_ms() - self._started_at < GRACE_MS
