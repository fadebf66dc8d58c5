"""Many clients at once, the rate of an import, and searches while that import is embedded."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from bench import datasets
from bench.harness import Memwell, Server, memwell, timed
from bench.latency import SAMPLES, fill, rows
from bench.report import Report, parser

CLIENTS = 16
ROUNDS = 240  # of a write and a search, shared among the clients
IMPORTED = 20_000


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    options = arguments.parse_args()
    report, texts = Report(options), datasets.distinct_texts(options.data)
    questions = datasets.distinct_questions(options.data)
    with memwell() as running:
        fill(running, texts, 1000)
        rates = {}
        for clients in (1, CLIENTS):
            work = list(zip(islice(texts, ROUNDS), questions, strict=False))
            rates[clients] = _throughput(running, clients, work)
            report.add(f"clients_{clients}.calls_a_second", rates[clients])
            running.stop()  # empties the cache of queries
        report.add(f"clients_{CLIENTS}.times_one_client", rates[CLIENTS] / rates[1])
        _import(report, running, texts, questions)
    report.finish()


def _throughput(running: Memwell, clients: int, work: list[tuple[str, str]]) -> float:
    """Any error ends the run."""
    running.wait()
    shims = [running.shim() for _ in range(clients)]

    def converse(index: int) -> None:
        for text, question in work[index::clients]:
            shims[index].call("remember", content=text)
            shims[index].call("search", query=question, mode="fast")

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(converse, range(clients)))
    return 2 * len(work) / (time.perf_counter() - started)


def _import(report: Report, running: Memwell, texts: Iterator[str], questions: list[str]) -> None:
    def p95(shim: Server, asked: list[str]) -> float:
        return timed(lambda q: shim.call("search", query=q, mode="fast"), asked).p95

    running.wait()
    report.add("import.rows_a_second", IMPORTED / running.import_rows(rows(texts, IMPORTED)))
    busy = p95(shim := running.shim(), questions[:SAMPLES])
    if not shim.call("status")["pending"]:
        raise SystemExit("The embedding ended before the searches did; import more.")
    started, pending = time.perf_counter(), shim.call("status")["pending"]
    running.wait()
    report.add("import.embedded_a_second", pending / (time.perf_counter() - started))
    running.stop()
    running.wait()
    idle = p95(running.shim(), questions[:SAMPLES])
    report.add("search_p95_ms.idle", idle)
    report.add("search_p95_ms.while_embedding", busy)
    report.add("search_p95_ms.ratio", busy / idle)


if __name__ == "__main__":
    main()
