"""The registry as an MCP server, in both eras of the protocol."""

import re
from functools import cache
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from memwell import __version__, wire
from memwell.errors import MemwellError
from memwell_daemon.core import arguments
from memwell_daemon.tools.operation import Operation
from memwell_daemon.transport.instructions import FOR_CHAT, INSTRUCTIONS
from memwell_daemon.transport.peer import Peer
from memwell_daemon.transport.tool_call import while_heard

PEER = "memwell.peer"  # in the scope of an HTTP request that brings its own
RESOURCE_NOT_FOUND = -32002  # only in the older era
# Claude Code hides any other tool until the model searches for it.
ALWAYS_LOADED = ("recall", "search", "remember")
_RESOURCE = re.compile(r"memwell://memory/(\w+)(/history)?")
_TEMPLATES = {"memory": "memwell://memory/{id}", "history": "memwell://memory/{id}/history"}


Context = ServerRequestContext[Peer, Any]


def serving(peer: Peer) -> Server[Peer]:
    """Builds the MCP server for a peer.

    The usual instructions name tools that a chat's profile lacks.
    """
    return create(INSTRUCTIONS if "recall" in peer.operations else FOR_CHAT)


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


def _peer(context: Context) -> Peer:
    return (context.request or {}).get(PEER) or context.lifespan_context


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[_tool(o) for o in _peer(context).operations.values()])


def _tool(operation: Operation[Any, Any]) -> types.Tool:
    tool = types.Tool(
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
    if operation.name in ALWAYS_LOADED:
        tool.meta = {"anthropic/alwaysLoad": True}
    return tool


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    async def report(share: float, message: str) -> None:
        await context.session.report_progress(share, 1, message)

    progress = while_heard(report)
    try:
        text = await _call(context, params.name, params.arguments or {}, progress=progress)
        failed = False
    except MemwellError as error:
        text, failed = wire.error_text(error), True
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)], is_error=failed
    )


async def _call(context: Context, name: str, given: dict[str, Any], **options: Any) -> str:
    opening = context.session.client_params
    client_name = opening.client_info.name if opening else "unknown"
    meta = dict(context.meta or {})
    peer = _peer(context)
    return await peer.call(
        name, given, client_name=client_name, stamp=meta.get(wire.STAMP), meta=meta, **options
    )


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
    is_modern = context.protocol_version >= wire.MODERN_VERSION
    code, about = types.INVALID_PARAMS if is_modern else RESOURCE_NOT_FOUND, {"uri": params.uri}
    if not (match := _RESOURCE.fullmatch(params.uri)):
        raise MCPError(code, f"Use {' or '.join(_TEMPLATES.values())}.", about)
    given = {"ids": [match[1]], "history": bool(match[2])}
    try:
        text = await _call(context, "get", given, as_json=True)
    except MemwellError as error:
        raise MCPError(code, str(error), about | error.as_dict()) from None
    contents = types.TextResourceContents(uri=params.uri, mime_type="application/json", text=text)
    return types.ReadResourceResult(contents=[contents])
