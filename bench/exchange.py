"""How long a backup, an export and its import take, and what an agent's writes wait meanwhile."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.harness import Memwell, memwell, timed
from bench.report import Report, parser

NO_MODELS = {"models_embedding": "off", "models_reranker": "off"}
PAUSE_S = 0.01


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--memories", type=int, default=100_000)
    asked = options.parse_args()
    report = Report(asked)
    with TemporaryDirectory() as folder:
        export = Path(folder, "export.jsonl")
        with memwell(None, **NO_MODELS) as source:
            texts = (
                f"Gauge {n} on pier {n % 97} reads {n % 400} cm" for n in range(asked.memories)
            )
            source.import_rows({"content": text} for text in texts)
            source.wait()
            measure(report, source, "backup", Path(folder, "backup.db"))
            measure(report, source, "export", export)
        with memwell(None, **NO_MODELS) as target:
            measure(report, target, "import", export)
    report.finish()


def measure(report: Report, running: Memwell, command: str, path: Path) -> None:
    agent = running.shim("beside")
    agent.call("remember", content="Warming up")

    def paced():
        for number in takewhile(lambda _: not job.done(), count()):
            time.sleep(PAUSE_S)
            yield f"Note {number}, written during the {command}"

    with ThreadPoolExecutor(1) as pool:
        started = time.perf_counter()
        job = pool.submit(running.memctl, command, path)
        writes = timed(lambda text: agent.call("remember", content=text), paced())
        job.result()
    report.add(f"{command}_s", time.perf_counter() - started)
    report.add_timing(f"write_during_{command}", writes)


if __name__ == "__main__":
    main()
