"""`bench`: how fast search is on the user's own store, and whether it finds what is there."""

import math
import re
import time
from random import Random
from statistics import median
from typing import Annotated, NamedTuple

import typer
from typer import Option

from memwell import Client
from memwell.client import Result
from memwell.errors import MemwellError
from memwell_cli import memory, options, output
from memwell_cli.options import ALL_PROJECTS

MODES = ("fast", "auto", "quality")
TOP = 5
PART_WORDS = (3, 12)
PART_CHARACTERS = (16, 120)
_CUT_MARK = re.compile(r"…\[\+\d+ chars\]$")

app = typer.Typer()


class Trial(NamedTuple):
    ms: float
    is_found: bool
    warnings: list[Result]


@app.command()
def bench(
    project: options.Projects = None,
    samples: Annotated[
        int, Option("--samples", "-n", metavar="N", min=1, help="Memories to try in each mode.")
    ] = 30,
    seed: Annotated[int, Option(metavar="N", help="Another number draws other memories.")] = 0,
) -> None:
    """Measure each search mode's speed and self-recall. It writes nothing.

    It draws memories, searches each one's project for a part of its text, and counts how often
    the memory is among the first five.
    """
    chance = Random(seed)
    trials: dict[str, list[Trial]] = {mode: [] for mode in MODES}
    with memory.client() as client, output.progress("Measuring") as advance:
        pending = client.status()["pending"]
        total, drawn = _draw(client, project or "*", samples, chance)
        _try(client, "quality", drawn[0], project, chance)  # loads the reranker
        for done, hit in enumerate(drawn):
            advance(done / len(drawn), "")
            for mode in MODES:
                trials[mode].append(_try(client, mode, hit, project, chance))
    warnings = {w["code"]: w for mode in MODES for trial in trials[mode] for w in trial.warnings}
    warnings.pop("ambiguous_date", None)  # about one query, not about the store
    if pending:
        message = f"{pending:,} are not embedded yet; run `memctl wait` first."
        warnings["pending"] = {"code": "pending", "message": message}
    result = {
        "memories": total,
        "samples": len(drawn),
        "modes": [_summary(mode, trials[mode]) for mode in MODES],
        "warnings": list(warnings.values()),
    }
    output.show(result, lambda: _described(result))


def part_of(text: str, chance: Random) -> str:
    """Returns a run of about half its words. Text without spaces is cut by characters."""

    def run(length: int, least: int, most: int) -> slice:
        size = min(max(length // 2, least), most, length)
        start = chance.randint(0, length - size)
        return slice(start, start + size)

    words = _CUT_MARK.sub("", text).replace('"', " ").split()
    if len(words) == 1:
        return words[0][run(len(words[0]), *PART_CHARACTERS)]
    return " ".join(words[run(len(words), *PART_WORDS)])[: PART_CHARACTERS[1]]


def _draw(client: Client, scope: str, most: int, chance: Random) -> tuple[int, list[Result]]:
    """How many memories a search of `scope` covers, and some of them."""
    names = {"global", *client.search(project=scope, limit=1)["project"].split(",")}
    total = sum(
        project["memories"]
        for project in client.explore("projects", limit=ALL_PROJECTS)["projects"]
        if project["name"] in names or ("*" in names and not project["archived"])
    )
    drawn = [
        hit
        for offset in chance.sample(range(total), min(most, total))
        for hit in client.search(project=scope, limit=1, offset=offset)["results"]
    ]
    if not drawn:
        raise MemwellError("not_found", "There are no memories to measure.", "Store some first.")
    return total, drawn


def _try(client: Client, mode: str, hit: Result, scope: str | None, chance: Random) -> Trial:
    # Each mode gets a part of its own, or the later ones would find the query's vector cached.
    query, project = part_of(hit["text"], chance), scope or hit["project"]
    started = time.perf_counter()
    # A search that explains itself does not count as a use of what it finds.
    found = client.search(query, project=project, mode=mode, limit=TOP, explain=True)
    ms = (time.perf_counter() - started) * 1000
    return Trial(ms, any(other["id"] == hit["id"] for other in found["results"]), found["warnings"])


def _summary(mode: str, trials: list[Trial]) -> Result:
    times = sorted(trial.ms for trial in trials)
    return {
        "mode": mode,
        "median_ms": round(median(times), 2),
        "p95_ms": round(times[math.ceil(len(times) * 0.95) - 1], 2),
        "recall_at_5": round(sum(trial.is_found for trial in trials) / len(trials), 4),
    }


def _described(result: Result) -> str:
    rows = (
        [m["mode"], f"{m['median_ms']:.1f} ms", f"{m['p95_ms']:.1f} ms", f"{m['recall_at_5']:.0%}"]
        for m in result["modes"]
    )
    table = output.table(["MODE", "MEDIAN", "P95", f"FOUND IN TOP {TOP}"], rows)
    store = output.counted(result["memories"], "memory", "memories")
    return f"{table}\n\nTried {result['samples']:,} of {store}, each by a part of its text."
