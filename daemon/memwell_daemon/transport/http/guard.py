"""What every request passes first: Host and Origin, its token, and the limits."""

import logging
from contextlib import ExitStack
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memwell import wire
from memwell.errors import MemwellError, too_large
from memwell_daemon.core.settings import Http
from memwell_daemon.text.times import now_ms
from memwell_daemon.transport.http.addresses import host_in
from memwell_daemon.transport.http.replies import error_response
from memwell_daemon.transport.http.site import (
    VISIT,
    Credential,
    Limits,
    Pacer,
    Site,
    Visit,
    no_longer_valid,
)

BODY_TIMEOUT_S = 60
PROBES = ("/healthz", "/readyz")  # a flood must not make a healthy daemon look dead
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

log = logging.getLogger(__name__)

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Guard:
    """A route may raise a MemwellError, and this answers for it."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site
        self._origins = Origins(site.settings)
        self._limits = Limits(site.settings.rate_limit)
        self._pacer = Pacer()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        with ExitStack() as until_streaming:
            until_streaming.enter_context(self._site.working())
            headers = _HEADERS | self._origins.permissions(request)
            reply = _Reply(request, send, headers, until_streaming)
            try:
                await self._serve(request, receive, reply)
            except Exception as error:
                await self._refuse(request, _explained(error), reply)
            finally:
                await reply.finish()

    async def _serve(self, request: Request, receive: Receive, reply: "_Reply") -> None:
        scope = request.scope
        self._origins.check(request)
        if request.method == "OPTIONS":  # a browser's question, which the headers answer
            await self._pacer.wait()
            return await Response(status_code=204)(scope, receive, reply)
        visit = scope[VISIT] = Visit(await self._proof(request))
        receive = _bounded(request, receive, visit)
        if scope["path"] in PROBES:
            await self._pacer.wait()
            return await self._app(scope, receive, reply)
        credential = visit.proof if isinstance(visit.proof, Credential) else None
        caller = credential.id if credential else f"from {request.client and request.client.host}"
        with self._limits.request(caller), self._site.until_revoked(caller) as cut:
            if credential and credential.expires_at and request.method == "GET":  # a stream
                cut.deadline = anyio.current_time() + (credential.expires_at - now_ms()) / 1000
            return await self._app(scope, receive, reply)
        raise no_longer_valid()

    async def _proof(self, request: Request) -> Credential | MemwellError:
        try:
            return await self._site.identify(request.headers.get("authorization"))
        except MemwellError as error:
            return error

    async def _refuse(self, request: Request, error: MemwellError, reply: "_Reply") -> None:
        if reply.has_started:
            return
        headers = {}
        if error.code == "unauthorized":
            was_wrong = {"error": "invalid_token"} if "authorization" in request.headers else {}
            parameters = (self._site.challenge(request.scope["path"]) | was_wrong).items()
            headers["WWW-Authenticate"] = "Bearer " + ", ".join(f'{k}="{v}"' for k, v in parameters)
        await self._pacer.wait()
        await error_response(error, headers)(request.scope, request.receive, reply)


class _Reply:
    def __init__(
        self, request: Request, send: Send, headers: dict[str, str], until_streaming: ExitStack
    ) -> None:
        self.has_started = self._has_ended = False
        self._request = request
        self._send = send
        self._headers = headers
        self._until_streaming = until_streaming

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.has_started = True
            headers = MutableHeaders(raw=list(message.get("headers", ())))
            for name, value in self._headers.items():
                headers.setdefault(name, value)
            message["headers"] = headers.raw
            if self._request.method == "GET" and "event-stream" in headers.get("content-type", ""):
                self._until_streaming.close()
        else:
            self._has_ended = not message.get("more_body")
        await self._send(message)

    async def finish(self) -> None:
        """Ends a response that was cut short, so that its client sees no broken connection."""
        if self._has_ended:
            return
        with anyio.move_on_after(1, shield=True):
            if self.has_started:
                await self({"type": "http.response.body"})
            else:
                error = MemwellError("unavailable", "The daemon is stopping.", "Send it again.")
                await error_response(error)(self._request.scope, self._request.receive, self)


def _bounded(request: Request, receive: Receive, visit: Visit) -> Receive:
    declared, received, values = int(request.headers.get("content-length", 0)), 0, 0
    deadline: float | None = anyio.current_time() + BODY_TIMEOUT_S

    async def bounded() -> Message:
        nonlocal received, values, deadline
        if deadline is None:  # the body is in, and the route waits for its client to leave
            return await receive()
        _check_size(declared, visit)
        with anyio.CancelScope(deadline=deadline):
            message = await receive()
            _check_size(received := received + len(body := message.get("body", b"")), visit)
            if (values := values + wire.count_values(body)) > wire.MAX_VALUES:
                raise wire.too_many_values()
            deadline = deadline if message.get("more_body") else None
            return message
        raise MemwellError("timeout", f"The body took over {BODY_TIMEOUT_S} s.", "Send it again.")

    return bounded


def _check_size(size: int, visit: Visit) -> None:
    if size > (most := visit.max_body_bytes):
        limit = f"{most >> 20} MiB" if most >> 20 else f"{most >> 10} KiB"
        raise too_large("body", limit, "Send less in one request.")


def _explained(error: Exception) -> MemwellError:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MemwellError):
        return error
    if isinstance(error, ClientDisconnect):
        return MemwellError("bad_message", "The body was cut short.", "Send it again.")
    log.error("a request failed", exc_info=error)
    message = f"The request failed with an unexpected {type(error).__name__}."
    return MemwellError("internal", message, "`memctl logs` shows where.")


def origin_of(url: str) -> str:
    """Returns a URL's origin, as a browser writes it."""
    parts = urlsplit(url.lower())
    usual = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual)}"


