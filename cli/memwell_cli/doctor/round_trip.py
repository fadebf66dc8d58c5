"""Does what an editor does: starts the shim, shakes hands, lists the tools and calls one."""

import json
import subprocess
import threading
import time
from typing import Any

from memwell import __version__
from memwell.connection import START_TIMEOUT_S
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import installation
from memwell_cli.doctor.findings import Finding, failed

CHECK = "round trip"
HINT = "`memctl logs` may show why; `memctl restart` starts afresh."


def check(home: Home) -> Finding:
    shim, pipe = installation.command("memwell-shim"), subprocess.PIPE
    command = [shim, "--home", str(home.folder), "--project", "global"]
    try:
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as process:
            (timer := threading.Timer(START_TIMEOUT_S + 10, process.kill)).start()
            try:
                return _converse(process)
            finally:
                timer.cancel()
                process.kill()
    except MemwellError as error:
        return failed(CHECK, error)
    except OSError as error:
        message = f"{shim} cannot be run: {error.strerror}."
        return Finding(CHECK, "problem", message, "Run the installer again.")


def _converse(shim: subprocess.Popen[bytes]) -> Finding:
    client = {"name": "memctl-doctor", "version": __version__}
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    _ask(shim, 1, "initialize", opening)
    _send(shim, {"method": "notifications/initialized"})
    tools = _ask(shim, 2, "tools/list", {})["tools"]
    started = time.perf_counter()
    search = {"name": "search", "arguments": {"query": "memctl doctor", "mode": "fast", "limit": 1}}
    result = _ask(shim, 3, "tools/call", search)
    if result.get("isError"):
        raise MemwellError(**json.loads(result["content"][0]["text"])["error"])
    took = f"{(time.perf_counter() - started) * 1000:.0f} ms"
    return Finding(CHECK, "ok", f"The shim offers {len(tools)} tools, and a search took {took}.")


def _ask(shim: subprocess.Popen[bytes], id: int, method: str, params: dict[str, Any]) -> Any:
    _send(shim, {"id": id, "method": method, "params": params})
    for line in shim.stdout or ():
        try:
            reply = json.loads(line)
        except ValueError:
            hint = "Look for a start-up file of Python's that prints."
            raise MemwellError("bad_message", "The shim printed more than JSON.", hint) from None
        if "error" in reply:
            raise MemwellError("unavailable", str(reply["error"].get("message")), HINT)
        if reply.get("id") == id:
            return reply["result"]
    raise MemwellError("unavailable", f"The shim gave no answer to {method}.", HINT)


def _send(shim: subprocess.Popen[bytes], message: dict[str, Any]) -> None:
    assert shim.stdin
    shim.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    shim.stdin.flush()
