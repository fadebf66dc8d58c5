"""One call to a daemon that is running, in one round trip."""

import _socket
import os
import sys

from memwell.quick import json
from memwell.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

READ_BYTES = 65536


def call(
    home: str | None,
    name: str,
    tool: str,
    arguments: object,
    place: object = None,
    any_version: bool = True,
) -> "dict[str, Any] | None":
    """Returns the result, or None for any failure, which `Client` can then mend or explain.

    So the call must be one that does no harm if it is made twice.
    """
    folder = os.path.expanduser(home or os.environ.get("MEMWELL_HOME") or usual_home())
    if not folder or _would_start_a_service(folder):
        return None
    client = os.urandom(8).hex()
    hello = {"json": True, "tools": ["all", "local"], "client": client, "pid": os.getpid()}
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": name, "version": __version__},
        "memwell/call": {"client": client, "number": 1, "place": place},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    lines = f"{json.dumps({'memwell': hello})}\n{json.dumps(request)}\n"
    try:
        greeting, reply = map(json.loads, _two_answers(f"{folder}/daemon.sock", lines))
        is_wanted = any_version or greeting["memwell"]["version"] == __version__
        if not is_wanted or reply["result"].get("isError"):
            return None
        return dict(json.loads(reply["result"]["content"][0]["text"]))
    except (OSError, ValueError, KeyError):
        return None


def usual_home() -> str:
    """Gives the default home as `platformdirs` would, or nothing if it may have been moved."""
    data = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    usual, chosen = os.path.expanduser(f"~/{data}"), os.environ.get("XDG_DATA_HOME")
    return f"{usual}/memwell" if not chosen or chosen == usual else ""


def _would_start_a_service(folder: str) -> bool:
    """Connecting to systemd's socket starts the daemon, unless that holds its lock already."""
    if not os.path.exists(f"{folder}/service.json"):
        return False
    from memwell.quick.lock import is_held

    return not is_held(f"{folder}/daemon.lock")


def _two_answers(path: str, lines: str) -> list[str]:
    daemon, received = _socket.socket(_socket.AF_UNIX), b""
    try:
        daemon.connect(path)
        daemon.sendall(lines.encode())
        while received.count(b"\n") < 2:
            if not (chunk := daemon.recv(READ_BYTES)):
                raise ConnectionResetError
            received += chunk
    finally:
        daemon.close()
    return received.decode().split("\n")[:2]
