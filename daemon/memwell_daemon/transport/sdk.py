"""The MCP SDK's part in a connection: every message but a well-formed `tools/call`.

The SDK takes longer to import than all the rest of the daemon, so nothing here does that early.
"""

import threading
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from memwell import wire
from memwell_daemon.runtime import footprint
from memwell_daemon.transport.peer import Peer
from memwell_daemon.transport.tool_call import Send

if TYPE_CHECKING:
    from mcp.shared.message import SessionMessage

_importing = threading.Lock()


@cache
def load() -> None:
    """Imports the SDK. Any thread may call it."""
    with _importing:
        footprint.build_models_on_first_use()
        import_module("memwell_daemon.transport.mcp_server")


async def loaded() -> None:
    """Imports the SDK in a thread, so that calls are answered meanwhile."""
    await anyio.to_thread.run_sync(load, abandon_on_cancel=True)


def parse(message: wire.Message) -> "SessionMessage | None":
    """Returns None for what is not JSON-RPC. The SDK must be loaded."""
    import mcp_types as types
    from mcp.shared.message import SessionMessage

    try:
        parsed = types.jsonrpc_message_adapter.validate_python(message, by_name=False)
    except ValueError:
        return None
    is_meant_as_request = message.get("id") is not None and "method" in message
    if is_meant_as_request and not isinstance(parsed, types.JSONRPCRequest):
        return None
    return SessionMessage(parsed)


class Session:
    """The SDK's server for one peer. It runs until `tasks` is cancelled."""

    def __init__(self, peer: Peer, send: Send, tasks: TaskGroup, backlog: int) -> None:
        self.inbox, self._requests = anyio.create_memory_object_stream[
            "SessionMessage | Exception"
        ](backlog)
        self._replies, self._outbox = anyio.create_memory_object_stream["SessionMessage"](1)
        tasks.start_soon(self._serve, peer)
        tasks.start_soon(self._pass_on, send)

    async def _serve(self, peer: Peer) -> None:
        from mcp.server.runner import serve_dual_era_loop

        from memwell_daemon.transport import mcp_server

        server = mcp_server.serving(peer)
        with self.inbox:
            await serve_dual_era_loop(server, self._requests, self._replies, lifespan_state=peer)

    async def _pass_on(self, send: Send) -> None:
        with self._outbox:
            async for item in self._outbox:
                await send(item.message.model_dump(by_alias=True, exclude_unset=True))
