"""Writes and searches whose memories are anchored, in a copy of a folder of Python code."""

import random
import re
import shutil
import subprocess
from pathlib import Path

from bench.harness import memwell, timed
from bench.report import Report, parser

_FUNCTION = re.compile(r"^def (\w+_\w+)\(", re.M)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("code", type=Path, help="an installed library, say")
    options.add_argument("--notes", type=int, default=300)
    options.add_argument("--no-models", action="store_true")
    asked = options.parse_args()
    report = Report(asked)
    settings = {"models_embedding": "off", "models_reranker": "off"} if asked.no_models else {}
    with memwell(None, **settings) as running:
        root = shutil.copytree(asked.code, running.folder / "code")
        subprocess.run(["git", "init", "-q", root], env=running.env, check=True)
        functions = [
            (path.relative_to(root), name)
            for path in sorted(root.rglob("*.py"))
            for name in _FUNCTION.findall(path.read_text(errors="replace"))
        ]
        chosen = random.Random(1).sample(functions, min(asked.notes, len(functions)))
        shim = running.shim(str(root))
        shim.call("recall")
        running.wait()

        def write(function: tuple[Path, str]) -> None:
            path, name = function
            shim.call("remember", content=f"Mind {_words(name)}", files=[f"{path}::{name}"])

        def search(function: tuple[Path, str]) -> None:
            shim.call("search", query=_words(function[1]), mode="fast", include_weak=True)

        report.add_timing("anchors.write", timed(write, chosen))
        running.wait()
        report.add_timing("anchors.search", timed(search, chosen))
        for path in {path for path, _ in chosen}:
            with (root / path).open("a") as file:
                file.write("\nEDITED = True\n")
        report.add_timing("anchors.search_after_every_file_changed", timed(search, chosen))
        review = shim.call("search", limit=1000)["results"]
        report.add("anchors.wrongly_stale", sum(hit.get("stale", False) for hit in review))
    report.finish()


def _words(name: str) -> str:
    return name.replace("_", " ").strip()


if __name__ == "__main__":
    main()
