"""The installer's trial of a new environment: fetch the model, then use the shim as an agent does.

It runs in a temporary home, with the user's choice of model, and fails if anything is broken.
A model that cannot be fetched is not a failure.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from itertools import count
from pathlib import Path
from typing import Any

from memwell import MemwellError, wire
from memwell.connection import stop_daemon
from memwell.paths import Home
from memwell_cli import memory, output
from memwell_cli.commands.wait import settled_status

PATIENCE_S = 180
WANTED = "Our dog is called Biscuit."
NOTES = ("Invoices are sent on Mondays.", WANTED, "Releases need two approvals.")
BY_MEANING, BY_KEYWORD = "puppy name", "biscuit"


class Shim:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._ids = count(1)
        client = {"name": "installer", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        answer = json.loads(result["content"][0]["text"])
        if result.get("isError"):
            raise MemwellError(**answer["error"])
        return answer

    def _ask(self, method: str, **params: Any) -> Any:
        assert self._process.stdout
        self._send({"id": (id := next(self._ids)), "method": method, "params": params})
        for reply in map(json.loads, self._process.stdout):
            if reply.get("id") == id and "error" in reply:
                raise _broken(f"The shim refused {method}: {reply['error']['message']}")
            if reply.get("id") == id:
                return reply["result"]
        raise _broken(f"The shim did not answer {method}.")

    def _send(self, message: wire.Message) -> None:
        assert self._process.stdin
        self._process.stdin.write(wire.encode({"jsonrpc": "2.0", **message}))
        self._process.stdin.flush()


def main() -> None:
    chosen = {setting["name"]: setting["value"] for setting in memory.offline("config")["settings"]}
    with tempfile.TemporaryDirectory(prefix="memwell-trial-") as folder:
        _move_to(folder, chosen["models.embedding"])
        try:
            has_model = _fetch_model(chosen["models.embedding"], chosen["models.download"])
            _write_and_search(has_model)
        finally:
            stop_daemon(Home())
    if has_model:
        output.say("A trial write and a search by meaning work through the shim.")
        return
    output.say("A trial write and a search by keyword work through the shim.")
    if chosen["models.embedding"] != "off":
        output.say("Search by meaning is off until the model is here. Run: memctl models pull")


def _move_to(folder: str, model: str) -> None:
    for name in list(os.environ):
        if name.startswith("MEMWELL_") and name != "MEMWELL_MODEL_DIR":
            del os.environ[name]
    os.environ["MEMWELL_HOME"] = folder
    os.environ["MEMWELL_MODELS_EMBEDDING"] = model
    os.environ["MEMWELL_MODELS_RERANKER"] = "off"
    # A download that the daemon began by itself would show no progress.
    os.environ["MEMWELL_MODELS_DOWNLOAD"] = "false"


def _fetch_model(name: str, may_download: bool) -> bool:
    if _is_here() or name == "off":
        return name != "off"
    if not may_download:
        return False
    output.say(f"Fetching the embedding model ({name})")
    try:
        memory.call_with_progress("Fetching", "models", action="pull")
    except MemwellError as error:
        if error.code != "model_unavailable":
            raise
        output.note(f"warning: {error.message}")
        return False
    return True


def _is_here() -> bool:
    with memory.client(timeout=PATIENCE_S) as client:
        models = client.call("models")["models"]
    return any(m["role"] == "embedding" and m["in_use"] and m["downloaded"] for m in models)


def _write_and_search(has_model: bool) -> None:
    command = [str(Path(sys.executable).with_name("memwell-shim")), "--json", "--project", "trial"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(PATIENCE_S, process.kill)
        watchdog.daemon = True
        watchdog.start()
        shim = Shim(process)
        for note in NOTES:
            shim.call("remember", content=note)
        if has_model:
            settled_status(PATIENCE_S)
        query = BY_MEANING if has_model else BY_KEYWORD
        found = shim.call("search", query=query, include_weak=True)["results"]
    if not found or found[0]["text"] != WANTED:
        raise _broken(f'A search for "{query}" did not find "{WANTED}" first.')


def _broken(message: str) -> MemwellError:
    return MemwellError("internal", message, "This build is faulty.")


if __name__ == "__main__":
    try:
        main()
    except MemwellError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
