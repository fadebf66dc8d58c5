"""Sync through a PostgreSQL of its own: delays, a new machine, a round's cost, and many members."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from random import Random
from statistics import median

import psutil

from bench import prose
from bench.harness import Json, Memwell, Timing, memwell, milliseconds
from bench.report import Report, loop_ms, parser
from memwell import Client
from memwell_daemon.store.spaces import Space
from memwell_daemon.sync import address
from memwell_daemon.sync.hub import Hub
from memwell_daemon.sync.rows import Row
from memwell_daemon.sync.worker import POLL_S
from tests.support.postgres import Postgres

NO_MODELS = {"models_embedding": "off", "models_reranker": "off"}
PROJECT = "bench"
SMALL = 1000  # memories
DELAYS, ROUNDS, TURNS, CALLS_A_TURN = 20, 100, 30, 20
TEAM, WRITES_EVERY_S, CROWD_S, BODY_BYTES = 10, 30, 60, 600
PATIENCE_S = 900
LAST = "The zeppelin is moored behind the bakery"
PARAPHRASE = "where did they park that airship"  # which has none of its words


class Team:
    """A new hub, and the machines that are connected to it."""

    def __init__(self, server: Postgres, stack: ExitStack) -> None:
        self.server, self.stack, self.database = server, stack, server.add_database()
        with closing(self.hub("owner")) as hub:
            hub.make_schema()

    def url(self, role: str) -> str:
        self.server.add_role(role)
        return str(self.server.url(role, self.database))

    def hub(self, role: str) -> Hub:
        return Hub(address.parse(self.url(role), {}))

    def founder(self, rows: list[Json]) -> Memwell:
        """Its project is shared, with all of these rows."""
        running = self.stack.enter_context(memwell(None, **NO_MODELS))
        running.import_rows(rows)
        running.memctl("sync", "connect", self.url("founder"))
        running.memctl("sync", "share", PROJECT, "--yes")
        running.wait()
        return running

    def member(self, founder: Memwell, role: str, **settings: str) -> Memwell:
        """It may join, and has not yet."""
        running = self.stack.enter_context(memwell(None, **settings))
        running.memctl("sync", "connect", self.url(role))
        founder.memctl("sync", "grant", PROJECT, role, "write")
        running.wait()
        return running


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--memories", type=int, default=100_000)
    options.add_argument("--members", type=int, default=200)
    options.add_argument("--only", nargs="+", choices=["pair", "beside", "meaning", "crowd"])
    asked = options.parse_args()
    report = Report(asked)
    parts: dict[str, Callable[[Report, Team], None]] = {
        "pair": partial(pair, memories=asked.memories),
        "beside": beside,
        "meaning": meaning,
        "crowd": partial(crowd, members=asked.members),
    }
    with closing(Postgres()) as server:
        server.start(f"max_connections={asked.members + 20}")
        for name in asked.only or parts:
            with ExitStack() as stack:
                parts[name](report, Team(server, stack))
            report.add(f"{name}.load_average", os.getloadavg()[0])
    report.finish()


def pair(report: Report, team: Team, memories: int) -> None:
    """Two people with a small project. It grows, and a third joins."""
    random = Random(1)
    ana = team.founder(_notes(random, SMALL))
    ben = team.member(ana, "ben", **NO_MODELS)
    ben.memctl("sync", "join", PROJECT)
    ben.wait()
    _between(report, SMALL, ana, ben)
    ben.stop()

    report.add("import_s", ana.import_rows([*_notes(random, memories - SMALL), {"content": LAST}]))
    report.add("rest_of_push_s", milliseconds(ana.memctl, "sync", "now") / 1000)
    new = team.member(ana, "cy", **NO_MODELS)
    ana.stop()  # it would be on another machine
    shares: list[float] = []
    report.add("join.resident_mb.before", new.process.memory_info().rss / 2**20)
    with _client(new) as client, _watching(new.process) as resident:
        started, cpu = time.perf_counter(), _cpu_s(new.process)
        join = {"action": "join", "project": PROJECT}
        client.call("sync", join, on_progress=lambda share, _: shares.append(share))
        _until(lambda: _finds(client, "zeppelin"))
        report.add("join.keyword_s", time.perf_counter() - started)
        report.add("join.cpu_s", _cpu_s(new.process) - cpu)
        report.add("join.memories", client.status()["memories"])
    report.add("join.resident_mb.at_a_quarter", max(resident[: len(resident) // 4 + 1]))
    report.add("join.resident_mb.most", max(resident))
    report.add("join.progress_steps", len(set(shares)))
    ana.memctl("start")
    _between(report, memories, ana, new)


def _between(report: Report, size: int, writer: Memwell, reader: Memwell) -> None:
    """Times the background's delay, and then rounds that are asked for."""
    random, delays, rounds = Random(size), list[float](), defaultdict(list)
    with _client(writer) as writing, _client(reader) as reading:
        for number in range(DELAYS):
            time.sleep(random.uniform(0, POLL_S))  # anywhere between two polls
            writing.remember(f"The code word is quux{size}x{number}")
            is_found = partial(_finds, reading, word := f"quux{size}x{number}", word)
            delays.append(milliseconds(_until, is_found))
        for _ in range(ROUNDS):
            writing.remember(prose.note(random))
            for client in writing, reading, reading:
                started = time.perf_counter()
                done = client.call("sync", {"action": "now"})
                what = next((name for name in ("pushed", "pulled") if done.get(name)), "idle")
                rounds[what].append((time.perf_counter() - started) * 1000)
    report.add(f"{size}.loop_ms", loop_ms())
    report.add(f"{size}.visible.median_s", median(delays) / 1000)
    report.add(f"{size}.visible.longest_s", max(delays) / 1000)
    for what, samples in sorted(rounds.items()):
        report.add_timing(f"{size}.round.{what}", Timing.of(samples))


