"""Requests and errors in the forms that OAuth prescribes, which are not Memwell's own."""

import re
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memwell_daemon.transport.http.oauth import addresses

# What an app may do is the owner's to say, so there is one scope and it is always given.
SCOPE, OFFLINE = "memory", "offline_access"
MAX_PARAMETERS = 64

Endpoint = Callable[[Request], Awaitable[Response]]

_NOT_IN_A_DESCRIPTION = re.compile(r'[^ -~]|["\\]')


class Refusal(Exception):
    def __init__(self, error: str, description: str) -> None:
        self.error = error
        self.description = _NOT_IN_A_DESCRIPTION.sub("?", description[:300])


class Parameters:
    def __init__(self, encoded: bytes) -> None:
        try:
            self._pairs = parse_qsl(
                encoded.decode(), errors="strict", max_num_fields=MAX_PARAMETERS
            )
        except ValueError:
            raise Refusal("invalid_request", "The parameters are not a UTF-8 form.") from None

    def get(self, name: str) -> str | None:
        values = [value for key, value in self._pairs if key == name]
        if len(values) > 1:
            raise Refusal("invalid_request", f"{name} is given more than once.")
        return values[0] if values else None

    def require(self, name: str) -> str:
        if not (value := self.get(name)):
            raise Refusal("invalid_request", f"{name} is missing.")
        return value

    def check_resource(self, public_url: str) -> None:
        """Refuses a request for a resource that is not this server."""
        named = (value for key, value in self._pairs if key == "resource")
        if not all(addresses.is_this_server(resource, public_url) for resource in named):
            message = f"The resource asked for is not this server, which is {public_url}/mcp."
            raise Refusal("invalid_target", f"{message} The setting http.public_url says so.")


async def form_of(request: Request) -> Parameters:
    expected = "application/x-www-form-urlencoded"
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != expected:
        raise Refusal("invalid_request", f"Send the parameters as {expected}.")
    return Parameters(await request.body())


def refusing_in_json(endpoint: Endpoint) -> Endpoint:
    """Wraps an endpoint so that a `Refusal` becomes OAuth's JSON error."""

    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except Refusal as refusal:
            body = {"error": refusal.error, "error_description": refusal.description}
            if refusal.error == "invalid_client":
                return JSONResponse(body, 401, {"WWW-Authenticate": 'Basic realm="memwell"'})
            return JSONResponse(body, 400)

    return answer


def document(path: str, content: dict[str, Any]) -> Route:
    """Returns a route that always answers with the same JSON."""

    async def answer(_: Request) -> Response:
        return JSONResponse(content)

    return Route(path, answer)
