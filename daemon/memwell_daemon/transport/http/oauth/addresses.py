"""The URLs that OAuth compares: where a browser may be sent, and what a token is for."""

import re
from urllib.parse import urlencode, urlsplit

RESOURCE_PATHS = ("/mcp", "/sse", "")  # what a client may have been given as the server's URL

_LOOPBACK = r"http://(localhost|127\.0\.0\.1|\[::1\])"
_PORT = r"(?::\d{1,5})?"
# Narrower than a browser's grammar, so that the host shown is the host that a browser goes to.
_REST = r"(?:[/?][\w\-.~%!$&'()*+,;=:@/?]*)?"
_ON_LOOPBACK = re.compile(f"{_LOOPBACK}{_PORT}({_REST})", re.ASCII)
_ON_HTTPS = re.compile(rf"https://[\w.-]{{1,253}}{_PORT}{_REST}", re.ASCII)
_IN_AN_APP = re.compile(rf"([a-z][a-z0-9+.-]{{0,80}}):(?=/){_REST}", re.ASCII)
_EDITORS = ("cursor", "vscode", "vscode-insiders", "windsurf", "zed")


def resources(public_url: str) -> list[str]:
    """Lists the names that this server goes by."""
    return [public_url + path + slash for path in RESOURCE_PATHS for slash in ("", "/")]


def is_this_server(resource: str, public_url: str) -> bool:
    return resource.lower() in resources(public_url.lower())


def is_confidential(url: str) -> bool:
    """Tells whether no one on the network can read or change what is sent there."""
    return bool(_ON_HTTPS.fullmatch(url) or _ON_LOOPBACK.fullmatch(url))


def is_redirect(uri: str) -> bool:
    """Tells whether a URI may be registered as a redirect.

    An app's own scheme is a reversed domain (RFC 8252), or one that an editor is known by.
    """
    app = _IN_AN_APP.fullmatch(uri)
    return is_confidential(uri) or bool(app and ("." in app[1] or app[1] in _EDITORS))


def is_same_redirect(asked: str, registered: str) -> bool:
    """Compares redirects exactly, but for a port on loopback, which may be any (RFC 8252)."""
    ours, theirs = _ON_LOOPBACK.fullmatch(registered), _ON_LOOPBACK.fullmatch(asked)
    return ours.groups() == theirs.groups() if ours and theirs else asked == registered


def destination(redirect_uri: str) -> str:
    """Says who gets the code, in words for the owner."""
    parts = urlsplit(redirect_uri)
    if parts.scheme == "https":
        return parts.netloc.lower()
    place = parts.netloc if parts.scheme == "http" else f"{parts.scheme}:"
    return f"an app on the browser's device ({place})"


def with_query(uri: str, **parameters: str | None) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    return f"{uri}{'&' if '?' in uri else '?'}{urlencode(given)}"
