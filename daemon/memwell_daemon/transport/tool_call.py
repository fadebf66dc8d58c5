"""MCP's `tools/call`, read and answered without the SDK, whose layers cost more than most calls.

Only a well-formed call is taken. The SDK gets any other, and says what is wrong with it.
"""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

import anyio
import msgspec

from memwell import __version__, wire
from memwell.errors import MemwellError
from memwell.roots import dig
from memwell_daemon.tools.call import OnProgress, ignore_progress
from memwell_daemon.transport.peer import Peer

PROGRESS_PATIENCE_S = 2

Send = Callable[[wire.Message], Awaitable[None]]

_MODERN_RESULT = {
    "resultType": "complete",
    "_meta": {wire.SERVER_INFO_KEY: {"name": "memwell", "version": __version__}},
}


class _Params(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] | None = None
    meta: dict[str, Any] = msgspec.field(default={}, name="_meta")


class _Request(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    id: wire.RequestId
    method: Literal["tools/call"]
    params: _Params


class _Program(msgspec.Struct):
    name: str
    version: str


class _Envelope(msgspec.Struct, kw_only=True):
    """What each request of the modern era bears, in the place of a handshake."""

    version: str = msgspec.field(name=wire.VERSION_KEY)
    capabilities: dict[str, dict[str, Any]] = msgspec.field(name=wire.CAPABILITIES_KEY)
    client: _Program | None = msgspec.field(default=None, name=wire.CLIENT_INFO_KEY)


class ToolCall(msgspec.Struct):
    id: wire.RequestId
    params: _Params
    client_name: str
    is_modern: bool

    async def answer(self, peer: Peer, send: Send) -> wire.Message:
        """Runs the call, and returns its reply. `send` takes its progress."""
        params, token = self.params, self.params.meta.get("progressToken")

        async def report(share: float, message: str) -> None:
            told = {"progressToken": token, "progress": share, "total": 1, "message": message}
            await send({"jsonrpc": "2.0", "method": "notifications/progress", "params": told})

        try:
            text = await peer.call(
                params.name,
                params.arguments or {},
                client_name=self.client_name,
                stamp=params.meta.get(wire.STAMP),
                meta=params.meta,
                progress=ignore_progress if token is None else while_heard(report),
            )
            failed = False
        except MemwellError as error:
            text, failed = wire.error_text(error), True
        result = {"content": [{"type": "text", "text": text}], "isError": failed}
        extra = _MODERN_RESULT if self.is_modern else {}
        return {"jsonrpc": "2.0", "id": self.id, "result": result | extra}


def read(message: wire.Message, is_modern: bool, client_name: str | None) -> ToolCall | None:
    """Reads a call in the connection's era. `client_name` is from its handshake, if it had one."""
    try:
        request = msgspec.convert(message, _Request)
        envelope = msgspec.convert(request.params.meta, _Envelope) if is_modern else None
    except (msgspec.ValidationError, UnicodeError):
        return None
    if type(request.params.meta.get("progressToken", 0)) not in (int, str):
        return None
    if envelope and envelope.version == wire.MODERN_VERSION:
        name = envelope.client.name if envelope.client else "unknown"
        return ToolCall(request.id, request.params, name, is_modern)
    if client_name is None or has_envelope(message):
        return None
    return ToolCall(request.id, request.params, client_name, is_modern)


def has_envelope(request: wire.Message) -> bool:
    meta = dig(request, "params", "_meta")
    return isinstance(meta, dict) and wire.VERSION_KEY in meta


def while_heard(report: OnProgress) -> OnProgress:
    """Stops reporting to a client that reads nothing, which would stall work that others await."""
    is_heard = True

    async def progress(share: float, message: str) -> None:
        nonlocal is_heard
        if is_heard:
            with anyio.move_on_after(PROGRESS_PATIENCE_S) as patience:
                await report(share, message)
            is_heard = not patience.cancelled_caught

    return progress
