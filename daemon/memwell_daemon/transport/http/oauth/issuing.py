"""The app's part: it trades a code or a refresh token for tokens, or gives them up."""

import base64
import hashlib
import logging
import secrets
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from memwell_daemon.auth.oauth import connectors, consents
from memwell_daemon.auth.oauth.connectors import Issued, Replayed
from memwell_daemon.store.database import Db
from memwell_daemon.transport.http.oauth.messages import (
    OFFLINE,
    SCOPE,
    Parameters,
    Refusal,
    form_of,
)
from memwell_daemon.transport.http.oauth.registration import GRANT_TYPES, authenticate
from memwell_daemon.transport.http.oauth.server import Server

log = logging.getLogger(__name__)


async def token(server: Server, request: Request) -> Response:
    form = await form_of(request)
    client = await authenticate(server, request, form)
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


async def revoke(server: Server, request: Request) -> Response:
    """An unknown token is no error (RFC 7009)."""
    form = await form_of(request)
    client, secret = await authenticate(server, request, form), form.require("token")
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
