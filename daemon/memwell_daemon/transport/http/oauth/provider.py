"""The tokens of the user's identity provider: JWTs, with the grants in a claim."""

from contextlib import suppress
from typing import Any

import jwt

from memwell.errors import MemwellError
from memwell_daemon.auth import tokens
from memwell_daemon.core.access import Grants, Identity, parse_grants
from memwell_daemon.core.settings import OAuth
from memwell_daemon.text.content import as_json
from memwell_daemon.transport.http.oauth import addresses
from memwell_daemon.transport.http.oauth.keys import Keys, Unavailable
from memwell_daemon.transport.http.site import Credential

# No HMAC: its key would be the public one, which anybody has.
ALGORITHMS = (
    *(family + bits for family in ("RS", "PS", "ES") for bits in ("256", "384", "512")),
    "EdDSA",
)
CLOCK_SKEW_S = 60  # for `nbf`: a token is used within moments of being made
MAX_NAME_LENGTH = 128

Claims = dict[str, Any]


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
