"""One MCP request to a remote daemon, sent until it is answered.

Requests go in the 2026 form, in which each stands alone. So there is nothing to restore after a
restart, and the stamp makes a resent write happen once.
"""

import base64
import json
import os
import random
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import unquote, urlencode, urlsplit

from memwell import wire
from memwell.errors import MemwellError, invalid, too_large
from memwell.remote.address import Address
from memwell.roots import dig
from memwell.version import __version__

FIRST_PATIENCE_S = 3.0  # for a daemon that has never been reached: the URL may be wrong
PATIENCE_S = 45.0  # under the minute that MCP clients wait
LONGEST_PAUSE_S = 2.0
LONGEST_IDLE_S = 4.0  # servers close an idle connection after about 5 s
MAX_REPLY_BYTES = 4 * wire.MAX_MESSAGE_BYTES
_PASSING = (408, 429, 502, 503, 504)
_PLAIN = re.compile(r"[!-<>-~]{1,1000}")

OnNotification = Callable[[wire.Message], None]

CONNECT_TIMEOUT_S = 5.0
# A call may take long, so only TCP can tell that the other end has vanished.
_LIVENESS = {
    "TCP_KEEPIDLE": 10,
    "TCP_KEEPALIVE": 10,  # macOS's name for the same
    "TCP_KEEPINTVL": 3,
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": 20_000,
}


class Errand:
    """A request on its way. Another thread may cancel it."""

    def __init__(self, message: wire.Message) -> None:
        self.message = message
        self.started_at = time.monotonic()
        self.cancelled = threading.Event()
        self.socket: socket.socket | None = None
        self.may_have_run = False

    def cancel(self) -> None:
        """Cancels the request, which over HTTP is done by hanging up."""
        self.cancelled.set()
        if connected := self.socket:
            with suppress(OSError):
                socket.socket.shutdown(connected, socket.SHUT_RDWR)  # under TLS, if there is any


class _Setback(Exception):
    """A failure that may pass. `error` is what to report if it does not."""

    def __init__(self, error: MemwellError, wait_s: float = 0) -> None:
        self.error, self.wait_s = error, wait_s


class Endpoint:
    """Safe to share between threads."""

    def __init__(self, address: Address, options: wire.Message, timeout: float | None = None):
        self._address = address
        chosen = {name: _as_text(value) for name, value in options.items() if value}
        self._target = f"{address.path}?{urlencode(chosen)}".rstrip("?")
        self.patience_s = min(timeout or PATIENCE_S, PATIENCE_S)  # with failures that may pass
        self._timeout = timeout
        self._idle: list[tuple[HTTPConnection, float]] = []
        self._was_reached = False

    def exchange(self, request: wire.Message, on_notification: OnNotification) -> wire.Message:
        return self.ask(Errand(request), on_notification)

    def ask(self, errand: Errand, on_notification: OnNotification = lambda _: None) -> wire.Message:
        """Sends a request until it is answered, and returns the reply. Raises: MemwellError."""
        since, pause_s = errand.started_at, 0.05
        while not errand.cancelled.is_set():
            had_run = errand.may_have_run
            try:
                return self._try(errand, on_notification)
            except _Setback as setback:
                if errand.may_have_run and not had_run:  # a long call still has all its patience
                    since = time.monotonic()
                due = since + min(
                    self.patience_s, PATIENCE_S if self._was_reached else FIRST_PATIENCE_S
                )
                wait_s = setback.wait_s + pause_s * random.uniform(0.5, 1)
                if time.monotonic() + wait_s > due:
                    raise _with_doubt(setback.error, errand) from None
                errand.cancelled.wait(wait_s)
                pause_s = min(pause_s * 2, LONGEST_PAUSE_S)
        raise MemwellError("cancelled", "The call was cancelled.", "Ask again.")

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def _try(self, errand: Errand, on_notification: OnNotification) -> wire.Message:
        headers = self._headers(errand.message)
        connection = self._connection()
        errand.socket = connection.sock
        try:
            if errand.cancelled.is_set():
                raise ConnectionAbortedError
            with suppress(BrokenPipeError, ConnectionResetError):  # a refusal may have come early
                connection.request("POST", self._target, wire.encode(errand.message), headers)
            response = connection.getresponse()
            reply = self._reply(response, on_notification)
        except (OSError, HTTPException) as error:
            connection.close()
            errand.may_have_run = True
            if isinstance(error, TimeoutError) and error.errno is None:
                raise _with_doubt(self._unreachable("it did not answer in time"), errand) from None
            raise _Setback(self._unreachable("the connection was lost")) from None
        except BaseException:
            connection.close()
            raise
        finally:
            errand.socket = None
        self._was_reached = True
        if connection.sock and response.isclosed():
            self._idle.append((connection, time.monotonic()))
        else:
            connection.close()
        return reply

    def _connection(self) -> HTTPConnection:
        with suppress(IndexError):
            while True:
                connection, used_at = self._idle.pop()
                if time.monotonic() - used_at < LONGEST_IDLE_S:
                    return connection
                connection.close()
        try:
            return _dial(self._address, self._timeout)
        except ssl.SSLCertVerificationError as error:
            message = f"The certificate of {self._address.url} is refused: {error.verify_message}."
            hint = "If your own authority signed it, name that one's file in SSL_CERT_FILE."
            raise MemwellError("insecure", message, hint) from None
        except (OSError, HTTPException) as error:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise _Setback(self._unreachable(reason)) from None

    def _headers(self, message: wire.Message) -> dict[str, str]:
        params = message.get("params")
        token = self._address.token()
        named = {
            "MCP-Protocol-Version": dig(params, "_meta", wire.VERSION_KEY),
            "Mcp-Method": message["method"],
            "Mcp-Name": dig(params, "uri" if message["method"] == "resources/read" else "name"),
        }
        return {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "User-Agent": f"memwell/{__version__}",
            **({"Authorization": f"Bearer {token}"} if token else {}),
            **{name: _header(value) for name, value in named.items() if isinstance(value, str)},
        }

    def _reply(self, response: HTTPResponse, on_notification: OnNotification) -> wire.Message:
        reply: wire.Message = {}
        if response.getheader("Content-Type", "").startswith("text/event-stream"):
            self._was_reached = True
            for message in _events(response):
                if "method" in message:
                    on_notification(message)
                elif "id" in message:
                    reply = message
            if not reply:
                raise ConnectionResetError
        else:
            reply = _parsed(response.read(MAX_REPLY_BYTES))
            if response.length:  # less came than was announced
                raise ConnectionResetError
        if "jsonrpc" not in reply or response.status in _PASSING:
            raise self._refusal(response, reply)
        if wire.was_cut_off(reply):
            raise ConnectionResetError
        return reply

    def _refusal(self, response: HTTPResponse, body: wire.Message) -> Exception:
        status, url = response.status, self._address.url
        told = [dig(body, "error", key) for key in ("code", "message", "hint")]
        is_daemons = all(isinstance(part, str) for part in told)
        error = MemwellError(*told) if is_daemons else self._unreachable(f"HTTP {status} came back")
        if status in _PASSING:
            self._was_reached |= is_daemons or status == 429
            wait = response.getheader("Retry-After", "")
            return _Setback(error, int(wait) if re.fullmatch(r"[0-9]{1,6}", wait) else 0)
        if status == 401:
            hint = "It may be revoked or expired. Make another there with `memctl token create`."
            refused = MemwellError("unauthorized", f"{url} refused the token.", hint)
            return refused if self._address.token() else self._address.missing_token()
        if status == 413 and not is_daemons:
            return too_large("message", f"what {url} takes", "Send less, or raise a proxy's limit.")
        if 300 <= status < 400:
            message = f"{url} redirects elsewhere, and the token is not sent after it."
            return MemwellError("unavailable", message, "Give the daemon's final URL.", "url")
        return error

    def _unreachable(self, reason: str) -> MemwellError:
        message = f"The daemon at {self._address.url} cannot be reached: {reason}."
        return MemwellError("unavailable", message, "Check the URL, and that it serves HTTP.")


