"""Writes and searches through the shim, as a store of distinct real texts grows."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mean

from bench import datasets, inside
from bench.datasets import Question
from bench.harness import Json, Memwell, Server, memwell, timed
from bench.report import Report, loop_ms, parser
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.shortlist import PER_LANE

SAMPLES = 200
RARE_EVERY = 100  # the narrow filter is a tag on one memory in so many


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    arguments.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the homes here")
    options = arguments.parse_args()
    report, questions = Report(options), datasets.distinct_questions(options.data)
    for size in options.sizes:
        with memwell(options.keep and options.keep / f"texts-{size}") as running:
            texts = datasets.distinct_texts(options.data)
            fill(running, texts, size)
            _measure(report, running, size, iter(questions), texts)
    report.finish()


def rows(texts: Iterator[str], size: int) -> Iterator[Json]:
    for number, text in enumerate(islice(texts, size)):
        yield {"content": text, "tags": ["rare"] * (number % RARE_EVERY == 0)}


def fill(running: Memwell, texts: Iterator[str], size: int) -> None:
    """Takes `size` texts, and leaves them embedded in a daemon that has just started."""
    taken = list(rows(texts, size))
    if not running.shim().call("status")["memories"]:
        running.import_rows(taken)
    running.wait()
    running.stop()
    running.wait()


def _measure(
    report: Report, running: Memwell, size: int, questions: Iterator[str], texts: Iterator[str]
) -> None:
    shim = running.shim()
    report.add(f"{size}.loop_ms", loop_ms())

    def searches(name: str, count: int, **arguments: object) -> None:
        timing = timed(
            lambda q: shim.call("search", query=q, **arguments), islice(questions, count)
        )
        report.add_timing(f"{size}.{name}", timing)
        report.add(f"{size}.{name}.mean_ms", timing.mean)

    searches("fast", SAMPLES, mode="fast", include_weak=True)
    searches("fast_filtered", SAMPLES, mode="fast", include_weak=True, tags=["rare"])
    _writes(report, shim, size, texts)
    running.wait()
    report.add(f"{size}.private_mb", running.process.memory_full_info().uss / 2**20)
    shim.call("search", query="warm up", mode="quality", include_weak=True)
    searches("auto", SAMPLES // 2, mode="auto", include_weak=True)
    searches("quality", SAMPLES // 4, mode="quality", include_weak=True)
    running.stop()
    started = time.perf_counter()
    found = running.shim().call("search", query=next(questions), mode="fast")
    report.add(f"{size}.first_search_s", time.perf_counter() - started)
    report.add(f"{size}.first_search_warnings", len(found["warnings"]))
    running.stop()
    report.add(f"{size}.ann_recall@10", _ann_recall(running, list(islice(questions, SAMPLES // 2))))


def _writes(report: Report, shim: Server, size: int, texts: Iterator[str]) -> None:
    stored: list[Json] = []
    new = list(islice(texts, SAMPLES))
    timing = timed(lambda text: stored.append(shim.call("remember", content=text)), new)
    report.add_timing(f"{size}.write", timing)
    # So that a kept home is the same the next time.
    created = [written["id"] for written in stored if written["status"] == "created"]
    shim.call("forget", ids=created, action="erase")


def _ann_recall(running: Memwell, texts: list[str]) -> float:
    shares = []
    with inside.opened(running.home, with_index=True) as store:
        for asked in (Question(text, "bench", frozenset()) for text in texts):
            vector = store.space.embed_query(asked.text).vector
            found = Lanes(store.db, store.scope(asked)).by_vector(store.space, vector, PER_LANE)
            exact = store.by_vector(asked, 10)
            shares.append(len(set(exact) & set(found[:10])) / len(exact))
    return mean(shares)


if __name__ == "__main__":
    main()
