"""Writes and searches through the shim, as a store of distinct real texts grows."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from bench import datasets, inside, padding
from bench.harness import Json, Memwell, Server, Timing, memwell, milliseconds, timed
from bench.report import Report, loop_ms, parser

SAMPLES, BLOCK = 200, 20
RARE_EVERY = 100  # the narrow filter is a tag on one memory in so many


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    arguments.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the homes here")
    arguments.add_argument("--real", type=int, default=100_000, help="the rest are synthetic")
    options = arguments.parse_args()
    report, questions = Report(options), datasets.distinct_questions(options.data)
    for size in options.sizes:
        with memwell(options.keep and options.keep / f"texts-{size}") as running:
            texts = datasets.distinct_texts(options.data)
            fill(running, texts, size, options.real)
            _measure(report, running, size, iter(questions), texts)
    report.finish()


def rows(texts: Iterator[str], size: int) -> Iterator[Json]:
    for number, text in enumerate(islice(texts, size)):
        yield {"content": text, "tags": ["rare"] * (number % RARE_EVERY == 0)}


def fill(running: Memwell, texts: Iterator[str], size: int, real: int | None = None) -> None:
    """Takes `size` texts, and leaves them embedded in a daemon that has just started."""
    taken = list(rows(texts, min(size, real or size)))
    if not (stored := running.shim().call("status")["memories"]):
        running.import_rows(taken)
    running.wait()
    running.stop()
    if real and stored <= real < size:
        padding.pad(running.home.database, size)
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

    _beside_embedding(report, shim, size, islice(questions, SAMPLES))
    searches("auto", SAMPLES, include_weak=True)
    searches("fast_filtered", SAMPLES, mode="fast", include_weak=True, tags=["rare"])
    report.add_timing(f"{size}.brief", timed(lambda _: shim.text("recall"), range(SAMPLES // 4)))
    written = _writes(report, shim, f"{size}.write", texts)
    written += _writes(report, shim, f"{size}.write_turn", texts, thread="talk", speaker="Ana")
    running.wait()
    report.add(f"{size}.private_mb", running.process.memory_full_info().uss / 2**20)
    shim.call("forget", ids=written, action="erase")  # so that a kept home stays the same
    running.wait()
    shim.call("search", query="warm up", mode="quality", include_weak=True)
    searches("quality", SAMPLES // 4, mode="quality", include_weak=True)
    running.stop()
    started = time.perf_counter()
    found = running.shim().call("search", query=next(questions), mode="fast")
    report.add(f"{size}.first_search_s", time.perf_counter() - started)
    report.add(f"{size}.first_search_warnings", len(found["warnings"]))
    running.wait()
    report.add(f"{size}.ready_s", time.perf_counter() - started)
    running.stop()


def _beside_embedding(report: Report, shim: Server, size: int, questions: Iterator[str]) -> None:
    """Searches and embeds in turns, so that a change in the machine's speed meets both."""
    embed, searched, embedded = inside.embedder().embed_query, list[float](), list[float]()
    while block := list(islice(questions, BLOCK)):
        search = partial(shim.call, "search", mode="fast", include_weak=True)
        searched += [milliseconds(partial(search, query=question)) for question in block]
        embedded += [milliseconds(embed, question) for question in block]
    report.add_timing(f"{size}.fast", fast := Timing.of(searched))
    report.add_timing(f"{size}.embedding_alone", alone := Timing.of(embedded))
    report.add(f"{size}.fast.times_embedding", fast.median / alone.median)


def _writes(
    report: Report, shim: Server, name: str, texts: Iterator[str], **fields: str
) -> list[str]:
    stored: list[Json] = []
    new = list(islice(texts, SAMPLES))
    timing = timed(lambda text: stored.append(shim.call("remember", content=text, **fields)), new)
    report.add_timing(name, timing)
    return [written["id"] for written in stored if written["status"] == "created"]


if __name__ == "__main__":
    main()
