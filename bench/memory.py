"""The resident memory of the daemon and four shims, after work on 1,000 memories."""

from itertools import islice
from pathlib import Path

import psutil

from bench import datasets
from bench.harness import memwell
from bench.latency import fill
from bench.report import Report, parser


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    options = arguments.parse_args()
    report, texts = Report(options), datasets.distinct_texts(options.data)
    questions = iter(datasets.distinct_questions(options.data))
    with memwell() as running:
        fill(running, texts, 1000)
        shims = [running.shim() for _ in range(4)]
        for mode, name in (("fast", "reranker_unloaded"), ("quality", "reranker_loaded")):
            for shim in shims:
                for text, question in zip(islice(texts, 20), questions, strict=False):
                    shim.call("remember", content=text)
                    shim.call("search", query=question, mode=mode, include_weak=True)
            running.wait()
            each = [_megabytes(psutil.Process(shim.process.pid)) for shim in shims]
            report.add(f"{name}.shim_mb", max(each))
            report.add(f"{name}.daemon_mb", daemon := _megabytes(running.process))
            report.add(f"{name}.total_mb", daemon + sum(each))
    report.finish()


def _megabytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss / 2**20)


if __name__ == "__main__":
    main()
