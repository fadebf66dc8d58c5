"""The checks that the daemon answers: in its process if it runs, and else in its offline mode."""

import json
import platform
import subprocess
import threading
import time
from typing import Any

from memwell import __version__
from memwell.client import Result
from memwell.connection import START_TIMEOUT_S, connect_if_running, is_locked, stop_daemon
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import installation, memory, output, sync_state
from memwell_cli.doctor.findings import FIX, Finding, failed

PATIENCE_S = 10

CHECK = "round trip"
HINT = "`memctl logs` may show why; `memctl restart` starts afresh."


def checks(home: Home) -> list[Finding]:
    """Checks the daemon, step by step.

    Each step needs the ones before it, so the first that is in the way ends them.
    """
    found = [_settings(home), *_process(home)]
    if _are_in_the_way(found):
        return found
    try:
        found += _store()
    except MemwellError as error:
        found.append(failed("database", error))
    if _are_in_the_way([finding for finding in found if finding.check in ("database", "sqlite")]):
        return found
    found.append(_round_trip(home))
    if found[-1].level != "ok":
        return found
    said = {finding.message for finding in found}  # the daemon warns of the inbox too
    return [*found, *(finding for finding in _work() if finding.message not in said)]


def _are_in_the_way(findings: list[Finding]) -> bool:
    return any(finding.level == "problem" for finding in findings)


def _settings(home: Home) -> Finding:
    try:
        memory.offline("config")
    except MemwellError as error:
        return failed("settings", error)
    return Finding("settings", "ok", "They are valid." if home.config.exists() else "The defaults.")


def _process(home: Home) -> list[Finding]:
    ours = f"Memwell {__version__}, on Python {platform.python_version()}."
    try:
        connection = connect_if_running(home, {}, PATIENCE_S) if is_locked(home) else None
    except MemwellError as error:
        fix = f"{error.hint} If it stays so, end the process that {home.lock} names."
        return [Finding("versions", "ok", ours), Finding("socket", "problem", error.message, fix)]
    if not connection:
        idle = Finding("socket", "ok", "No daemon was running; the next call starts one.")
        message = f"A daemon holds the home, but nothing listens at {home.socket}."
        unheard = Finding(
            "socket", "problem", message, "It may be starting or stopping: try again."
        )
        return [Finding("versions", "ok", ours), unheard if is_locked(home) else idle]
    connection.close()
    socket = Finding("socket", "ok", f"Process {connection.pid} answers at {home.socket}.")
    if connection.version == __version__:
        return [Finding("versions", "ok", ours), socket]
    message = f"The daemon is {connection.version}, and this command is {__version__}."
    if connection.is_outdated:
        fix = f"{FIX} restarts it."
        return [Finding("versions", "problem", message, fix, lambda: stop_daemon(home)), socket]
    return [Finding("versions", "warning", message, "Upgrade or remove this installation."), socket]


def _store() -> list[Finding]:
    return [
        Finding(f["check"], f["level"], f["message"], f["fix"], _mend if f["mendable"] else None)
        for f in _ask(mend=False)["findings"]
    ]


def _mend() -> None:
    _ask(mend=True)


def _ask(mend: bool) -> Result:
    if not is_locked(Home()):
        try:
            return dict(memory.offline("check", *(["--mend"] if mend else [])))
        except MemwellError as error:
            if error.code != "already_running":  # an agent has just started it
                raise
    return memory.call("check", mend=mend)


def _work() -> list[Finding]:
    try:
        status = memory.call("status")
    except MemwellError as error:
        return [failed("backlog", error)]
    # Each of the daemon's own warnings ends with its fix.
    found = [
        Finding("sync" if each["code"] == "sync_failed" else "daemon", "warning", each["message"])
        for each in status["warnings"]
    ]
    if state := status.get("sync"):
        found += [Finding("sync", "warning", trouble) for trouble in sync_state.troubles(state)]
        is_well = all(finding.check != "sync" for finding in found)
        found += [Finding("sync", "ok", f"{sync_state.summary(state)}.")] * is_well
    if status["url"]:
        found.insert(0, _http(status["url"]))
    if failing := status["failing"]:
        message = (
            f"{output.counted(failing, 'revision')} failed to embed; keywords still find them."
        )
        return [Finding("backlog", "warning", message, "`memctl logs` shows why."), *found]
    waiting = f"{status['pending']:,} to index, {status['capturing']:,} to capture."
    return [Finding("backlog", "ok", waiting), *found]


def _http(url: str) -> Finding:
    settings = {each["name"]: each["value"] for each in memory.offline("config")["settings"]}
    if settings["http.auth"] == "none":
        message = f"Every program and account on this machine may call {url}."
        return Finding("http", "warning", message, "Set http.auth to bearer to ask for a token.")
    tokens = memory.call("token", action="list")["tokens"]
    return Finding("http", "ok", f"It serves {url}, with {output.counted(len(tokens), 'token')}.")


def _round_trip(home: Home) -> Finding:
    """Does as an editor does: starts the shim, shakes hands, lists the tools and calls one."""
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
    _ask_shim(shim, 1, "initialize", opening)
    _send(shim, {"method": "notifications/initialized"})
    tools = _ask_shim(shim, 2, "tools/list", {})["tools"]
    started = time.perf_counter()
    search = {"name": "search", "arguments": {"query": "memctl doctor", "mode": "fast", "limit": 1}}
    result = _ask_shim(shim, 3, "tools/call", search)
    if result.get("isError"):
        raise MemwellError(**json.loads(result["content"][0]["text"])["error"])
    took = f"{(time.perf_counter() - started) * 1000:.0f} ms"
    return Finding(CHECK, "ok", f"The shim offers {len(tools)} tools, and a search took {took}.")


def _ask_shim(shim: subprocess.Popen[bytes], id: int, method: str, params: dict[str, Any]) -> Any:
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
