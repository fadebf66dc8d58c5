"""Turns on the kind of OAuth that the settings ask for, and tells clients how to use it."""

import re

from starlette.routing import BaseRoute

from memwell.errors import MemwellError
from memwell_daemon.core.settings import OAuth
from memwell_daemon.transport.http.guard import origin_of
from memwell_daemon.transport.http.oauth import addresses
from memwell_daemon.transport.http.oauth.messages import SCOPE, document
from memwell_daemon.transport.http.oauth.server import Server
from memwell_daemon.transport.http.site import Site

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"

_SCOPE = re.compile(r"[ !#-\[\]-~]+")  # printable ASCII that needs no escape in a header


def routes(site: Site) -> list[BaseRoute]:
    """Returns OAuth's routes, and has the site accept their tokens.

    Raises: MemwellError, for unsafe settings.
    """
    settings, url = site.services.settings.oauth, origin_of(site.url)
    check(settings, url)
    if settings.issuer:
        from memwell_daemon.transport.http.oauth.provider import Provider

        site.verifiers.append(Provider(settings, url))
        return _resource_routes(site, url, settings.issuer, settings.scopes)
    site.verifiers.append(server := Server(site, url))
    return [*_resource_routes(site, url, url, [SCOPE]), *server.routes()]


def _resource_routes(site: Site, url: str, issuer: str, scopes: list[str]) -> list[BaseRoute]:
    """A client insists that `resource` is the URL that it was given (RFC 9728), so each has one."""

    def challenge(path: str) -> dict[str, str]:
        own = path.rstrip("/") if path.rstrip("/") in addresses.RESOURCE_PATHS else ""
        scope = {"scope": " ".join(scopes)} if scopes else {}
        return {"resource_metadata": url + RESOURCE_METADATA + own, **scope}

    site.challenge = challenge
    shared = {
        "resource_name": "Memwell",
        "authorization_servers": [issuer],
        "bearer_methods_supported": ["header"],
        **({"scopes_supported": scopes} if scopes else {}),
    }
    return [
        document(RESOURCE_METADATA + path, {"resource": url + path, **shared})
        for path in addresses.RESOURCE_PATHS
    ]


def check(settings: OAuth, url: str) -> None:
    """Refuses OAuth settings that are unsafe or incomplete. Raises: MemwellError."""
    named = {
        "http.public_url": url,
        "oauth.issuer": settings.issuer,
        "oauth.jwks_url": settings.jwks_url,
    }
    for name, value in named.items():
        if value and not addresses.is_confidential(value):
            problem = f"is {value}, but OAuth needs an HTTPS URL anywhere but on loopback"
            raise _bad(name, problem, "Give a URL that begins with https://.")
    if not settings.issuer and settings != OAuth():
        hint = "Name the identity provider, or remove the rest of [oauth] for the built-in sign-in."
        raise _bad("oauth.issuer", "is empty, but other `oauth` settings are given", hint)
    if not all(map(_SCOPE.fullmatch, settings.scopes)):
        raise _bad("oauth.scopes", "holds something that is no scope", "Use plain ASCII words.")


def _bad(name: str, problem: str, hint: str) -> MemwellError:
    return MemwellError("bad_setting", f"The setting `{name}` {problem}.", hint, name)
