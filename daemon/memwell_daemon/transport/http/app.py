"""The routes, and the listener that serves them."""

import asyncio
import logging

import apsw
from starlette.exceptions import HTTPException
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from memwell_daemon.core.settings import Http
from memwell_daemon.store import changes
from memwell_daemon.tools.services import Services
from memwell_daemon.transport.http import addresses, mcp_routes, rest
from memwell_daemon.transport.http.callers import Callers
from memwell_daemon.transport.http.guard import Guard
from memwell_daemon.transport.http.listener import Listener
from memwell_daemon.transport.http.oauth import routes as oauth
from memwell_daemon.transport.http.replies import refusal_response
from memwell_daemon.transport.http.site import Site
from memwell_daemon.transport.viewer import routes as viewer

log = logging.getLogger(__name__)


def listen(services: Services, is_for_viewer: bool) -> Listener:
    """Binds the port and returns its listener.

    Raises: MemwellError, for settings that are unsafe or cannot be met.
    """
    settings = Http() if is_for_viewer else services.settings.http
    addresses.check(settings)
    tls = addresses.tls_context(settings, services.home.folder)
    listening = addresses.bind(settings)
    site = Site(services, settings, addresses.url_of(settings, listening))
    routes = _viewer_routes(site) if is_for_viewer else _routes(site)
    log.info("serving %s at %s", "the viewer" if is_for_viewer else "HTTP", site.url)
    return Listener(site, Guard(_routed(routes), site), listening, tls)


def _routes(site: Site) -> list[BaseRoute]:
    callers = Callers(site)
    return [
        *_probes(site),
        *mcp_routes.routes(callers),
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
