"""What the routes of one listener share, and what is known of each request."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import anyio
from starlette.types import Scope

from memwell import wire
from memwell.errors import MemwellError
from memwell_daemon.core.settings import Http
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.services import Services
from memwell_daemon.transport.http.auth import ANYONE, Credential, StoredTokens, Verifier

STRANGERS_BODY_BYTES = 64 * 1024
VISIT = "memwell.visit"
_HINT = "Send `Authorization: Bearer TOKEN`; `memctl token create` makes one."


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
        """Raises: MemwellError."""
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
        self.busy += 1
        try:
            yield
        finally:
            self.busy -= 1


def no_longer_valid() -> MemwellError:
    return MemwellError("unauthorized", "The token is unknown, expired or revoked.", _HINT)


@dataclass
class Visit:
    proof: Credential | MemwellError
    max_body_bytes: int = STRANGERS_BODY_BYTES


def credential_of(scope: Scope) -> Credential:
    """A route that needs a token begins with this. The guard turns its error into a 401."""
    visit: Visit = scope[VISIT]
    if isinstance(visit.proof, MemwellError):
        raise visit.proof
    allow_large_body(scope)
    return visit.proof


def allow_large_body(scope: Scope) -> None:
    """For a route that has found out who is calling."""
    scope[VISIT].max_body_bytes = wire.MAX_MESSAGE_BYTES
