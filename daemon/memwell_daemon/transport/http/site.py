"""What the routes of one listener share, and how a request's token becomes an identity."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import anyio
import msgspec
from starlette.types import Scope

from memwell import wire
from memwell.errors import MemwellError
from memwell_daemon.auth import tokens
from memwell_daemon.core.access import OWNER, Identity
from memwell_daemon.core.settings import Http
from memwell_daemon.store.database import Database
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.services import Services

STRANGERS_BODY_BYTES = 64 * 1024
VISIT = "memwell.visit"
_HINT = "Send `Authorization: Bearer TOKEN`; `memctl token create` makes one."
USE_NOTED_EVERY_MS = 60_000
BURST_S = 5  # a caller that has been quiet may spend this many seconds' worth at once
MAX_OPEN = 64  # requests and streams, for each caller
MAX_REMEMBERED = 4096
REFUSAL_GAP_S = 0.002


class Credential(msgspec.Struct, frozen=True):
    id: str  # MCP sessions and limits belong to it, so it outlasts the refreshing of a token
    identity: Identity
    expires_at: int | None = None


class Site:
    def __init__(self, services: Services, settings: Http, url: str) -> None:
        self.services = services
        self.settings = settings
        self.url = url  # as clients reach it, with no slash at the end
        self.verifiers: list[Verifier] = [StoredTokens(services.database)]
        # The parameters of WWW-Authenticate, in a 401 for a path.
        self.challenge: Callable[[str], dict[str, str]] = lambda path: {"realm": "memwell"}
        self.tasks = anyio.create_task_group()  # open for as long as the listener serves
        self.busy = 0  # the requests and calls that a drain waits for
        self._revoked: set[str] = set()
        self._cuts: defaultdict[str, set[anyio.CancelScope]] = defaultdict(set)

    async def identify(self, authorization: str | None) -> Credential:
        """Returns the credential that a token stands for. Raises: MemwellError."""
        if self.settings.auth == "none":
            return ANYONE
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise MemwellError("unauthorized", "The request has no bearer token.", _HINT)
        for verifier in self.verifiers:
            if credential := await verifier.verify(token):
                has_expired = credential.expires_at and credential.expires_at <= now_ms()
                if not (has_expired or credential.id in self._revoked):
                    return credential
        raise no_longer_valid()

    def revoke(self, credential: str) -> None:
        self._revoked.add(credential)
        for cut in self._cuts.get(credential, ()):
            cut.cancel()

    @contextmanager
    def until_revoked(self, credential: str) -> Iterator[anyio.CancelScope]:
        """Cancels the block if the credential is revoked."""
        with anyio.CancelScope() as cut:
            self._cuts[credential].add(cut)
            if credential in self._revoked:
                cut.cancel()
            try:
                yield cut
            finally:
                self._cuts[credential].discard(cut)
                if not self._cuts[credential]:
                    del self._cuts[credential]

    @contextmanager
    def working(self) -> Iterator[None]:
        """Counts a call as under way, for as long as the block lasts."""
        self.busy += 1
        try:
            yield
        finally:
            self.busy -= 1


@dataclass
class Visit:
    proof: Credential | MemwellError
    max_body_bytes: int = STRANGERS_BODY_BYTES


class Verifier(Protocol):
    async def verify(self, token: str) -> Credential | None:
        """Returns a token's credential, or None for one that it does not know.

        It may raise a MemwellError that says more.
        """


class StoredTokens:
    """Those of `memctl token`. What is revoked stays in the cache, and the site refuses it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[str, Credential] = {}
        self._uses = Uses(database)

    async def verify(self, token: str) -> Credential | None:
        if not token.startswith(tokens.PREFIX):
            return None
        digest = tokens.digest(token)
        if digest not in self._known:
            reading = self._database.read(lambda db: tokens.by_digest(db, digest))
            if not (stored := await asyncio.wrap_future(reading)):
                return None
            identity = Identity(name=stored.name, grants=stored.grants, is_remote=True)
            self._known[digest] = Credential(digest, identity, stored.expires_at)
        self._uses.note(digest)
        return self._known[digest]


class Uses:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._noted_at: dict[str, int] = {}

    def note(self, digest: str) -> None:
        """Records a token's use, unless that was done a short while ago."""
        if now_ms() - self._noted_at.get(digest, 0) > USE_NOTED_EVERY_MS:
            self._noted_at[digest] = now_ms()
            self._database.write_if_room(lambda db: tokens.note_use(db, digest))


@dataclass
class _Allowance:
    left: float
    counted_at: float
    open: int = 0


class Limits:
    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._allowances: dict[str, _Allowance] = {}

    @contextmanager
    def request(self, caller: str) -> Iterator[None]:
        """Counts a request against the caller's limits, or refuses it."""
        allowance = self._refilled(caller)
        if allowance.left < 1:
            message = f"This caller is over its limit of {self._per_second} requests a second."
            raise MemwellError("rate_limited", message, "Slow down, or raise http.rate_limit.")
        if allowance.open >= MAX_OPEN:
            raise too_many_at_once()
        allowance.left -= 1
        allowance.open += 1
        try:
            yield
        finally:
            allowance.open -= 1

    def _refilled(self, caller: str) -> _Allowance:
        now, most = time.monotonic(), self._per_second * BURST_S
        if caller not in self._allowances and len(self._allowances) >= MAX_REMEMBERED:
            self._allowances = {key: each for key, each in self._allowances.items() if each.open}
        allowance = self._allowances.setdefault(caller, _Allowance(most, now))
        allowance.left = min(most, allowance.left + (now - allowance.counted_at) * self._per_second)
        allowance.counted_at = now
        return allowance


class Pacer:
    """A flood asks again as soon as it is refused, so spacing the refusals out slows it down."""

    def __init__(self) -> None:
        self._turn = anyio.Lock(fast_acquire=True)

    async def wait(self) -> None:
        """Holds a refusal back, so that they go out slowly and one at a time."""
        async with self._turn:
            await anyio.sleep(REFUSAL_GAP_S)


def no_longer_valid() -> MemwellError:
    return MemwellError("unauthorized", "The token is unknown, expired or revoked.", _HINT)


def credential_of(scope: Scope) -> Credential:
    """Returns the request's credential.

    A route that needs a token begins with this. The guard turns its error into a 401.
    """
    visit: Visit = scope[VISIT]
    if isinstance(visit.proof, MemwellError):
        raise visit.proof
    allow_large_body(scope)
    return visit.proof


def allow_large_body(scope: Scope) -> None:
    """Raises the limit on a request's body, once a route has found out who is calling."""
    scope[VISIT].max_body_bytes = wire.MAX_MESSAGE_BYTES


def too_many_at_once() -> MemwellError:
    message = f"This caller is at its limit of {MAX_OPEN} requests at once."
    return MemwellError("rate_limited", message, "Wait for an answer, then send the next.")


# With `http.auth = none`. Any account on the machine can reach a port, so it names no files.
ANYONE = Credential("anyone", Identity(grants=OWNER.grants, is_remote=True))
