"""The viewer's routes: its page, scripts and styles, and the calls that it makes."""

import hashlib
from collections.abc import Awaitable, Callable, Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from memwell_daemon.core.access import EVERY_PROJECT, Identity
from memwell_daemon.core.records import CHUNK, CONVERSATION, KINDS, Fields
from memwell_daemon.text.content import as_json
from memwell_daemon.text.kinds import LIFETIMES
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.remains import ERASE_COPIES
from memwell_daemon.transport.http import rest
from memwell_daemon.transport.http.replies import JSON
from memwell_daemon.transport.http.site import Site, allow_large_body
from memwell_daemon.transport.peer import Options, Peer
from memwell_daemon.transport.viewer.exact import with_json_as_text
from memwell_daemon.transport.viewer.pulse import pulse_of

VIEWER = Identity(name="viewer", grants={EVERY_PROJECT: "admin"}, is_user=True, is_remote=True)
LOOKS = (
    "overview", "browse", "captured", "search", "get", "explore", "next_brief", "told",
    "surroundings", "subjects",
)  # fmt: skip
CHANGES = (
    "remember", "revise", "forget", "bulk", "erase_copies", "link", "unmerge", "feedback", "patrol",
)  # fmt: skip

_FOLDER = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    *(f"{sort}-src 'self'" for sort in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, some browsers post with `Origin: null`
    "X-Frame-Options": "DENY",
}
_FOR_EVER = {"Cache-Control": "max-age=31536000, immutable"}


class Entry(msgspec.Struct):
    code: str


class Shown(msgspec.Struct):
    ids: list[str] = []  # of what the page quotes


class Files(NamedTuple):
    page: str
    assets: dict[str, bytes]  # under a folder that is named after all their contents


def routes(site: Site) -> list[BaseRoute]:
    """Returns the routes of the viewer's files and of its calls."""
    return [*_file_routes(), *_call_routes(site)]


def _call_routes(site: Site) -> list[BaseRoute]:
    """Each call carries its token in a header, which no other site can make it do."""

    async def enter(request: Request) -> Response:
        entry = rest.decoded(await rest.json_body(request), Entry, 'Send {"code": "…"}.')
        return JSONResponse({"token": site.services.web.admission.enter(entry.code, now_ms())})

    async def leave(request: Request) -> Response:
        site.services.web.admission.leave(_token(request))
        return JSONResponse({})

    async def pulse(request: Request) -> Response:
        site.services.web.admission.check(_token(request), now_ms(), is_use=False)
        allow_large_body(request.scope)
        shown = rest.decoded(await rest.json_body(request), Shown, 'Send {"ids": []}.')
        return Response(as_json(await pulse_of(site.services, shown.ids)), media_type=JSON)

    return [
        Route("/ui/api/pulse", pulse, methods=["POST"]),
        Route("/ui/api/enter", enter, methods=["POST"]),
        Route("/ui/api/leave", leave, methods=["POST"]),
        # What a read-only peer reads counts as no use.
        Route("/ui/api/look", _calling(site, LOOKS, read_only=True), methods=["POST"]),
        Route("/ui/api/change", _calling(site, CHANGES, read_only=False), methods=["POST"]),
    ]


def _calling(
    site: Site, names: Collection[str], read_only: bool
) -> Callable[[Request], Awaitable[Response]]:
    peer = Peer(site.services, VIEWER, Options(True, ["all", "viewer"], read_only))
    # No other remote caller may change the backups, but this one is the user in person.
    offered = peer.operations | {ERASE_COPIES.name: ERASE_COPIES}
    peer.operations = {name: offered[name] for name in names}

    async def call(request: Request) -> Response:
        site.services.web.admission.check(_token(request), now_ms())
        allow_large_body(request.scope)
        hint = 'Send {"name": "…", "arguments": {}}.'
        asked = rest.decoded(await rest.json_body(request), rest.ToolCall, hint)
        reply = await peer.call(asked.name, asked.arguments or {}, stamp={"is_typed": True})
        return Response(with_json_as_text(reply) if asked.name == "get" else reply, media_type=JSON)

    return call


def _token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _file_routes() -> list[BaseRoute]:
    """The files hold no data, so anyone may fetch them."""

    async def page(_: Request) -> Response:
        return Response(_files().page, headers=_HEADERS, media_type="text/html")

    async def asset(request: Request) -> Response:
        path = request.path_params["path"]
        if (content := _files().assets.get(path)) is None:
            raise HTTPException(404)
        media_type = _TYPES[Path(path).suffix]
        return Response(content, headers=_HEADERS | _FOR_EVER, media_type=media_type)

    return [
        Route("/ui", RedirectResponse("/ui/")),
        Route("/ui/", page),
        Route("/ui/static/{path:path}", asset),
    ]


@cache
def _files() -> Files:
    """Read all at once, so that an upgrade under a running daemon cannot mix two versions."""
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    contents = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    contents["lib/kinds.js"] = _kinds_module().encode()
    version = hashlib.sha256(b"".join(contents.values())).hexdigest()[:12]
    page = (_FOLDER / "index.html").read_text("utf-8").replace("VERSION", version)
    return Files(page, {f"{version}/{name}": content for name, content in contents.items()})


def _kinds_module() -> str:
    """Writes what the pages need to know of kinds as a script, so that none repeats it."""
    notes = [kind for kind in KINDS if kind not in (*CONVERSATION, "credential")]

    def kept_back(personal: bool | None) -> list[str]:
        every = (Fields(content="", kind=k, personal=personal) for k in (*KINDS, CHUNK))
        return sorted({fields.kind for fields in every if not fields.is_shareable})

    exported = {
        "PERSONAL_KINDS": kept_back(None),
        "NEVER_SHARED_KINDS": kept_back(False),
        "NOTE_KINDS": notes,
        "KINDS": [*notes, *CONVERSATION, CHUNK],
        "LIFETIME_DAYS": {kind: lifetime.days for kind, lifetime in LIFETIMES.items()},
    }
    return "".join(f"export const {name} = {as_json(value)};\n" for name, value in exported.items())
