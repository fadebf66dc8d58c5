"""The tokens of the user's identity provider: JWTs, with the grants in a claim.

Its signing keys are kept fresh without letting callers drive the fetching.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

import anyio
import jwt
import msgspec

from memwell.errors import MemwellError
from memwell.version import __version__
from memwell_daemon.auth import tokens
from memwell_daemon.core.access import Grants, Identity, parse_grants
from memwell_daemon.core.settings import OAuth
from memwell_daemon.text.content import as_json
from memwell_daemon.transport.http.oauth import addresses
from memwell_daemon.transport.http.oauth.addresses import is_confidential
from memwell_daemon.transport.http.site import Credential

REFETCH_S = 10  # at the least, between two fetches
FRESH_S = 300  # older keys are used while new ones are fetched
USABLE_S = 3600  # past this, a key that the provider has withdrawn must not be trusted
TIMEOUT_S = 5
MAX_BYTES = 1 << 20

Jwk = dict[str, Any]

log = logging.getLogger(__name__)

# No HMAC: its key would be the public one, which anybody has.
ALGORITHMS = (
    *(family + bits for family in ("RS", "PS", "ES") for bits in ("256", "384", "512")),
    "EdDSA",
)
CLOCK_SKEW_S = 60  # for `nbf`: a token is used within moments of being made
MAX_NAME_LENGTH = 128

Claims = dict[str, Any]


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


class Provider:
    def __init__(self, settings: OAuth, public_url: str) -> None:
        self._settings = settings
        self._audiences = settings.audience or addresses.resources(public_url)
        self._keys = Keys(settings.issuer, settings.jwks_url)

    async def verify(self, token: str) -> Credential | None:
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
        except (jwt.PyJWTError, RecursionError):
            return None
        claims = await self._verified(token, unverified["header"], unverified["payload"])
        identity = Identity(name=self._name(claims), grants=self._grants(claims), is_remote=True)
        # With the grants in the id, a token cannot join a session that a wider one has opened.
        whose = [claims.get("sub"), identity.name, sorted(identity.grants.items())]
        return Credential(tokens.digest(as_json(whose)), identity, int(claims["exp"]) * 1000)

    async def _verified(self, token: str, header: Claims, unverified: Claims) -> Claims:
        if (algorithm := header.get("alg")) not in ALGORITHMS:
            raise _refused("has an algorithm that is not allowed", f"Use {', '.join(ALGORITHMS)}.")
        if unverified.get("iss") != self._settings.issuer:
            raise _refused("is another issuer's", f"`iss` must be {self._settings.issuer}.")
        try:
            keys = await self._keys.find(header.get("kid"), algorithm)
        except Unavailable as error:
            message = f"The identity provider's keys cannot be fetched: {error}."
            hint = "Try again shortly, or check oauth.issuer and oauth.jwks_url."
            raise MemwellError("unavailable", message, hint) from None
        for key in keys:
            if claims := self._signed_with(key, token):
                return claims
        raise _refused("is not signed with a key of its issuer's", "Sign in again.")

    def _signed_with(self, key: jwt.PyJWK, token: str) -> Claims | None:
        try:
            return jwt.decode(
                token,
                key,
                ALGORITHMS,
                issuer=self._settings.issuer,
                audience=self._audiences,
                leeway=CLOCK_SKEW_S,
                options={"require": ["exp"], "enforce_minimum_key_length": True},
            )
        except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
            return None
        except jwt.InvalidAudienceError:
            hint = f"`aud` must be {self._audiences[0]}, or be listed in oauth.audience."
            raise _refused("is meant for another service", hint) from None
        except (jwt.PyJWTError, TypeError, OverflowError) as error:
            raise _refused(f"is not valid: {error}", "Get a new one from the provider.") from None

    def _name(self, claims: Claims) -> str:
        name = _claim(claims, self._settings.name_claim)
        if not (isinstance(name, str) and name.strip() and name.isprintable()):
            hint = "Have the provider add it, or change oauth.name_claim."
            raise _refused(f"has no name in its claim `{self._settings.name_claim}`", hint)
        if name.lower() in tokens.RESERVED_NAMES:
            raise _refused(f"is for {name}, a name that Memwell keeps", "Change oauth.name_claim.")
        return name[:MAX_NAME_LENGTH]

    def _grants(self, claims: Claims) -> Grants:
        if not (grants := grants_in(_claim(claims, self._settings.grants_claim))):
            message = f"The token grants nothing in its claim `{self._settings.grants_claim}`."
            hint = "Have the provider put PROJECT=LEVEL there, or change oauth.grants_claim."
            raise MemwellError("forbidden", message, hint)
        return grants


def grants_in(claim: Any) -> Grants:
    """Reads the grants from a token's claim.

    What is no grant is passed over, so the claim may be one of scopes, roles or groups.
    """
    match claim:
        case str():
            entries = claim.split()
        case list():
            entries = [entry for entry in claim if isinstance(entry, str)]
        case dict():
            entries = [f"{project}={level}" for project, level in claim.items()]
        case _:
            entries = []
    return parse_grants(filter(_is_grant, entries))


def _is_grant(entry: str) -> bool:
    with suppress(MemwellError):
        return bool(parse_grants([entry]))
    return False


def _claim(claims: Claims, name: str) -> Any:
    """A name with dots leads into objects, unless a claim has that very name, as a URL does."""
    outer, _, inner = name.partition(".")
    if name not in claims and isinstance(claims.get(outer), dict):
        return _claim(claims[outer], inner)
    return claims.get(name)


def _refused(problem: str, hint: str) -> MemwellError:
    return MemwellError("unauthorized", f"The token {problem}.", hint)
