"""The registry as an MCP server, in both eras of the protocol."""

import re
from functools import cache
from typing import Any

import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from memwell import __version__, wire
from memwell.errors import MemwellError
from memwell.gate import Profile
from memwell_daemon.core import arguments
from memwell_daemon.core.caller import Caller
from memwell_daemon.tools import registry
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.registry import Offered
from memwell_daemon.tools.services import Services
from memwell_daemon.transport.instructions import INSTRUCTIONS

RESOURCE_NOT_FOUND = -32002
_RESOURCE = re.compile(r"memwell://memory/(\w+)(/history)?")
_TEMPLATES = {"memory": "memwell://memory/{id}", "history": "memwell://memory/{id}/history"}


class Peer(msgspec.Struct):
    """What one connection is offered."""

    services: Services
    operations: Offered
    as_json: bool
    profile: Profile | None = None


Context = ServerRequestContext[Peer, Any]


@cache
def create(instructions: str = INSTRUCTIONS) -> Server[Peer]:
    server: Server[Peer] = Server(
        "memwell",
        version=__version__,
        instructions=instructions,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=_read_resource,
    )
    server.middleware.clear()  # its one member is telemetry
    return server


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[_tool(o) for o in context.lifespan_context.operations.values()]
    )


def _tool(operation: Operation[Any, Any]) -> types.Tool:
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=arguments.schema(operation.arguments, operation.undescribed),
        annotations=types.ToolAnnotations(
            read_only_hint=operation.access == "read",
            destructive_hint=operation.is_destructive,
            idempotent_hint=operation.is_idempotent,
            open_world_hint=False,
        ),
    )


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    peer = context.lifespan_context

    async def progress(share: float, message: str) -> None:
        await context.session.report_progress(share, 1, message)

    try:
        call = Call(peer.services, _caller(context), peer.as_json, progress, profile=peer.profile)
        call.is_user = _is_memctl(peer, call.caller)
        text, failed = (
            await registry.run(peer.operations, params.name, params.arguments or {}, call),
            False,
        )
    except MemwellError as error:
        text, failed = wire.error_text(error), True
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)], is_error=failed
    )


def _is_memctl(peer: Peer, caller: Caller) -> bool:
    """Any client can take that name, but no shim is offered the local operations."""
    local = (operation.tool_set == "local" for operation in peer.operations.values())
    return caller.author == "memctl" and any(local)


def _caller(context: Context) -> Caller:
    opening = context.session.client_params
    name = opening.client_info.name if opening else "unknown"
    author = "".join(filter(str.isprintable, name))[:64] or "unknown"
    stamp = dict(context.meta or {}).get(wire.STAMP) or {}
    try:
        arguments.check_value("project", stamp)
        return msgspec.structs.replace(msgspec.convert(stamp, Caller), author=author)
    except msgspec.ValidationError as error:
        raise MemwellError(
            "bad_message", f"The call's stamp is bad: {error}.", "Use the shim."
        ) from None


async def _list_resources(context: Context, _: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])  # memories are found by `search`


async def _list_resource_templates(
    context: Context, _: object
) -> types.ListResourceTemplatesResult:
    templates = [
        types.ResourceTemplate(name=name, uri_template=template, mime_type="application/json")
        for name, template in _TEMPLATES.items()
    ]
    return types.ListResourceTemplatesResult(resource_templates=templates)


async def _read_resource(
    context: Context, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    peer = context.lifespan_context
    if not (match := _RESOURCE.fullmatch(params.uri)):
        raise MCPError(RESOURCE_NOT_FOUND, f"Use {' or '.join(_TEMPLATES.values())}.")
    given = {"ids": [match[1]], "history": bool(match[2])}
    try:
        text = await registry.run(
            peer.operations, "get", given, Call(peer.services, _caller(context))
        )
    except MemwellError as error:
        raise MCPError(RESOURCE_NOT_FOUND, str(error), error.as_dict()) from None
    contents = types.TextResourceContents(uri=params.uri, mime_type="application/json", text=text)
    return types.ReadResourceResult(contents=[contents])