def beside(report: Report, team: Team) -> None:
    """Two stores with the same notes take turns at the same calls. One of them is shared."""
    random = Random(2)
    alone = team.stack.enter_context(memwell(None, **NO_MODELS))
    alone.import_rows(rows := _notes(random, SMALL))
    alone.wait()
    shims = {"alone": alone.shim(), "shared": team.founder(rows).shim()}
    times = defaultdict(list)
    for turn in range(TURNS):
        calls = [(prose.note(random), prose.question(random)) for _ in range(CALLS_A_TURN)]
        for name in sorted(shims, reverse=bool(turn % 2)):
            for note, question in calls:
                write = partial(shims[name].call, "remember", content=note)
                search = partial(shims[name].call, "search", query=question, mode="fast")
                times["write", name].append(milliseconds(write))
                times["search", name].append(milliseconds(search))
            time.sleep(POLL_S / 3)  # what a turn leaves to the background must not slow the other's
    for what in "write", "search":
        timings = {name: Timing.of(times[what, name]) for name in shims}
        for name, timing in timings.items():
            report.add_timing(f"{what}.{name}", timing)
        report.add(f"{what}.ratio_of_medians", timings["shared"].median / timings["alone"].median)
        report.add(f"{what}.ratio_of_means", timings["shared"].mean / timings["alone"].mean)


def meaning(report: Report, team: Team) -> None:
    """A new machine with the default model embeds what it is sent."""
    ana = team.founder([*_notes(Random(3), SMALL), {"content": LAST}])
    with _client(ana) as client:
        if _finds(client, PARAPHRASE):
            raise RuntimeError("the paraphrase is found without a model")
    new = team.member(ana, "ben", models_reranker="off")
    with _client(new) as client:
        started = time.perf_counter()
        client.call("sync", {"action": "join", "project": PROJECT})
        for name, query in ("keyword", "zeppelin"), ("paraphrase", PARAPHRASE):
            _until(partial(_finds, client, query))
            report.add(f"meaning.{name}_s", time.perf_counter() - started)
        _until(lambda: not client.status()["pending"])
        report.add("meaning.all_embedded_s", time.perf_counter() - started)