class Origins:
    """Keeps web pages out: by the name that they ask for, and by where they say they come from."""

    def __init__(self, http: Http) -> None:
        public = [http.public_url] if http.public_url else []
        named = map(host_in, [*public, *http.allowed_hosts])
        # Browsers let any page call 0.0.0.0, and take it for the machine that they run on.
        self._hosts = {*_LOOPBACK, http.host.lower(), *named} - {"0.0.0.0", "::"}
        self._invited = set(map(origin_of, http.allowed_origins))
        self._origins = {*self._invited, *map(origin_of, public)}
        self._http = http

    def check(self, request: Request) -> None:
        """Refuses a request whose Host or Origin is not allowed. Raises: MemwellError."""
        self._check_host(request)
        if not self._is_from_here(request):
            message = "Pages of other sites may not call this daemon."
            hint = "If the page is yours, add its origin to http.allowed_origins."
            raise MemwellError("forbidden", message, hint)
        if self._http.auth == "none" and any(name in request.headers for name in _PROXY_HEADERS):
            message = "The request came through a proxy, and `http.auth` is none."
            raise MemwellError("forbidden", message, "Set http.auth to bearer.")

    def permissions(self, request: Request) -> dict[str, str]:
        """Returns the CORS headers for a page of `http.allowed_origins`.

        It never gets to use cookies.
        """
        if (origin := request.headers.get("origin", "")).lower() not in self._invited:
            return {}
        return {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Allow-Methods": "GET, POST, DELETE",
            "Access-Control-Allow-Headers": request.headers.get(
                "access-control-request-headers", ""
            ),
            "Access-Control-Expose-Headers": "Mcp-Session-Id, Retry-After, WWW-Authenticate",
            "Vary": "Origin",
        }

    def _check_host(self, request: Request) -> None:
        """Any port will do, since a container or a tunnel may map it."""
        given = request.headers.get("host", "")
        arrived_at, _ = request.scope["server"]
        is_plain = not set(given) & set("@/\\?# ")
        if not (is_plain and host_in(given) in {*self._hosts, arrived_at}):
            message = "This daemon does not answer to the name in the Host header."
            hint = "If the name is yours, set http.public_url, or add it to http.allowed_hosts."
            raise MemwellError("bad_host", message, hint)

    def _is_from_here(self, request: Request) -> bool:
        headers = request.headers
        if origins := headers.getlist("origin"):
            schemes = ["https", "http"] if self._http.behind_proxy else [request.scope["scheme"]]
            own = {origin_of(f"{scheme}://{headers['host']}") for scheme in schemes}
            return {origin.lower() for origin in origins} <= own | self._origins
        # An image or a script that a page loads has no Origin. Following a link is harmless.
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return not is_foreign or headers.get("sec-fetch-dest") == "document"
