"""`start`, `stop`, `restart` and `status`."""

from collections import Counter

import typer

from memwell.client import Result
from memwell.connection import START_TIMEOUT_S, is_locked, not_answering, stop_daemon
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import memory, output, sync_state

STATUS_TIMEOUT_S = 20
TIMED = ("remember", "search", "recall")

app = typer.Typer()


@app.command()
def start() -> None:
    """Start the daemon, unless it is running."""
    _start("Already running" if is_locked(Home()) else "Started")


@app.command()
def stop() -> None:
    """Stop the daemon. An agent's next call starts it again."""
    was_running = stop_daemon(Home())
    output.show({"stopped": was_running}, "Stopped." if was_running else "It was not running.")


@app.command()
def restart() -> None:
    """Stop the daemon and start it with the current settings."""
    memory.offline("config")  # a bad setting must not cost the daemon that works
    stop_daemon(Home())
    _start("Restarted")


@app.command()
def status() -> None:
    """Show the agents, counts, models and latency. Fails if it is not running."""
    with memory.client(start=False, timeout=STATUS_TIMEOUT_S) as client:
        try:
            found = client.status()
        except MemwellError as error:
            if error.code == "not_running" and is_locked(Home()):  # it is starting or draining
                raise not_answering(Home()) from None
            raise
    output.show(found, lambda: _described(found))


def _start(verb: str) -> None:
    with memory.client(timeout=START_TIMEOUT_S) as client:
        found = client.status()
    output.show(found, f"{verb}: memwelld {found['version']}, pid {found['pid']}.")


def _described(found: Result) -> str:
    models = found["models"]
    embedding = _model(models["embedding_model"], models["embedding"])
    if models["device"] != "cpu":
        embedding += f" on {models['device']}"
    index = models["index"]
    if models["serving_model"] not in (None, models["embedding_model"]):
        index += f"; search uses {models['serving_model']} until it is done"
    failing = f", {found['failing']:,} failing" if found["failing"] else ""
    memories = f"{found['memories']:,} in {output.counted(found['projects'], 'project')}"
    # A caller that may not read every project is told no sizes.
    memory_size = f", {found['memory_mb']} MB" if found["memory_mb"] else ""
    database_size = f"{found['database_mb']:,} MB, " if found["memory_mb"] else ""
    return output.details(
        {
            "daemon": f"memwelld {found['version']}, pid {found['pid']}, "
            f"up {_duration(found['uptime_s'])}{memory_size}",
            "home": found["home"] or None,
            "http": found["url"],
            "agents": _agents(found["agents"]),
            "memories": memories
            + (f"; {found['inactive']:,} inactive" if found["inactive"] else ""),
            "largest": ", ".join(f"{name} {count:,}" for name, count in found["largest"].items()),
            "database": f"{database_size}"
            f"last backup {output.local_time(found['backed_up_at']) or 'none'}",
            "embedding": embedding,
            "reranker": _model(models["reranker_model"], models["reranker"]),
            "index": index,
            "to embed": f"{found['pending']:,}{failing}",
            "to capture": found["capturing"] or None,
            "extractor": _extractor(found.get("extractor")),
            "sync": found.get("sync") and sync_state.summary(found["sync"]),
            "p50/p95": _latency(found["latency"]),
        }
    )


def _agents(agents: list[Result]) -> str:
    named = Counter(" in ".join(filter(None, [a["name"], a["project"]])) for a in agents)
    return ", ".join(f"{name} ({n})" if n > 1 else name for name, n in named.items()) or "none"


def _extractor(use: Result | None) -> str | None:
    if not use:
        return None
    kept = output.counted(use["kept"], "memory", "memories")
    return f"{use['runs']} of {use['daily_runs']} runs today, which kept {kept}"


def _latency(latency: Result) -> str:
    timed = [(name, latency[name]) for name in TIMED if name in latency]
    return ", ".join(f"{name} {ms['p50_ms']:g}/{ms['p95_ms']:g} ms" for name, ms in timed)


def _model(name: str, state: str) -> str:
    return state if state == "off" else f"{name}, {state}"


def _duration(seconds: int) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return output.counted(seconds // length, unit)
    return output.counted(seconds, "second")
