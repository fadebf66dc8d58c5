"""The long-lived parts of the daemon that operations use. `app` puts them together."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

from memwell.paths import Home
from memwell_daemon.auth.admission import Admission
from memwell_daemon.capture.debriefs import Debriefs
from memwell_daemon.capture.endpoint import Endpoint
from memwell_daemon.capture.extractor import Extractor
from memwell_daemon.capture.follower import Follower
from memwell_daemon.capture.notes import Notes
from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.code.watcher import Watcher
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.records import Notice
from memwell_daemon.core.settings import Settings
from memwell_daemon.lint.worker import LintWorker
from memwell_daemon.memories.second_look import SecondLook
from memwell_daemon.memories.writer import Writer
from memwell_daemon.patrol.idle import IdlePatrol
from memwell_daemon.runtime.foreground import Foreground
from memwell_daemon.runtime.worker import Worker
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.search.uses import Uses
from memwell_daemon.sessions.roster import Roster
from memwell_daemon.store.database import Database
from memwell_daemon.sync.worker import Sync
from memwell_daemon.tools.traffic import Traffic


class Web(Protocol):
    admission: Admission  # to the viewer

    @property
    def url(self) -> str | None:
        """Gives the address at which clients reach the daemon, if `http.port` is set."""

    def warnings(self) -> list[Notice]:
        """Says why `http.port` is not served, if it is not."""

    def viewer_url(self) -> str:
        """Returns `url`, or else opens a loopback port for the viewer alone."""

    def revoke(self, credential: str) -> None:
        """Ends the requests, streams and MCP sessions of the credential with this id, for good."""


class Code(NamedTuple):
    worktrees: Worktrees
    anchors: Anchors
    watcher: Watcher
    lint: LintWorker


class Capture(NamedTuple):
    follower: Follower
    extractor: Extractor
    endpoint: Endpoint
    notes: Notes
    debriefs: Debriefs


@dataclass
class Services:
    home: Home
    settings: Settings
    database: Database
    searcher: Searcher
    writer: Writer
    code: Code
    capture: Capture
    roster: Roster
    uses: Uses
    second_look: SecondLook
    idle_patrol: IdlePatrol
    sync: Sync
    calls: Foreground
    writes: Foreground
    workers: list[Worker]
    traffic: Traffic = field(default_factory=Traffic)
    hook_locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )  # by client and session
    started_at: float = field(default_factory=time.monotonic)
    connections: int = 0  # the transport sets this, and `web`
    web: Web = field(init=False)
