"""How long the brief and a checked write take in a large project, through the shim."""

from itertools import cycle, islice
from pathlib import Path

from bench.datasets import distinct_questions, distinct_texts
from bench.harness import Server, memwell, timed
from bench.report import Report, parser

KINDS = ("fact", "fact", "fact", "note", "decision", "preference", "bug", "todo", "milestone")
PINNED = 5
WARM_UP = 10


def main() -> None:
    options = parser(__doc__)
    options.add_argument("data", type=Path, help="the folder of the public sets")
    options.add_argument("--memories", type=int, default=100_000)
    options.add_argument("--calls", type=int, default=200)
    options.add_argument("--no-models", action="store_true")
    options.add_argument("--keep", type=Path, help="a folder for the store, to use it again")
    asked = options.parse_args()
    report = Report(asked)
    settings = {"models_embedding": "off", "models_reranker": "off"} if asked.no_models else {}
    texts = distinct_texts(asked.data)
    tasks = distinct_questions(asked.data)[: asked.calls]
    with memwell(asked.keep, **settings) as running:
        stored = enumerate(zip(islice(texts, asked.memories), cycle(KINDS)))
        running.import_rows(
            {"content": text, "kind": kind, "pinned": number < PINNED}
            for number, (text, kind) in stored
        )
        running.wait()
        other, agent = running.shim(), running.shim()
        other.call("checkpoint", goal=tasks[0], completed=tasks[1:6], pending=tasks[6:9])
        report.add("brief.memories", agent.call("status")["memories"])
        measure(report, agent, tasks)
        new = list(islice(texts, asked.calls))
        report.add_timing("brief.write", timed(lambda t: agent.call("remember", content=t), new))
    report.finish()


def measure(report: Report, agent: Server, tasks: list[str]) -> None:
    forms = {
        "default": lambda _: agent.call("recall"),
        "compact": lambda _: agent.call("recall", compact=True),
        "task": lambda task: agent.call("recall", task=task),
    }
    for name, recall in forms.items():
        timed(recall, ["warm up"] * WARM_UP)
        report.add_timing(f"brief.{name}", timed(recall, tasks))


if __name__ == "__main__":
    main()