def crowd(report: Report, team: Team, members: int) -> None:
    """Each member has a role and a connection, and makes a daemon's calls without its store."""
    hubs = [team.stack.enter_context(closing(team.hub(f"m{n}"))) for n in range(members)]
    ids = ["".join(Random(n // TEAM).choices("abcdefghijklmnop", k=13)) for n in range(members)]
    for first in range(0, members, TEAM):
        hubs[first].found(ids[first], "project", [])
        others = range(first + 1, min(first + TEAM, members))
        hubs[first].admit(ids[first], {f"m{n}": "write" for n in others})
    for hub in hubs:
        hub.identify()
    postmaster = psutil.Process(int((team.server.data / "postmaster.pid").read_text().split()[0]))
    processes = [postmaster, *postmaster.children()]
    started, cpu = time.perf_counter(), _cpu_s(*processes)
    with ThreadPoolExecutor(members) as pool:
        done = list(pool.map(_simulate, hubs, ids, range(members)))
    seconds = time.perf_counter() - started
    report.add("crowd.hub.share_of_a_core", (_cpu_s(*processes) - cpu) / seconds)
    alive = [each for each in processes if each.is_running()]
    report.add("crowd.hub.memory_mb", sum(p.memory_full_info().pss for p in alive) / 2**20)
    rounds = [ms for times, _, _ in done for ms in times]
    report.add("crowd.rounds_a_second", len(rounds) / seconds)
    report.add_timing("crowd.round", Timing.of(rounds))
    written = {(id, each) for id, (_, own, _) in zip(ids, done, strict=True) for each in own}
    missed = sum(
        (ids[n] == id and each not in seen)
        for id, each in written
        for n, (*_, seen) in enumerate(done)
    )
    report.add("crowd.records", len(written))
    report.add("crowd.missed", missed)


def _simulate(hub: Hub, id: str, number: int) -> tuple[list[float], set[str], set[str]]:
    """Returns the milliseconds of each round, the records written, and those that came."""
    random, space = Random(number), Space(id, "project", [], 0)
    times, written, seen = list[float](), set[str](), set[str]()

    def run_round(writes: bool) -> None:
        [listed] = hub.spaces([space])
        space.members, space.members_at = listed.members or space.members, listed.members_at
        for row in hub.pull(space) if space.cursor < listed.head else ():
            space.cursor, space.mark, space.hash = row.number, row.number, row.hash
            seen.add(row.id)
        if writes:
            written.add(name := f"{number}.{len(written)}")
            hub.push(space, [Row(name, name, str(number), "change", random.randbytes(BODY_BYTES))])

    ends = time.monotonic() + CROWD_S
    time.sleep(random.uniform(0, POLL_S))
    while (left := ends - time.monotonic()) > 0:
        is_due = random.random() < POLL_S / WRITES_EVERY_S
        times.append(milliseconds(run_round, is_due and left > 3 * POLL_S))
        time.sleep(POLL_S)
    return times, written, seen


def _notes(random: Random, count: int) -> list[Json]:
    """With a kind, since those that read as preferences would stay with their owner."""
    return [{"content": prose.note(random), "kind": "fact"} for _ in range(count)]


def _client(running: Memwell) -> Client:
    return Client(PROJECT, home=running.home.folder, start=False, timeout=PATIENCE_S)


def _finds(client: Client, query: str, text: str = LAST) -> bool:
    found = client.call("search", {"query": query, "mode": "fast", "include_weak": True})
    return any(text in hit["text"] for hit in found["results"][:1])


def _until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("what was written never arrived")
        time.sleep(0.05)


def _cpu_s(*processes: psutil.Process) -> float:
    """Counts what their ended children used, too."""
    return float(sum(sum(each.cpu_times()[:4]) for each in processes if each.is_running()))


@contextmanager
def _watching(process: psutil.Process) -> Iterator[list[float]]:
    """Samples its resident memory, in MiB."""
    samples, ended = list[float](), threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            samples.append(process.memory_info().rss / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        ended.set()


if __name__ == "__main__":
    main()
