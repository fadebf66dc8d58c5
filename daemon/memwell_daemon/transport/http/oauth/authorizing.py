"""The browser's part: it brings an app's request, waits for the owner, and takes a code back."""

import re
import secrets

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import clients, connectors, consents
from memwell_daemon.auth.oauth.clients import Client
from memwell_daemon.auth.oauth.consents import Consent
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms
from memwell_daemon.transport.http.oauth import addresses, pages
from memwell_daemon.transport.http.oauth.messages import Parameters, Refusal
from memwell_daemon.transport.http.oauth.server import Server

MAX_STATE_LENGTH = 4096

_CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)
_OVER = "This request has expired, or has been used. Go back to the app and connect again."


async def authorize(server: Server, request: Request) -> Response:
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


async def consent_page(server: Server, request: Request) -> Response:
    ticket = request.query_params.get("ticket", "")
    consent = await server.read(lambda db: consents.by_ticket(db, ticket))
    if consent and not consent.connector:
        return pages.consent(consent, _back_to_app(consent, error="access_denied"))
    if consent and (code := await server.write(lambda db: _issue_code(db, consent))):
        return pages.redirect(_back_to_app(consent, code=code))
    return pages.problem(_OVER)


async def consent_status(server: Server, request: Request) -> Response:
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
