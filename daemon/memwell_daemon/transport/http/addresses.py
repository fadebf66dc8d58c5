"""Where the daemon may listen, and the socket and certificate with which it does."""

import errno
import ipaddress
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon.core.settings import Http

BACKLOG = 1024


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def host_in(authority: str) -> str:
    """Returns the host of a URL, or of HOST or HOST:PORT. It is empty if there is none."""
    try:
        return urlsplit(authority if "://" in authority else f"//{authority}").hostname or ""
    except ValueError:
        return ""


def check(http: Http) -> None:
    """Refuses settings that would open the memory to a network, or send tokens in the clear."""
    names = [http.host, *(host_in(name) for name in [http.public_url, *http.allowed_hosts] if name)]
    if http.auth == "none" and (http.behind_proxy or not all(map(is_loopback, names))):
        problem = "is none, which is only for loopback, with no proxy and no other host name"
        raise _bad("auth", problem, "Set it to bearer, and run `memctl token create`.")
    if not (is_loopback(http.host) or http.tls_cert or http.behind_proxy):
        hint = (
            "Set http.tls_cert and http.tls_key; or, if a TLS proxy or a container's boundary "
            "is in front, set http.behind_proxy."
        )
        raise _bad("host", f"is {http.host}, which other machines can reach without TLS", hint)
    if http.tls_key and not http.tls_cert:
        raise _bad("tls_cert", "is empty, but http.tls_key is set", "Set both, or neither.")
    if wild := next((o for o in http.allowed_origins if "*" in o or "://" not in o), None):
        hint = "List each origin whole, such as https://app.example.com."
        raise _bad("allowed_origins", f"holds {wild!r}, which is no origin", hint)
    if wild := next((h for h in http.allowed_hosts if "*" in h or not host_in(h)), None):
        hint = "List each name whole, such as memory.example.com."
        raise _bad("allowed_hosts", f"holds {wild!r}, which is no host name", hint)


def bind(http: Http) -> socket.socket:
    host = "127.0.0.1" if http.host.lower() == "localhost" else http.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, http.port or 0), family=family, backlog=BACKLOG)
    except (OSError, TypeError, ValueError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            hint = "Stop the program that uses it, or choose another port."
            message = f"The setting `http.port` is {http.port}, which is in use on {host}."
            raise MemwellError("busy", message, hint, "http.port") from None
        if code == errno.EACCES:
            hint = "Choose a port above 1023."
            raise _bad("port", f"is {http.port}, which needs privileges", hint) from None
        hint = "Use 127.0.0.1, one of this machine's addresses, or 0.0.0.0 for all of them."
        if code == errno.EADDRNOTAVAIL:  # a VPN's, say, which may come up later
            message = f"The setting `http.host` is {host}, which this machine does not have now."
            raise MemwellError("busy", message, hint, "http.host") from None
        raise _bad("host", f"is {host}, on which nothing can listen here", hint) from None
    listening.setblocking(False)
    return listening


def bind_again(home: Home) -> socket.socket:
    """Binds the viewer's last port if it is free, so that its open tabs outlast a restart."""
    noted = home.folder / "viewer.port"
    with suppress(OSError, ValueError, OverflowError, MemwellError):
        return bind(Http(port=int(noted.read_text())))
    listening = bind(Http())
    with suppress(OSError):  # a full disk must not lock the user out
        noted.write_text(str(listening.getsockname()[1]))
    return listening


def url_of(http: Http, listening: socket.socket) -> str:
    """Gives the URL at which clients reach this listener."""
    if http.public_url:
        return http.public_url.rstrip("/")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(http.host, http.host)
    scheme, port = "https" if http.tls_cert else "http", listening.getsockname()[1]
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def tls_context(http: Http, home: Path) -> ssl.SSLContext | None:
    if not http.tls_cert:
        return None
    certificate = _readable("tls_cert", http.tls_cert, home)
    key = _readable("tls_key", http.tls_key, home) if http.tls_key else None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password=_refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason == "KEY_VALUES_MISMATCH":
            hint = "Give the key that the certificate was made with."
            raise _bad("tls_key", "is not the key of http.tls_cert", hint) from None
        problem = "and `http.tls_key` are not a certificate and its private key"
        raise _bad("tls_cert", problem, "Give both in PEM form.") from None
    return context


def _readable(key: str, named: str, home: Path) -> Path:
    path = home / Path(named).expanduser()
    try:
        path.open("rb").close()
    except OSError as error:
        problem = f"is {path}, which cannot be read: {error.strerror}"
        raise _bad(key, problem, "Check the path and its permissions.") from None
    return path


def _refuse_passphrase() -> NoReturn:
    raise _bad("tls_key", "has a passphrase", "Remove it: `openssl pkey -in KEY -out PLAIN`.")


def _bad(key: str, problem: str, hint: str) -> MemwellError:
    return MemwellError("bad_setting", f"The setting `http.{key}` {problem}.", hint, f"http.{key}")
