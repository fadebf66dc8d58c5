"""The built-in authorization server.

An app registers (RFC 7591). A browser brings its request, waits for the owner, and takes a code
back. The app then trades the code or a refresh token for tokens, or gives them up.
"""

import asyncio
import base64
import hashlib
import logging
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, TypeVar
from urllib.parse import unquote_plus

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import clients, connectors, consents
from memwell_daemon.auth.oauth.clients import Client
from memwell_daemon.auth.oauth.connectors import Issued, Replayed
from memwell_daemon.auth.oauth.consents import Consent
from memwell_daemon.core.access import Identity
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms
from memwell_daemon.transport.http.oauth import addresses, pages
from memwell_daemon.transport.http.oauth.messages import (
    OFFLINE,
    SCOPE,
    Parameters,
    Refusal,
    document,
    form_of,
    refusing_in_json,
)
from memwell_daemon.transport.http.site import Credential, Site, Uses

SERVER_METADATA = "/.well-known/oauth-authorization-server"

MAX_STATE_LENGTH = 4096

_CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)
_OVER = "This request has expired, or has been used. Go back to the app and connect again."

AUTH_METHODS = ("client_secret_post", "client_secret_basic", "none")
GRANT_TYPES = ("authorization_code", "refresh_token")
MAX_NAME_LENGTH = 80

_Uri = Annotated[str, msgspec.Meta(max_length=512)]
T = TypeVar("T")

log = logging.getLogger(__name__)


class Server:
    def __init__(self, site: Site, url: str) -> None:
        self.url = url  # the issuer, and the resource that its tokens are bound to
        self.revoke = site.revoke
        self._database = site.services.database
        self._uses = Uses(self._database)

    def routes(self) -> list[BaseRoute]:
        """Returns the endpoints, and the metadata that leads an app to them."""
        metadata = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "registration_endpoint": f"{self.url}/register",
            "token_endpoint": f"{self.url}/token",
            "revocation_endpoint": f"{self.url}/revoke",
            "scopes_supported": [SCOPE, OFFLINE],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
        }
        for_apps = {"/register": _register, "/token": _token, "/revoke": _revoke}
        return [
            document(SERVER_METADATA, metadata),
            Route("/authorize", partial(_authorize, self)),
            Route("/consent", partial(_consent_page, self)),
            Route("/consent/status", partial(_consent_status, self)),
            *(
                Route(path, refusing_in_json(partial(endpoint, self)), methods=["POST"])
                for path, endpoint in for_apps.items()
            ),
        ]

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


class _Metadata(msgspec.Struct):
    redirect_uris: Annotated[list[_Uri], msgspec.Meta(min_length=1, max_length=10)]
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None


async def _token(server: Server, request: Request) -> Response:
    form = await form_of(request)
    client = await _authenticate(server, request, form)
    form.check_resource(server.url)
    outcome = await server.write(_trade(form, client.id, server.url))
    if isinstance(outcome, Replayed):
        server.revoke(outcome.connector.digest)
        log.warning("revoked %s: its code or a refresh token was reused", outcome.connector.name)
        raise Refusal("invalid_grant", "It has been used before, so the app's access is revoked.")
    if not outcome:
        raise Refusal("invalid_grant", "The code or token is unknown, expired or revoked.")
    return JSONResponse(
        {
            "token_type": "Bearer",
            "access_token": outcome.access,
            "expires_in": connectors.ACCESS_LASTS_MS // 1000,
            "refresh_token": outcome.refresh,
            "scope": f"{SCOPE} {OFFLINE}",
        }
    )


async def _revoke(server: Server, request: Request) -> Response:
    """Ends the connector that a token belongs to. An unknown token is no error (RFC 7009)."""
    form = await form_of(request)
    client, secret = await _authenticate(server, request, form), form.require("token")
    if connector := await server.write(lambda db: connectors.give_up(db, secret, client.id)):
        server.revoke(connector.digest)
    return Response()


def _trade(form: Parameters, client: str, site: str) -> Callable[[Db], Issued | Replayed | None]:
    match form.require("grant_type"):
        case "authorization_code":
            return lambda db: _redeem(db, form, client, site)
        case "refresh_token":
            return lambda db: connectors.refresh(db, form.require("refresh_token"), client, site)
    raise Refusal("unsupported_grant_type", f"grant_type must be {' or '.join(GRANT_TYPES)}.")


def _redeem(db: Db, form: Parameters, client: str, site: str) -> Issued | Replayed | None:
    consent = consents.by_code(db, form.require("code"))
    if not consent or (consent.client, consent.site) != (client, site):
        return None
    if form.get("redirect_uri") not in (None, consent.redirect_uri):
        raise Refusal("invalid_grant", "redirect_uri is not the one that the code was sent to.")
    digest = hashlib.sha256(form.require("code_verifier").encode()).digest()
    challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    if not secrets.compare_digest(challenge, consent.challenge):
        raise Refusal("invalid_grant", "code_verifier does not match the code's challenge.")
    return connectors.redeem(db, consent)


