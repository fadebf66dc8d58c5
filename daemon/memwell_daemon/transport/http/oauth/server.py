"""What the endpoints of the built-in authorization server share."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from memwell_daemon.auth.oauth import connectors
from memwell_daemon.core.access import Identity
from memwell_daemon.store.database import Db
from memwell_daemon.transport.http.auth import Credential, Uses
from memwell_daemon.transport.http.site import Site

T = TypeVar("T")


class Server:
    def __init__(self, site: Site, url: str) -> None:
        self.url = url  # the issuer, and the resource that its tokens are bound to
        self.revoke = site.revoke
        self._database = site.services.database
        self._uses = Uses(self._database)

    def read(self, function: Callable[[Db], T]) -> Awaitable[T]:
        return asyncio.wrap_future(self._database.read(function))

    def write(self, function: Callable[[Db], T]) -> Awaitable[T]:
        return asyncio.wrap_future(self._database.write(function))

    async def verify(self, token: str) -> Credential | None:
        if not token.startswith(connectors.ACCESS_PREFIX):
            return None
        if not (
            found := await self.read(lambda db: connectors.by_access_token(db, token, self.url))
        ):
            return None
        connector, expires_at = found
        self._uses.note(connector.digest)
        identity = Identity(name=connector.name, grants=connector.grants, is_remote=True)
        return Credential(connector.digest, identity, expires_at)