def _with_doubt(error: MemwellError, errand: Errand) -> MemwellError:
    if not errand.may_have_run or errand.message["method"] != "tools/call":
        return error
    return MemwellError(error.code, f"{error.message} The call may have taken effect.", error.hint)


def _events(response: HTTPResponse) -> Iterator[wire.Message]:
    data: list[bytes] = []
    while line := response.readline(MAX_REPLY_BYTES):
        if line.startswith(b"data:"):
            data.append(line[5:])
        elif data and not line.strip():
            yield _parsed(b"".join(data))
            data = []


def _parsed(data: bytes) -> wire.Message:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _header(value: str) -> str:
    """As MCP encodes what a header cannot hold."""
    if _PLAIN.fullmatch(value):
        return value
    return f"=?base64?{base64.b64encode(value.encode(errors='replace')).decode()}?="


def _as_text(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else "true" if value is True else str(value)


def _dial(address: Address, timeout: float | None) -> HTTPConnection:
    """Connects, with verified TLS, any proxy, and notice of a dead peer. Raises: OSError."""
    patience = min(CONNECT_TIMEOUT_S, timeout or CONNECT_TIMEOUT_S)
    connection: HTTPConnection
    if not address.is_secure:  # never through a proxy, which would see the token
        connection = HTTPConnection(address.host, address.port, patience)
    elif proxy := _proxy(address):
        host, port, headers = proxy
        connection = HTTPSConnection(host, port, timeout=patience, context=_context())
        connection.set_tunnel(address.host, address.port, headers)
    else:
        connection = HTTPSConnection(
            address.host, address.port, timeout=patience, context=_context()
        )
    try:
        connection.connect()
        connection.sock.settimeout(timeout)
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _LIVENESS.items():
            if hasattr(socket, name):
                connection.sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    except BaseException:
        connection.close()
        raise
    return connection


@cache
def _context() -> ssl.SSLContext:
    return ssl.create_default_context()


def _proxy(address: Address) -> tuple[str, int, dict[str, str]] | None:
    url = os.environ.get("https_proxy") or os.environ.get("HTTPS_PROXY")
    if not url or address.is_loopback:
        return None
    import urllib.request

    if urllib.request.proxy_bypass(f"{address.host}:{address.port}"):
        return None
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme != "http" or not parts.hostname:
            raise ValueError
        port = parts.port or 80
    except ValueError:
        hint = f"Write it as http://HOST:PORT, or add {address.host} to NO_PROXY."
        raise invalid("HTTPS_PROXY", "is not an HTTP proxy's URL", hint) from None
    login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode())
    headers = {"Proxy-Authorization": f"Basic {login.decode()}"} if parts.username else {}
    return parts.hostname, port, headers
