"""An identity provider's signing keys, kept fresh without letting callers drive the fetching."""

import asyncio
import logging
import time
from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

import anyio
import jwt
import msgspec

from memwell.version import __version__
from memwell_daemon.transport.http.oauth.addresses import is_confidential

REFETCH_S = 10  # at the least, between two fetches
FRESH_S = 300  # older keys are used while new ones are fetched
USABLE_S = 3600  # past this, a key that the provider has withdrawn must not be trusted
TIMEOUT_S = 5
MAX_BYTES = 1 << 20

Jwk = dict[str, Any]

log = logging.getLogger(__name__)


class Unavailable(Exception):
    """Says why the keys cannot be had."""


class _Discovered(msgspec.Struct):
    issuer: str
    jwks_uri: str


class _KeySet(msgspec.Struct):
    keys: list[Jwk]


class Keys:
    def __init__(self, issuer: str, url: str, clock: Callable[[], float] = time.time) -> None:
        self._issuer, self._url, self._clock = issuer, url, clock
        self._keys: list[Jwk] = []
        self._fetched_at = self._tried_at = float("-inf")
        self._failure: str | None = None
        self._fetching: asyncio.Task[None] | None = None

    async def find(self, key_id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        """Finds the keys that may have signed a token with this header. Raises: Unavailable."""
        found = self._matching(key_id, algorithm)
        if not found or self._since(self._fetched_at) > FRESH_S:
            self._start_fetching()
        if not found and self._fetching:
            await asyncio.shield(self._fetching)
            found = self._matching(key_id, algorithm)
        if not found and self._failure:
            raise Unavailable(self._failure)
        return found

    def _matching(self, key_id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        if self._since(self._fetched_at) > USABLE_S:
            return []
        named = (key for key in self._keys if key_id in (None, key.get("kid")))
        return [usable for key in named if (usable := _for_verifying(key, algorithm))]

    def _since(self, moment: float) -> float:
        # The wall clock, since the monotonic one stands still while a laptop sleeps.
        return abs(self._clock() - moment)

    def _start_fetching(self) -> None:
        if not self._fetching and self._since(self._tried_at) >= REFETCH_S:
            self._fetching = asyncio.create_task(self._fetch())

    async def _fetch(self) -> None:
        try:
            with anyio.fail_after(2 * TIMEOUT_S):
                keys = await anyio.to_thread.run_sync(self._download, abandon_on_cancel=True)
            self._keys, self._fetched_at, self._failure = keys, self._clock(), None
        except (Unavailable, TimeoutError) as error:
            self._failure = str(error) or f"{self._issuer} took too long"
            log.warning("the identity provider's keys cannot be fetched: %s", self._failure)
        finally:
            self._tried_at, self._fetching = self._clock(), None

    def _download(self) -> list[Jwk]:
        url = self._url or _discover(self._issuer)
        try:
            return msgspec.json.decode(_get(url), type=_KeySet).keys
        except (msgspec.MsgspecError, UnicodeError):
            raise Unavailable(f"{url} does not hold a JSON Web Key Set") from None


def _for_verifying(key: Jwk, algorithm: str) -> jwt.PyJWK | None:
    if key.get("use", "sig") != "sig" or key.get("alg", algorithm) != algorithm:
        return None
    try:
        return jwt.PyJWK(key, algorithm)
    except (jwt.PyJWTError, ValueError, TypeError):  # of another type, or malformed
        return None


def _discover(issuer: str) -> str:
    try:
        return _keys_named_at(f"{issuer.rstrip('/')}/.well-known/openid-configuration", issuer)
    except Unavailable as first:
        parts = urlsplit(issuer)
        path = f"/.well-known/oauth-authorization-server{parts.path.rstrip('/')}"
        try:
            return _keys_named_at(parts._replace(path=path).geturl(), issuer)
        except Unavailable as second:
            raise Unavailable(f"{first}, and {second}") from None


def _keys_named_at(url: str, issuer: str) -> str:
    try:
        found = msgspec.json.decode(_get(url), type=_Discovered)
    except (msgspec.MsgspecError, UnicodeError):
        raise Unavailable(f"{url} names no issuer and jwks_uri") from None
    if found.issuer != issuer:
        raise Unavailable(f"{url} gives the issuer as {found.issuer[:200]!r}, not as oauth.issuer")
    if not is_confidential(found.jwks_uri):
        raise Unavailable(f"{url} gives a jwks_uri that is not HTTPS")
    return found.jwks_uri


def _get(url: str) -> bytes:
    """No redirect is followed: it could lead away from HTTPS."""
    opener = request.OpenerDirector()
    if proxy := request.getproxies().get("https"):
        opener.add_handler(request.ProxyHandler({"https": proxy}))
    for handler in (request.HTTPHandler, request.HTTPSHandler, request.HTTPErrorProcessor):
        opener.add_handler(handler())
    opener.add_handler(request.HTTPDefaultErrorHandler())
    headers = {"Accept": "application/json", "User-Agent": f"memwell/{__version__}"}
    try:
        with opener.open(request.Request(url, headers=headers), timeout=TIMEOUT_S) as response:
            body: bytes = response.read(MAX_BYTES)
    except HTTPError as error:
        raise Unavailable(f"{url} answered {error.code}") from None
    except (OSError, ValueError, HTTPException) as error:
        cause = type(getattr(error, "reason", error)).__name__
        raise Unavailable(f"{url} did not answer ({cause})") from None
    return body
