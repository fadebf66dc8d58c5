"""A daemon in a scratch home, and a plain MCP client that talks to it through the real shim."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from memwell.connection import is_locked, stop_daemon
from memwell.paths import Home, model_folder

BIN = Path(sys.executable).parent
Json = dict[str, Any]

_NETWORK = ("HF_HUB_", "HF_ENDPOINT", "SSL_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY")


class Server:
    """Any MCP server on stdio."""

    def __init__(self, command: Sequence[Any], env: dict[str, str]) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self.process = subprocess.Popen(
            command, env=env, cwd=env["HOME"], stdin=pipe, stdout=pipe, stderr=nowhere
        )
        self._ids = count(1)
        client = {"name": "bench", "version": "1"}
        opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", opening)
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: Json) -> Any:
        self._send({"id": (id := next(self._ids)), "method": method, "params": params})
        for line in self.process.stdout or ():
            if line.startswith(b"{") and (reply := json.loads(line)).get("id") == id:
                if "error" in reply or reply["result"].get("isError"):
                    raise RuntimeError(f"{method} failed: {line[:500]!r}")
                return reply["result"]
        raise RuntimeError(f"the server ended during {method}")

    def text(self, tool: str, **arguments: Any) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        return "\n".join(block["text"] for block in result["content"])

    def call(self, tool: str, **arguments: Any) -> Any:
        return json.loads(self.text(tool, **arguments))

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


class Memwell:
    """One scratch home. Settings are the defaults, but for those given: models_embedding="off"."""

    def __init__(self, folder: Path, **settings: str) -> None:
        self.folder = folder
        self.home = Home(folder / "memwell")
        self.env = scratch_environment(folder) | {
            "MEMWELL_HOME": str(self.home.folder),
            "MEMWELL_PATROL_ENABLED": "false",  # it would condense a set's old notes in a long run
            "MEMWELL_MODEL_DIR": str(model_folder()),
            **{f"MEMWELL_{name.upper()}": value for name, value in settings.items()},
        }
        self._shims: list[Server] = []

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(int(self.home.lock.read_text()))

    def shim(self, project: str = "bench", *, as_json: bool = True) -> Server:
        options = ["--project", project, "--tools", "all", *["--json"] * as_json]
        self._shims.append(Server([BIN / "memwell-shim", *options], self.env))
        return self._shims[-1]

    def import_rows(self, rows: Iterable[Json], project: str = "bench") -> float:
        """Returns the seconds that `memctl import` took."""
        path = self.folder / "rows.jsonl"
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        self.shim().close()  # starting the daemon is not part of it
        started = time.perf_counter()
        done = self.memctl("import", path, "--project", project)
        seconds = time.perf_counter() - started
        path.unlink()
        if done["rejected"]:
            raise RuntimeError(f"rows were rejected: {done['errors'][:3]}")
        return seconds

    def memctl(self, *arguments: Any) -> Any:
        command = [BIN / "memctl", *arguments, "--json"]
        done = subprocess.run(command, env=self.env, cwd=self.env["HOME"], capture_output=True)
        if done.returncode:
            raise RuntimeError(f"memctl {arguments[0]} failed: {done.stdout + done.stderr!r}")
        return json.loads(done.stdout)

    def wait(self) -> None:
        """Until the models have loaded and everything is embedded."""
        self.memctl("wait")

    def stop(self) -> None:
        while self._shims:
            if (shim := self._shims.pop()).process.returncode is None:
                shim.close()
        if is_locked(self.home):
            stop_daemon(self.home)


@contextmanager
def memwell(keep: Path | None = None, **settings: str) -> Iterator[Memwell]:
    """`keep` is a folder that outlasts the run, so that the next one need not embed again."""
    with tempfile.TemporaryDirectory(prefix="memwell-bench-") as scratch:
        running = Memwell((keep or Path(scratch)).resolve(), **settings)
        try:
            yield running
        finally:
            running.stop()


def scratch_environment(folder: Path) -> dict[str, str]:
    (user := folder / "user").mkdir(parents=True, exist_ok=True)
    network = {name: value for name, value in os.environ.items() if name.startswith(_NETWORK)}
    path = f"{BIN}{os.pathsep}{os.defpath}"
    return network | {"HOME": str(user), "PATH": path, "LANG": "C.UTF-8", "TZ": "UTC"}


class Timing(NamedTuple):
    """In milliseconds."""

    median: float
    p95: float
    mean: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Timing":
        p95 = sorted(samples)[int(len(samples) * 0.95)]
        return cls(statistics.median(samples), p95, statistics.mean(samples))


def milliseconds(function: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - started) * 1000


def against_bare_python(
    function: Callable[[Any], object], items: Iterable[Any], env: dict[str, str]
) -> tuple[Timing, float]:
    """Times each call in turn with a `python -c pass`. Also gives the ratio of their medians."""

    def bare() -> None:
        subprocess.run([sys.executable, "-c", "pass"], env=env, capture_output=True, check=True)

    pairs = [(milliseconds(function, item), milliseconds(bare)) for item in items]
    own, floor = (Timing.of(samples) for samples in zip(*pairs, strict=True))
    return own, own.median / floor.median


def timed(function: Callable[[Any], object], items: Iterable[Any]) -> Timing:
    return Timing.of([milliseconds(function, item) for item in items])
