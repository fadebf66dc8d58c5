"""`wait`: until search is at full strength."""

import math
import time
from typing import Annotated

import typer
from typer import Option

from memwell.client import Result
from memwell.errors import MemwellError
from memwell_cli import memory, output

FIRST_POLL_S, LONGEST_POLL_S = 0.02, 0.5
SHORTEST_ANSWER_S = 5  # even --timeout 0 has to ask once
FAILING_PATIENCE_S = 10

app = typer.Typer()


@app.command()
def wait(
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", min=0, help="Fail after this long.")
    ] = None,
) -> None:
    """Wait until the models are ready and all is embedded. Fails if that cannot happen."""
    found = settled_status(timeout)
    amount = output.counted(found["memories"], "memory", "memories")
    is_off = found["models"]["embedding"] == "off"
    output.show(found, f"Ready: {amount}" + ("; search by meaning is off." if is_off else "."))


def settled_status(timeout: float | None) -> Result:
    """Waits until search is at full strength, and returns the daemon's status."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    patience = None if timeout is None else min(max(timeout, SHORTEST_ANSWER_S), 86_400)
    pause, most, last_healthy = FIRST_POLL_S, 1, time.monotonic()
    with memory.client(timeout=patience) as client, output.progress("Waiting") as advance:
        while awaited := _awaited(found := client.status()):
            now = time.monotonic()
            if found["pending"] > found["failing"] or not found["failing"]:
                last_healthy = now
            if now - last_healthy > FAILING_PATIENCE_S:
                message = f"{output.counted(found['failing'], 'item')} cannot be embedded."
                hint = "Keywords still find them, and they are tried again. See `memctl logs`."
                raise MemwellError("embedding_failed", message, hint)
            if now >= deadline:
                message = f"After {timeout:g} s the daemon is still {awaited}."
                raise MemwellError("timeout", message, "It goes on; wait again.")
            most = max(most, found["pending"])
            advance(1 - found["pending"] / most if found["pending"] else 0, awaited)
            time.sleep(min(pause, deadline - now))
            pause = min(pause * 1.5, LONGEST_POLL_S)
    _require("reranker", found)
    return found


def _awaited(found: Result) -> str | None:
    _require("embedding", found)
    models = found["models"]
    if models["embedding"] == "loading":
        return "loading the embedding model"
    if found["capturing"]:
        return "reading agents' transcripts"
    if found["pending"]:
        return f"embedding {output.counted(found['pending'], 'memory', 'memories')}"
    if models["index"] != "ready":
        return "building the index"
    return "fetching the reranker" if models["reranker"] == "loading" else None


def _require(role: str, found: Result) -> None:
    if found["models"][role] == "unavailable":
        reasons = [w["message"] for w in found["warnings"] if w["code"] == "model_unavailable"]
        message = f"The {role} model is unavailable."
        raise MemwellError("model_unavailable", message, next(iter(reasons), "See `memctl logs`."))
