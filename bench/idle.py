"""What an idle daemon costs, with five shims connected and a tree of 10,000 files watched."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bench.harness import Memwell, memwell
from bench.report import Report, parser

SHIMS = 5
FILES_A_FOLDER = 10
SETTLING_S = 5


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--files", type=int, default=10_000)
    options.add_argument("--seconds", type=float, default=60)
    options.add_argument("--no-models", action="store_true")
    asked = options.parse_args()
    report = Report(asked)
    settings = {"models_embedding": "off", "models_reranker": "off"} if asked.no_models else {}
    with memwell(None, **settings) as running:
        tree = make_tree(running, asked.files)
        shims = [running.shim(str(tree)) for _ in range(SHIMS)]
        for number, shim in enumerate(shims):
            shim.call("recall")
            shim.call("remember", content=f"`handle_{number}` is called on every request")
        running.wait()
        time.sleep(SETTLING_S)
        status = shims[0].call("status")
        if status["watched"] != [str(tree)] or status["warnings"]:
            sys.exit(f"the tree is not being watched: {status['warnings']}")
        time.sleep(SETTLING_S)

        processes = [running.process, *(psutil.Process(shim.process.pid) for shim in shims)]
        files, spent = versions(running.home.folder), [cpu_seconds(p) for p in processes]
        time.sleep(asked.seconds)
        daemon, *others = [cpu_seconds(p) - was for p, was in zip(processes, spent, strict=True)]
        written = {path for path, _ in files ^ versions(running.home.folder)}
        report.add("idle.daemon_cpu_percent", 100 * daemon / asked.seconds)
        report.add("idle.total_cpu_percent", 100 * (daemon + sum(others)) / asked.seconds)
        report.add("idle.files_written", len(written))
        report.add("idle.daemon_mb", running.process.memory_info().rss / 2**20)
    report.finish()


def make_tree(running: Memwell, count: int) -> Path:
    """With as many files again in node_modules."""
    root = running.folder / "tree"
    for number in range(count):
        folder = number // FILES_A_FOLDER
        for top in ("src", "node_modules"):
            path = root / top / f"p{folder // 30}" / f"m{folder}" / f"f{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"def handle_{number}():\n    return {number}\n")
    subprocess.run(["git", "init", "-q", root], env=running.env, check=True)
    return root


def cpu_seconds(process: psutil.Process) -> float:
    """With the children that it has waited for."""
    return sum(process.cpu_times()[:4])


def versions(folder: Path) -> set[tuple[Path, int]]:
    found = set()
    for path in folder.rglob("*"):
        with suppress(OSError):
            found.add((path, path.stat().st_mtime_ns))
    return found


if __name__ == "__main__":
    main()
