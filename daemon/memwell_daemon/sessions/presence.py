"""Whether an agent is still there: its shim's connection, its process, or its lease."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memwell import wire
from memwell.launchers import LAUNCHERS
from memwell_daemon.text.times import DAY_MS, now_ms

CLOCK_SLACK_MS = 5000


def host_of(pid: int) -> int | None:
    """Finds the agent that started a shim or a hook."""
    import psutil

    try:
        parent = psutil.Process(pid).parent()
        while parent and parent.name() in LAUNCHERS:
            parent = parent.parent()
    except (psutil.Error, ValueError, OverflowError):
        return None
    return parent.pid if parent and parent.pid not in (1, os.getpid()) else None


def is_running(pid: int, seen_at: int) -> bool:
    """Tells whether it still runs. One that began after `seen_at` only inherited the number."""
    import psutil

    try:
        process = psutil.Process(pid)
        is_same: bool = process.create_time() * 1000 <= seen_at + CLOCK_SLACK_MS
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError, OverflowError):
        return False


LEASE = ""  # in the place of a client's id
LEASE_MS = 30 * 60_000
WATCHED_LEASE_MS = DAY_MS  # where the agent's process is known, its end tells sooner
GRACE_MS = 5000  # for shims to find the daemon again after it has restarted
SILENCE_MS = 4 * wire.HEARTBEAT_S * 1000  # after which a remote shim is taken to be gone
MAX_SHIMS = 4096

Process = int | str  # a pid here, or what `remote_process` gives


class Hold(NamedTuple):
    session: str
    client: str
    pid: Process | None
    active_at: int


@dataclass
class Shim:
    pid: Process | None  # a remote one tells its agent's
    agent: str | None = None  # of a remote one, whose author is its token's name
    heard_at: int | None = None  # of a remote one

    @cached_property
    def host(self) -> Process | None:
        return host_of(self.pid) if isinstance(self.pid, int) and self.pid else self.pid


def remote_process(machine: str, host: str) -> str:
    """Names a process on another machine, which can be compared but not looked up."""
    return f"{machine}#{host}"


def machine_of(process: Process | None) -> str | None:
    return process.rpartition("#")[0] if isinstance(process, str) else None


class Presence:
    def __init__(self) -> None:
        self.shims: dict[str, Shim] = {}  # those that are connected
        self._started_at = now_ms()
        self._awaited: set[str] = set()

    def expect(self, holds: list[Hold]) -> None:
        """Awaits the shims that held sessions when the last daemon stopped."""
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

    def hear_from(self, client: str, host: str, agent: str) -> None:
        """Counts a remote shim as connected, until it says goodbye or falls silent."""
        if client in self.shims or len(self.shims) < MAX_SHIMS:
            self.shims[client] = Shim(host, agent, now_ms())
            self._awaited.discard(client)

    def see_off(self, client: str) -> None:
        self.shims.pop(client, None)
        self._awaited.discard(client)

    def drop_silent(self) -> None:
        for client, shim in list(self.shims.items()):
            if shim.heard_at and now_ms() - shim.heard_at > SILENCE_MS:
                self.see_off(client)

    def has_shim(self, agent_pid: Process | None) -> bool:
        return bool(agent_pid) and any(s.host == agent_pid for s in list(self.shims.values()))

    def is_alive(self, hold: Hold) -> bool:
        if hold.client in self.shims:
            return True
        if hold.client != LEASE and hold.client not in self._awaited:
            return False
        idle_ms = abs(now_ms() - hold.active_at)  # the clock may have gone back
        if isinstance(hold.pid, int) and hold.pid:
            return idle_ms < WATCHED_LEASE_MS and is_running(hold.pid, hold.active_at)
        if hold.client == LEASE:
            return idle_ms < LEASE_MS
        return now_ms() - self._started_at < (SILENCE_MS if hold.pid else GRACE_MS)
