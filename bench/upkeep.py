"""Two years of daily use with patrol on and off, and how long a plan takes in a large store.

Each simulated day stores a few passing notes: paragraphs of LongMemEval's conversations, and
XQuAD's paragraphs, whose questions then test whether an old note can still be found. The lasting
memories and their questions are tests/data/notes-en.json. The days lie in the future, and patrol
and search are told which day it is.
"""

import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from bench import datasets
from bench.datasets import Dataset
from bench.harness import Json, Server, memwell
from bench.report import Report, parser
from memwell_daemon.text import budget

LASTING = Path(__file__).parents[1] / "tests" / "data" / "notes-en.json"
IMPORTANCES = (1, 2, 2, 3)  # of passing notes
AGED_DAYS = 180
PAGE = 1000
NO_MODELS = {"models_embedding": "off", "models_reranker": "off"}
START = datetime.now(UTC)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("data", type=Path, help="the folder of the public sets")
    options.add_argument("--days", type=int, default=730, help="0 skips the simulation")
    options.add_argument("--per-day", type=int, default=8, help="passing notes")
    options.add_argument("--every", type=int, default=7, help="days between patrols")
    options.add_argument("--questions", type=int, default=400, help="of each set, at most")
    options.add_argument("--memories", type=int, default=100_000, help="0 skips the large plan")
    options.add_argument("--no-models", action="store_true")
    asked = options.parse_args()
    report = Report(asked)
    if asked.days:
        sets = {
            "lasting": datasets.load(LASTING),
            "passing": datasets.load(datasets.files(asked.data)["xquad-en"]),
        }
        days = diary(sets, datasets.distinct_texts(asked.data), asked.days, asked.per_day)
        settings = NO_MODELS if asked.no_models else {"models_reranker": "off"}
        off, briefed = simulate(days, sets, 0, asked.questions, settings)
        on, still_briefed = simulate(days, sets, asked.every, asked.questions, settings)
        for name in off:
            report.add(f"upkeep.off.{name}", off[name])
            report.add(f"upkeep.on.{name}", on[name])
        report.add("upkeep.times_fewer_tokens", off["aged_tokens"] / on["aged_tokens"])
        report.add("upkeep.brief_kept", len(briefed & still_briefed) / len(briefed))
        for name in sets:
            report.add(f"upkeep.{name}.hit@5_lost", off[f"{name}.hit@5"] - on[f"{name}.hit@5"])
    if asked.memories:
        time_a_plan(report, datasets.distinct_texts(asked.data), asked.memories)
    report.finish()


def day(number: float) -> str:
    return (START + timedelta(days=number)).isoformat()


def diary(
    sets: dict[str, Dataset], texts: Iterator[str], count: int, each: int
) -> list[list[Json]]:
    chance = random.Random(0)

    def passing(row: Json) -> Json:
        return row | {"kind": "note", "importance": chance.choice(IMPORTANCES)}

    days = [[passing({"content": text}) for text in islice(texts, each)] for _ in range(count)]
    for row in sets["passing"].rows:
        chance.choice(days).append(passing(row))
    for row in sets["lasting"].rows:
        chance.choice(days).append(row | {"expires_at": "never"})
    return days


def simulate(
    days: list[list[Json]],
    sets: dict[str, Dataset],
    every: int,
    questions: int,
    settings: dict[str, str],
) -> tuple[dict[str, float], set[str]]:
    """The figures, and the decisions and preferences that are in the last brief."""
    with memwell(patrol_enabled="false", **settings) as running:
        agent, end = running.shim(), len(days)
        labels: dict[str, tuple[str, str]] = {}
        aged, lasting = set(), {}
        for number, rows in enumerate(days, 1):
            for row in rows:
                stated = {name: value for name, value in row.items() if name != "project"}
                id = agent.call("remember", **stated, observed_at=day(number))["id"]
                sort = "passing" if "importance" in row else "lasting"
                labels[id] = sort, row.get("metadata", {}).get("label")
                if sort == "lasting":
                    lasting[id] = row["content"]
                elif end - number >= AGED_DAYS:
                    aged.add(id)
            if every and (number % every == 0 or number == end):
                agent.call("patrol", action="apply", now=day(number), limit=0)
        running.wait()
        live, archived = (list(listed(agent, day(end), state)) for state in ("active", "archived"))
        counted = [hit for hit in live if hit["id"] in aged or hit["kind"] == "capsule"]
        vital = [
            h["id"] for h in live if h["id"] in lasting and h["kind"] in ("decision", "preference")
        ]
        brief = agent.call("recall", budget=20_000)["text"]
        figures = {
            "live_memories": len(live),
            "capsules": sum(hit["kind"] == "capsule" for hit in live),
            "out_of_search": sum("capsule" not in hit and hit["id"] in labels for hit in archived),
            "aged_tokens": sum(budget.tokens(hit["text"]) for hit in counted),
            "decisions_and_preferences": len(vital),
            "of_those_in_the_brief": sum(id in brief for id in vital),
        }
        for name, dataset in sets.items():
            some = random.Random(0).sample(
                dataset.questions, min(questions, len(dataset.questions))
            )
            hits = 0
            for question in some:
                asked = {"query": question.text, "now": day(end), "include_weak": True, "limit": 5}
                found = [labels.get(hit["id"]) for hit in agent.call("search", **asked)["results"]]
                hits += any((name, label) in found for label in question.relevant)
            figures[f"{name}.hit@5"] = hits / len(some)
    return figures, {lasting[id] for id in vital if id in brief}


def listed(agent: Server, now: str, state: str) -> Iterator[Json]:
    offset = 0
    while offset is not None:
        page = agent.call("search", limit=PAGE, offset=offset, now=now, state=state, budget=10**7)
        yield from page["results"]
        offset = page.get("next_offset")


def time_a_plan(report: Report, texts: Iterator[str], count: int) -> None:
    """The worst case: one project, in which nearly every memory is due for something."""
    chance = random.Random(0)
    with memwell(patrol_enabled="false", **NO_MODELS) as running:
        running.import_rows(
            {
                "content": text,
                "kind": "note",
                "importance": chance.choice((1, 2)),
                "observed_at": day(-chance.uniform(0, 730)),
            }
            for text in islice(texts, count)
        )
        running.wait()
        for name, command in (("plan", ["--limit", "30"]), ("diagnose", ["diagnose"])):
            started = time.perf_counter()
            result = running.memctl("patrol", *command)
            report.add(f"upkeep.{name}.seconds", time.perf_counter() - started)
            if name == "plan":
                report.add("upkeep.plan.memories", result["memories"])
                report.add("upkeep.plan.actions", result["total"])


if __name__ == "__main__":
    main()
