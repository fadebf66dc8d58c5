"""The socket's framing: one JSON value a line. After a hello each way, the lines are MCP."""

import json
import os
import re
from typing import Any

from memwell.errors import MemwellError, too_large

Message = dict[str, Any]
RequestId = int | str

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_VALUES = 2_500_000  # more than any memory holds; parsed, each takes some 70 bytes
READ_BYTES = 256 * 1024
MAX_SENDS = 25  # so that a call which itself crashes the daemon is not sent for ever
HELLO = "memwell"  # the only key of a hello
NULL = "null"  # in an optional argument it stands for no value, unless the user has typed it
FILLERS = (NULL, "Null", "NULL", "None", "undefined", "N/A", "n/a")  # and so may these
STAMP = "memwell/call"  # in a tool call's `_meta`: who calls, from where, and the call's number
# No tools, but called like them: a remote shim has no socket to show that it is there.
HEARTBEAT, GOODBYE = "memwell.heartbeat", "memwell.goodbye"
HEARTBEAT_S = 30
HOOK = "memwell.hook"  # called like a tool too, and answered by the shim

MODERN_VERSION = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INTERNAL_ERROR = -32603
CONNECTION_CLOSED = -32000

_VARIABLE = r"\$(?:[A-Z_][A-Z\d_]*|pwd|env:\w+|\([^()]*\))(?:$|[/\\])|%\w+%"
_EDGE_BYTES = 512
_ID = rb'"id"\s*:\s*(0|-?[1-9]\d{0,17}|"[ !#-\[\]-~]{0,200}")'
_LEADING_ID = re.compile(rb"^[^{]*\{[^{\[]*?" + _ID)
_TRAILING_ID = re.compile(_ID + rb"[^}\]]*\}\s*$")
_TOOL_CALL = re.compile(rb'"method"\s*:\s*"tools/call"')


def is_unexpanded(project: str) -> bool:
    """Tells whether a project is a variable that nothing filled in, such as `$PWD` or `%CD%`."""
    return "${" in project or (project[:1] in ("$", "%") and bool(re.match(_VARIABLE, project)))


class BadMessage(Exception):
    """A line that is not a usable message. `reply` tells its sender so."""

    def __init__(self, line: bytes, code: int, error: MemwellError) -> None:
        # The line cannot be parsed, but its sender waits for an answer that bears its id.
        head, tail = line[:_EDGE_BYTES], line[-_EDGE_BYTES:]
        found = _LEADING_ID.search(head) or _TRAILING_ID.search(tail)
        request_id = json.loads(found[1]) if found else None
        if request_id is not None and _TOOL_CALL.search(head + tail):
            self.reply = tool_error_reply(request_id, error)
        else:
            self.reply = error_reply(request_id, code, error)


class LineSplitter:
    """Cuts a byte stream into lines. Of an overlong line it keeps only enough to refuse it."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """Returns the lines that `chunk` completes. An empty chunk ends the stream."""
        *lines, rest = (chunk or b"\n").split(b"\n")
        if lines and self._partial:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += rest
        del self._partial[MAX_MESSAGE_BYTES:-_EDGE_BYTES]
        return [line for line in lines if line.strip()]


def encode(message: Message) -> bytes:
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"), default=_plain)
    # A lone surrogate has no UTF-8 form; its backslash escape is also its JSON escape.
    return text.encode("utf-8", "backslashreplace") + b"\n"


def decode(line: bytes) -> Message:
    """Parses one line as a message. Raises: BadMessage."""
    if len(line) > MAX_MESSAGE_BYTES:
        error = too_large("message", "16 MiB", "Send less in one call.")
        raise BadMessage(line, INVALID_REQUEST, error)
    if len(line) > MAX_VALUES and count_values(line) > MAX_VALUES:
        raise BadMessage(line, INVALID_REQUEST, too_many_values())
    try:
        message = json.loads(line)
    except RecursionError:
        error = too_large("message", "64 levels of nesting", "Flatten the JSON.")
        raise BadMessage(line, INVALID_REQUEST, error) from None
    except ValueError:
        error = MemwellError("bad_message", "The line is not JSON.", "Send UTF-8 JSON-RPC.")
        raise BadMessage(line, PARSE_ERROR, error) from None
    if not isinstance(message, dict) or not isinstance(message.get("id"), int | str | None):
        raise not_json_rpc(line)
    return message


def count_values(json_text: bytes) -> int:
    """Gives an upper bound on the number of values in JSON, without parsing it."""
    return sum(map(json_text.count, (b",", b"[", b"{")))


def too_many_values() -> MemwellError:
    return too_large("message", "2.5 million values", "Send less in one call.")


def not_json_rpc(line: bytes) -> BadMessage:
    error = MemwellError("bad_message", "The line is not JSON-RPC.", "Send one object a line.")
    return BadMessage(line, INVALID_REQUEST, error)


def was_cut_off(reply: Message) -> bool:
    """Tells whether the daemon shut down before it could answer."""
    return bool(reply.get("error", {}).get("code") == CONNECTION_CLOSED)


def keeps_crashing() -> MemwellError:
    message = f"The daemon stopped {MAX_SENDS} times while running this call."
    return MemwellError("unavailable", message, "See `memctl logs`.")


def error_reply(request_id: RequestId | None, code: int, error: MemwellError) -> Message:
    described = {"code": code, "message": str(error), "data": error.as_dict()}
    return {"jsonrpc": "2.0", "id": request_id, "error": described}


def tool_error_reply(request_id: RequestId, error: MemwellError) -> Message:
    """Words a failed tool call as a result, which is what clients show to the model."""
    content = [{"type": "text", "text": error_text(error)}]
    result = {"content": content, "isError": True, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def error_text(error: MemwellError) -> str:
    return encode({"error": error.as_dict()}).decode().rstrip()


def _plain(value: Any) -> str:
    """Dates, times and paths, which Python callers pass as they are."""
    return value.isoformat() if hasattr(value, "isoformat") else os.fsdecode(value)
