"""The registry as plain JSON over HTTP. Tool sets save a model's context, so a call needs none."""

import hashlib
from typing import Any, TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from memwell import __version__
from memwell.errors import MemwellError
from memwell_daemon.core import arguments
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.registry import Offered
from memwell_daemon.transport.http.callers import Callers, HttpPeer
from memwell_daemon.transport.http.replies import JSON

T = TypeVar("T")
_HINT = 'Send {"name": "search", "arguments": {"query": "…"}}.'
Json = dict[str, Any]
_REFERENCE = "#/components/schemas/{name}"
_RESEND = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A write that is sent again with the same key happens once.",
    "schema": {"type": "string"},
}


class ToolCall(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] | None = None


class Failure(msgspec.Struct):
    code: str
    message: str
    hint: str
    field: str | None = None


class Failed(msgspec.Struct):
    error: Failure


def routes(callers: Callers) -> list[BaseRoute]:
    async def call(request: Request) -> Response:
        peer = await callers.peer(request, has_all_tools=True)
        asked = decoded(await json_body(request), ToolCall, _HINT)
        return await _answer(request, peer, asked.name, asked.arguments or {})

    async def call_by_path(request: Request) -> Response:
        peer = await callers.peer(request, has_all_tools=True)
        hint = "Send the arguments as one object."
        given = decoded(await json_body(request) or b"{}", dict[str, Any], hint)
        return await _answer(request, peer, request.path_params["name"], given)

    async def describe(request: Request) -> Response:
        peer = await callers.peer(request)
        site, query = peer.guest.site, dict(request.query_params)
        url = site.url if site.settings.public_url else str(request.base_url).rstrip("/")
        described = document(peer.operations, url, query, site.settings.auth != "none")
        return Response(msgspec.json.encode(described), media_type=JSON)

    return [
        Route("/openapi.json", describe),
        Route("/tools/call", call, methods=["POST"]),
        Route("/tools/{name}", call_by_path, methods=["POST"]),
    ]


async def json_body(request: Request) -> bytes:
    """Reads a request's JSON body.

    A page can post a form anywhere, but not JSON, so the type is insisted on.
    """
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
        hint = f"Send `Content-Type: {JSON}`."
        raise MemwellError("bad_content_type", "The body must be JSON.", hint)
    return (await request.body()).removeprefix(b"\xef\xbb\xbf")


def decoded(body: bytes, kind: type[T], hint: str) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise MemwellError(
            "bad_message", f"The body is no call: {str(error)[:200]}.", hint
        ) from None


def document(offered: Offered, url: str, query: dict[str, str], needs_token: bool) -> Json:
    """Builds the OpenAPI document.

    `query` has the options that the operations were offered under.
    """
    results = list(dict.fromkeys(form for each in offered.values() for form in each.results))
    (failed, *answers), schemas = msgspec.json.schema_components(
        [Failed, *results], ref_template=_REFERENCE
    )
    paths = {"/tools/call": _post(_any_call(offered), {"type": "object"}, failed, query)}
    for operation in offered.values():
        forms = [answers[results.index(form)] for form in operation.results]
        answer = forms[0] if len(forms) == 1 else {"anyOf": forms}
        paths[f"/tools/{operation.name}"] = _post(_one_call(operation), answer, failed, query)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Memwell", "version": __version__},
        "servers": [{"url": url}],
        "security": [{"token": []}] if needs_token else [],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


async def _answer(request: Request, peer: HttpPeer, name: str, given: dict[str, Any]) -> Response:
    if key := request.headers.get("idempotency-key"):
        peer.number = _number(key, name, given)
    with peer.guest.visiting():
        return Response(
            await peer.call(name, given, client_name="rest", as_json=True), media_type=JSON
        )


def _number(key: str, name: str, given: dict[str, Any]) -> int:
    """The arguments count too, so that a key which is used again loses no other write."""
    digest = hashlib.sha256(msgspec.json.encode([key, name, given], order="sorted")).digest()
    return int.from_bytes(digest[:8]) >> 1


def _any_call(offered: Offered) -> Json:
    name = {"type": "string", "enum": list(offered)}
    properties = {"name": name, "arguments": {"type": "object"}}
    return {
        "operationId": "call",
        "description": "Call any operation by its name.",
        "requestBody": _body({"type": "object", "properties": properties, "required": ["name"]}),
    }


def _one_call(operation: Operation[Any, Any]) -> Json:
    return {
        "operationId": operation.name,
        "description": operation.description,
        "requestBody": _body(arguments.schema(operation.arguments, frozenset())),
    }


def _body(schema: Json) -> Json:
    return {"required": True, "content": {JSON: {"schema": schema}}}


def _post(call: Json, answer: Json, failed: Json, query: dict[str, str]) -> Json:
    options = [
        {"name": name, "in": "query", "required": True, "schema": {"type": "string", "default": it}}
        for name, it in query.items()
    ]
    responses = {
        "200": {"description": "The result.", "content": {JSON: {"schema": answer}}},
        "default": {"description": "What went wrong.", "content": {JSON: {"schema": failed}}},
    }
    return {"post": call | {"parameters": [*options, _RESEND], "responses": responses}}