async def _authorize(server: Server, request: Request) -> Response:
    try:
        asked = Parameters(request.scope["query_string"])
        client, redirect_uri = await _client_and_redirect(server, asked)
        state = asked.get("state")
    except Refusal as refusal:
        return pages.problem(refusal.description)
    try:
        challenge = _checked_challenge(asked, server.url)
    except Refusal as refusal:
        error = {"error": refusal.error, "error_description": refusal.description}
        back_url = addresses.with_query(redirect_uri, **error, state=state, iss=server.url)
        return pages.problem(refusal.description, back_url)
    ticket = secrets.token_urlsafe(32)
    consent = Consent(
        ticket=tokens.digest(ticket),
        user_code=consents.new_user_code(),
        client=client.id,
        client_name=client.name,
        destination=addresses.destination(redirect_uri),
        redirect_uri=redirect_uri,
        state=state,
        challenge=challenge,
        site=server.url,
        expires_at=now_ms() + consents.WAITS_MS,
    )
    await server.write(lambda db: _begin(db, consent))
    return pages.redirect(f"/consent?ticket={ticket}")


async def _consent_page(server: Server, request: Request) -> Response:
    ticket = request.query_params.get("ticket", "")
    consent = await server.read(lambda db: consents.by_ticket(db, ticket))
    if consent and not consent.connector:
        return pages.consent(consent, _back_to_app(consent, error="access_denied"))
    if consent and (code := await server.write(lambda db: _issue_code(db, consent))):
        return pages.redirect(_back_to_app(consent, code=code))
    return pages.problem(_OVER)


async def _consent_status(server: Server, request: Request) -> Response:
    ticket = request.query_params.get("ticket", "")
    consent = await server.read(lambda db: consents.by_ticket(db, ticket))
    return JSONResponse({"waiting": bool(consent and not consent.connector)})


async def _client_and_redirect(server: Server, asked: Parameters) -> tuple[Client, str]:
    id = asked.require("client_id")
    if not (client := await server.read(lambda db: clients.find(db, id))):
        message = "The app is not registered here. Remove the connector from it, and add it again."
        raise Refusal("invalid_client", message)
    registered = client.redirect_uris
    uri = asked.get("redirect_uri") or (registered[0] if len(registered) == 1 else "")
    if not any(addresses.is_same_redirect(uri, each) for each in registered):
        raise Refusal("invalid_request", "redirect_uri is not one that the app has registered.")
    return client, uri


def _checked_challenge(asked: Parameters, public_url: str) -> str:
    if asked.require("response_type") != "code":
        raise Refusal("unsupported_response_type", "response_type must be code.")
    if len(asked.get("state") or "") > MAX_STATE_LENGTH:
        raise Refusal("invalid_request", f"state is over {MAX_STATE_LENGTH} characters.")
    asked.check_resource(public_url)
    challenge = asked.get("code_challenge") or ""
    if asked.get("code_challenge_method") != "S256" or not _CHALLENGE.fullmatch(challenge):
        raise Refusal("invalid_request", "PKCE is required, with the method S256.")
    return challenge


def _begin(db: Db, consent: Consent) -> None:
    connectors.prune(db)
    consents.add(db, consent)


def _issue_code(db: Db, consent: Consent) -> str | None:
    return None if connectors.is_redeemed(db, consent) else consents.issue_code(db, consent)


def _back_to_app(consent: Consent, **outcome: str) -> str:
    """`iss` tells the app which server answered (RFC 9207)."""
    uri = consent.redirect_uri
    return addresses.with_query(uri, **outcome, state=consent.state, iss=consent.site)


async def _register(server: Server, request: Request) -> Response:
    asked = _checked(await request.body())
    method = asked.token_endpoint_auth_method or "client_secret_basic"
    secret = None if method == "none" else secrets.token_hex(32)
    name = _plain(asked.client_name or "") or "An unnamed app"
    client = Client(
        secrets.token_hex(16), secret and tokens.digest(secret), name, asked.redirect_uris
    )
    await server.write(lambda db: clients.register(db, client))
    registered = {
        "client_id": client.id,
        "client_id_issued_at": int(time.time()),
        "client_name": name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    }
    if secret:
        registered |= {"client_secret": secret, "client_secret_expires_at": 0}
    return JSONResponse(registered, 201)


async def _authenticate(server: Server, request: Request, form: Parameters) -> Client:
    """A secret may come either way, whichever was registered: clients mix the two up."""
    id, secret = _basic(request) or (form.get("client_id") or "", form.get("client_secret") or "")
    client = await server.read(lambda db: clients.find(db, id))
    if client and (
        not client.secret or secrets.compare_digest(client.secret, tokens.digest(secret))
    ):
        return client
    raise Refusal("invalid_client", "The client is unknown, or its secret wrong. Register again.")


def _checked(body: bytes) -> _Metadata:
    try:
        asked = msgspec.json.decode(body, type=_Metadata)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise Refusal("invalid_client_metadata", f"{error}.") from None
    if asked.token_endpoint_auth_method not in (None, *AUTH_METHODS):
        message = f"token_endpoint_auth_method must be one of {', '.join(AUTH_METHODS)}."
        raise Refusal("invalid_client_metadata", message)
    if not all(map(addresses.is_redirect, asked.redirect_uris)):
        message = "A redirect URI must be HTTPS, HTTP on loopback or an app's own scheme"
        raise Refusal("invalid_redirect_uri", f"{message}, with no user name or fragment.")
    return asked


def _plain(name: str) -> str:
    """One short line, with nothing in it that hides or reorders the text around it."""
    visible = "".join(letter if letter.isprintable() else " " for letter in name)
    return " ".join(visible.split())[:MAX_NAME_LENGTH]


def _basic(request: Request) -> tuple[str, str] | None:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        id, _, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        raise Refusal("invalid_client", "The Authorization header is malformed.") from None
    return unquote_plus(id), unquote_plus(secret)
