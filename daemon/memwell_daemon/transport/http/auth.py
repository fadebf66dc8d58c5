"""From a bearer token to an identity."""

import asyncio
from typing import Protocol

import msgspec

from memwell_daemon.auth import tokens
from memwell_daemon.core.access import OWNER, Identity
from memwell_daemon.store.database import Database
from memwell_daemon.text.times import now_ms

USE_NOTED_EVERY_MS = 60_000


class Credential(msgspec.Struct, frozen=True):
    id: str  # MCP sessions and limits belong to it, so it outlasts the refreshing of a token
    identity: Identity
    expires_at: int | None = None


# With `http.auth = none`. Any account on the machine can reach a port, so it names no files.
ANYONE = Credential("anyone", Identity(grants=OWNER.grants, is_remote=True))


class Verifier(Protocol):
    async def verify(self, token: str) -> Credential | None:
        """None for a token that it does not know. It may raise a MemwellError that says more."""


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
        if now_ms() - self._noted_at.get(digest, 0) > USE_NOTED_EVERY_MS:
            self._noted_at[digest] = now_ms()
            self._database.write_if_room(lambda db: tokens.note_use(db, digest))
