"""`token`: making, listing and revoking tokens, and approving apps. No model is offered this."""

import re
from typing import Annotated, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import consents
from memwell_daemon.core.access import Grants, parse_grants
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import DAY_MS, iso, now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings

_NAME = re.compile(r"\w[\w.@-]{0,63}")


class ManageTokens(msgspec.Struct, kw_only=True):
    action: Literal["create", "list", "revoke", "review", "approve"] = "list"
    code: Annotated[str, about("From the consent page, to review or approve")] | None = None
    name: Annotated[str, about("The token's name, and the author of its writes")] | None = None
    grants: Annotated[list[str], about("PROJECT=LEVEL; * is every project", max_length=256)] = []
    days: Annotated[int, about("Days until it expires. Default: never", ge=1, le=36500)] | None = (
        None
    )


class TokenLine(msgspec.Struct):
    name: str
    grants: Grants
    created_at: str
    expires_at: str | None
    used_at: str | None


class Tokens(msgspec.Struct):
    QUOTES = ("token",)

    status: Literal["created", "listed", "revoked", "waiting", "approved"]
    tokens: list[TokenLine]
    token: str | None = None  # only once, when it is created
    url: str | None = None
    warnings: list[Notice] = []
    app: consents.Applicant | None = None


async def manage_tokens(call: Call, asked: ManageTokens) -> Tokens:
    web = call.services.web
    if asked.action == "list":
        return Tokens("listed", [*map(_line, await call.read(tokens.every))], url=web.url)
    if asked.action == "review":
        return await call.read(lambda db: _review(db, asked))
    if asked.action == "approve":
        return await call.write_once(lambda db: _approve(db, call, asked), Tokens)
    if not (name := (asked.name or "").strip()):
        raise invalid("name", "is required", "Name the token after its user, such as laptop.")
    if asked.action == "create":
        return await call.write_once(lambda db: _create(db, call, name, asked), Tokens)
    return await call.write_once(lambda db: _revoke(db, call, name), Tokens)


def _create(db: Db, call: Call, name: str, asked: ManageTokens) -> Tokens:
    if not _NAME.fullmatch(name) or name.lower() in tokens.RESERVED_NAMES:
        reserved = " or ".join(tokens.RESERVED_NAMES)
        hint = f"Use up to 64 letters, digits and . @ _ -, but not {reserved}."
        raise invalid("name", "cannot be a token's name", hint)
    if not (grants := parse_grants(asked.grants)):
        hint = "Give at least one PROJECT=read, PROJECT=write or PROJECT=admin; * is every project."
        raise invalid("grants", "is empty, so the token could do nothing", hint)
    if tokens.by_name(db, name):
        hint = "Choose another name, or revoke that token first."
        raise MemwellError("conflict", f"A token is named {name} already.", hint, "name")
    secret = tokens.create(db, name, grants, asked.days and now_ms() + asked.days * DAY_MS)
    created = [_line(token) for token in tokens.every(db) if token.name == name]
    warnings = consents.check_grants(db, asked.grants) + _warnings(call)
    return Tokens("created", created, secret, call.services.web.url, warnings)


def _review(db: Db, asked: ManageTokens) -> Tokens:
    app = consents.applicant(consents.require_waiting(db, asked.code))
    return Tokens("waiting", [], warnings=consents.check_grants(db, asked.grants), app=app)


def _approve(db: Db, call: Call, asked: ManageTokens) -> Tokens:
    """The token's own secret is thrown away: the app gets short-lived ones in its name."""
    consent, doubts = (
        consents.require_waiting(db, asked.code),
        consents.check_grants(db, asked.grants),
    )
    created = _create(db, call, asked.name or consents.free_name(db, consent), asked)
    consents.approve(db, consent, tokens.digest(created.token or ""))
    return Tokens("approved", created.tokens, warnings=doubts, app=consents.applicant(consent))


def _revoke(db: Db, call: Call, name: str) -> Tokens:
    if not (token := tokens.by_name(db, name)):
        message = f"No token is named {name[:64]!r}."
        raise MemwellError("not_found", message, "`memctl token list` shows them.", "name")
    tokens.delete(db, token)
    call.services.web.revoke(token.digest)
    return Tokens("revoked", [_line(token)])


def _warnings(call: Call) -> list[Notice]:
    if not call.services.web.url:
        message = "HTTP is off. Run `memctl config set http.port 7411`, then `memctl restart`."
        return [Notice("http_off", message)]
    if call.services.settings.http.auth == "none":
        return [Notice("no_auth", "`http.auth` is none, so callers need no token.")]
    return []


def _line(token: tokens.Token) -> TokenLine:
    expires_at, used_at = (iso(at) if at else None for at in (token.expires_at, token.used_at))
    return TokenLine(token.name, token.grants, iso(token.created_at), expires_at, used_at)


def render(result: Tokens) -> str:
    names = ", ".join(token.name for token in result.tokens) or "no tokens"
    if result.app:
        names = f"{result.app.name!r}, whose access goes to {result.app.destination}"
    return with_warnings(result.token or f"{result.status} {names}", result.warnings)


TOKEN = Operation(
    name="token",
    description="Create, list or revoke the tokens for HTTP; review or approve an OAuth app.",
    arguments=ManageTokens,
    handler=manage_tokens,
    render=render,
    access="owner",
    tool_set="local",
    is_destructive=True,
    is_idempotent=False,
)
