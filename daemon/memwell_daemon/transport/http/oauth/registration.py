"""Dynamic client registration (RFC 7591), and how a client later proves to be the same one."""

import base64
import secrets
import time
from typing import Annotated
from urllib.parse import unquote_plus

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import clients
from memwell_daemon.auth.oauth.clients import Client
from memwell_daemon.transport.http.oauth import addresses
from memwell_daemon.transport.http.oauth.messages import Parameters, Refusal
from memwell_daemon.transport.http.oauth.server import Server

AUTH_METHODS = ("client_secret_post", "client_secret_basic", "none")
GRANT_TYPES = ("authorization_code", "refresh_token")
MAX_NAME_LENGTH = 80

_Uri = Annotated[str, msgspec.Meta(max_length=512)]


class _Metadata(msgspec.Struct):
    redirect_uris: Annotated[list[_Uri], msgspec.Meta(min_length=1, max_length=10)]
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None


async def register(server: Server, request: Request) -> Response:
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


async def authenticate(server: Server, request: Request, form: Parameters) -> Client:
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
