"""The time of a depth-2 walk through the shim, in one project of generated notes and links."""

import random
import time
from collections.abc import Iterator

from bench.harness import Json, Server, memwell, timed
from bench.report import Report, parser

TECHNOLOGIES = ("Postgres", "Redis", "Kafka", "React", "Docker", "Python")
TEMPLATES = (
    "We decided that {symbol} in {file} should go through {technology}.",
    "{symbol} crashes when {technology} is slow; see {file}.",
    "Fixed the timeout in {symbol} ({file}) by pooling {technology} connections.",
    "Implemented {symbol} in {file}, on top of {technology}.",
    "The code in {file} depends on {symbol} and on {technology}.",
)
NOTES_PER_SYMBOL, NOTES_PER_FILE = 4, 6
WALKS = 200


def notes(count: int, chance: random.Random) -> Iterator[Json]:
    """Each names two rare entities, which link it to about ten others, and a common one."""
    for number in range(count):
        text = chance.choice(TEMPLATES).format(
            symbol=f"handle_case{chance.randrange(count // NOTES_PER_SYMBOL)}",
            file=f"src/part{chance.randrange(count // NOTES_PER_FILE)}.py",
            technology=chance.choice(TECHNOLOGIES),
        )
        yield {"content": f"{text} Ticket {number}."}


def link_some(shim: Server, ids: list[str], count: int, chance: random.Random) -> None:
    for _ in range(count):
        source, target = chance.sample(ids, 2)
        shim.call("link", source=source, relation="cites", target=target)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--memories", type=int, default=100_000)
    arguments.add_argument("--links", type=int, default=2000, help="stated ones")
    options = arguments.parse_args()
    report, chance = Report(options), random.Random(0)
    with memwell(models_embedding="off", models_reranker="off") as running:
        running.import_rows(notes(options.memories, chance))
        started = time.perf_counter()
        running.wait()
        report.add("extraction.per_second", options.memories / (time.perf_counter() - started))
        shim, agent = running.shim(), running.shim(as_json=False)
        ids = [hit["id"] for hit in shim.call("search", limit=1000)["results"]]
        link_some(shim, ids, options.links, chance)
        starts = chance.choices(ids, k=WALKS)

        def walk(**start: object) -> str:
            return agent.text("explore", view="graph", depth=2, **start)

        sizes = [len(shim.call("explore", id=id, limit=1000)["nodes"]) for id in starts[:20]]
        report.add("walk.nodes_within_reach", sum(sizes) / len(sizes))
        report.add_timing("walk.memory.first_page", timed(lambda id: walk(id=id), starts))
        whole = timed(lambda id: shim.text("explore", id=id, depth=2, limit=1000), starts)
        report.add_timing("walk.memory.every_node", whole)
        common = chance.choices(TECHNOLOGIES, k=WALKS)
        report.add_timing("walk.entity.first_page", timed(lambda name: walk(entity=name), common))
    report.finish()


if __name__ == "__main__":
    main()
