"""The OpenAPI document of the operations that a caller is offered."""

from typing import Any

import msgspec

from memwell import __version__
from memwell_daemon.core import arguments
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.registry import Offered
from memwell_daemon.transport.http.replies import JSON

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_RESEND = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A write that is sent again with the same key happens once.",
    "schema": {"type": "string"},
}


class Failure(msgspec.Struct):
    code: str
    message: str
    hint: str
    field: str | None = None


class Failed(msgspec.Struct):
    error: Failure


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
