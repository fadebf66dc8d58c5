"""The viewer's calls. Each carries its token in a header, which no other site can make it do."""

from collections.abc import Awaitable, Callable, Collection

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from memwell_daemon.core.access import EVERY_PROJECT, Identity
from memwell_daemon.text.times import now_ms
from memwell_daemon.transport.http import rest
from memwell_daemon.transport.http.replies import JSON
from memwell_daemon.transport.http.site import Site, allow_large_body
from memwell_daemon.transport.peer import Options, Peer

VIEWER = Identity(name="viewer", grants={EVERY_PROJECT: "admin"}, is_user=True, is_remote=True)
LOOKS = ("overview", "browse", "search", "get", "explore", "recall", "surroundings")
CHANGES = ("revise", "forget", "link", "unmerge", "feedback", "patrol")


class Entry(msgspec.Struct):
    code: str


def routes(site: Site) -> list[BaseRoute]:
    async def enter(request: Request) -> Response:
        entry = rest.decoded(await rest.json_body(request), Entry, 'Send {"code": "…"}.')
        return JSONResponse({"token": site.services.web.admission.enter(entry.code, now_ms())})

    async def leave(request: Request) -> Response:
        site.services.web.admission.leave(_token(request))
        return JSONResponse({})

    return [
        Route("/ui/api/enter", enter, methods=["POST"]),
        Route("/ui/api/leave", leave, methods=["POST"]),
        # What a read-only peer reads counts as no use, and its `recall` opens no session.
        Route("/ui/api/look", _calling(site, LOOKS, read_only=True), methods=["POST"]),
        Route("/ui/api/change", _calling(site, CHANGES, read_only=False), methods=["POST"]),
    ]


def _calling(
    site: Site, names: Collection[str], read_only: bool
) -> Callable[[Request], Awaitable[Response]]:
    peer = Peer(site.services, VIEWER, Options(True, ["all", "viewer"], read_only))
    peer.operations = {name: peer.operations[name] for name in names}

    async def call(request: Request) -> Response:
        site.services.web.admission.check(_token(request), now_ms())
        allow_large_body(request.scope)
        hint = 'Send {"name": "…", "arguments": {}}.'
        asked = rest.decoded(await rest.json_body(request), rest.ToolCall, hint)
        return Response(await peer.call(asked.name, asked.arguments or {}), media_type=JSON)

    return call


def _token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")
