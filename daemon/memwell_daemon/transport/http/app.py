"""The routes, and the listener that serves them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from uuid import uuid4

import apsw
from mcp.server.runner import serve_dual_era_loop
from starlette.exceptions import HTTPException
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from memwell_daemon.core.settings import Http
from memwell_daemon.store import changes
from memwell_daemon.tools.services import Services
from memwell_daemon.transport import mcp_server
from memwell_daemon.transport.http import addresses, rest
from memwell_daemon.transport.http.callers import SSE_MESSAGES, Callers
from memwell_daemon.transport.http.guard import Guard
from memwell_daemon.transport.http.listener import Listener
from memwell_daemon.transport.http.oauth import routes as oauth
from memwell_daemon.transport.http.replies import refusal_response
from memwell_daemon.transport.http.site import Site
from memwell_daemon.transport.viewer import routes as viewer

log = logging.getLogger(__name__)


@dataclass
class _Streaming:
    """An endpoint that sends its own response. Starlette would wait for a function to return it."""

    serve: Callable[[Request, Send], Awaitable[None]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.serve(Request(scope, receive), send)


def listen(services: Services, is_for_viewer: bool) -> Listener:
    """Binds the port and returns its listener.

    Raises: MemwellError, for settings that are unsafe or cannot be met.
    """
    chosen = services.settings.http
    viewers = Http(rate_limit=max(chosen.rate_limit, Http().rate_limit))  # a page has many files
    settings = viewers if is_for_viewer else chosen
    addresses.check(settings)
    tls = addresses.tls_context(settings, services.home.folder)
    listening = addresses.bind_again(services.home) if is_for_viewer else addresses.bind(settings)
    site = Site(services, settings, addresses.url_of(settings, listening))
    routes = _viewer_routes(site) if is_for_viewer else _routes(site)
    log.info("serving %s at %s", "the viewer" if is_for_viewer else "HTTP", site.url)
    return Listener(site, Guard(_routed(routes), site), listening, tls)


def _mcp_routes(callers: Callers) -> list[BaseRoute]:
    async def streamable(request: Request, send: Send) -> None:
        peer = request.scope[mcp_server.PEER] = await callers.peer(request)
        guest, session = peer.guest, request.headers.get("mcp-session-id")
        peer.conversation = session
        stream = guest.seats.streaming(session) if session and request.method == "GET" else None
        with guest.visiting(), stream or nullcontext():
            sessions = await guest.sessions(mcp_server.serving(peer))
            await sessions.handle_request(request.scope, request.receive, send)

    async def sse(request: Request, send: Send) -> None:
        peer = await callers.peer(request)
        guest, server = peer.guest, mcp_server.serving(peer)
        peer.conversation = uuid4().hex
        with guest.visiting(), guest.seats.streaming(peer.conversation):
            async with guest.sse.connect_sse(request.scope, request.receive, send) as (read, write):
                await serve_dual_era_loop(server, read, write, lifespan_state=peer)

    async def sse_message(request: Request, send: Send) -> None:
        guest = await callers.guest(request)
        await guest.sse.handle_post_message(request.scope, request.receive, send)

    return [
        *(Route(path, _Streaming(streamable)) for path in ("/mcp", "/mcp/")),
        Route("/sse", _Streaming(sse), methods=["GET"]),
        Route(SSE_MESSAGES, _Streaming(sse_message), methods=["POST"]),
    ]


def _routes(site: Site) -> list[BaseRoute]:
    callers = Callers(site)
    return [
        *_probes(site),
        *_mcp_routes(callers),
        *rest.routes(callers),
        *(oauth.routes(site) if site.settings.auth == "oauth" else []),
        *_viewer_routes(site),
    ]


def _viewer_routes(site: Site) -> list[BaseRoute]:
    return viewer.routes(site)


def _probes(site: Site) -> list[BaseRoute]:
    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def readiness(request: Request) -> Response:
        try:
            await asyncio.wrap_future(site.services.database.read(changes.last_seq))
        except apsw.Error:
            return JSONResponse({"status": "unavailable"}, 503)
        return await health(request)

    return [Route("/healthz", health), Route("/readyz", readiness)]


def _routed(routes: list[BaseRoute]) -> ASGIApp:
    """Starlette's own refusals, such as 404 and 405, get the usual shape of an error."""
    router = Router(routes, redirect_slashes=False)
    handled = ExceptionMiddleware(router, {HTTPException: refusal_response})

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = router  # without one, the router answers in plain text
        await handled(scope, receive, send)

    return app
