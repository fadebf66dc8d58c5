"""Who has called lately, and how long the calls took. It lives in memory only."""

from collections import defaultdict, deque
from collections.abc import Collection

import msgspec

from memwell_daemon.core.caller import Caller

KEPT_CALLS = 1000  # of each operation
MAX_NAMES = 2048


class Latency(msgspec.Struct):
    """Inside the daemon, over the latest calls."""

    calls: int
    p50_ms: float
    p95_ms: float


class Traffic:
    def __init__(self) -> None:
        self.names: dict[str | None, str] = {}  # by client
        self._ms: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=KEPT_CALLS))

    def note(self, operation: str, caller: Caller, ms: float, connected: Collection[str]) -> None:
        if len(self.names) >= MAX_NAMES:
            self.names = {id: name for id, name in self.names.items() if id in connected}
        self.names[caller.client] = caller.author
        self._ms[operation].append(ms)

    def latencies(self) -> dict[str, Latency]:
        ordered = {operation: sorted(times) for operation, times in self._ms.items()}
        return {
            operation: Latency(len(ms), *(round(ms[len(ms) * at // 100], 1) for at in (50, 95)))
            for operation, ms in ordered.items()
        }
