"""How long `memwell-hook` keeps an agent waiting, and what long transcripts cost."""

import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import psutil

from bench.datasets import distinct_questions, distinct_texts
from bench.harness import (
    BIN,
    Json,
    Memwell,
    Timing,
    against_bare_python,
    memwell,
    milliseconds,
    timed,
)
from bench.report import Report, parser
from memwell import Client, spool, wire

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
TOOL_OUTPUT_BYTES = 20_000  # for each exchange; it is most of what a real transcript holds


def exchanges(texts: list[str], session: str, folder: Path) -> Iterator[str]:
    """A prompt, a tool's output and a reply, as Claude Code logs them."""
    said, numbers = cycle(texts), count()

    def record(role: str, content: object) -> str:
        where = {"sessionId": session, "cwd": str(folder), "uuid": f"{session}-{next(numbers)}"}
        return json.dumps({"type": role, "message": {"content": content}, **where}) + "\n"

    while True:
        output = [{"type": "tool_result", "content": "x" * TOOL_OUTPUT_BYTES}]
        yield record("user", next(said)) + record("user", output) + record("assistant", next(said))


def fire(running: Memwell, event: Json, is_delivered: bool = True) -> float:
    def run() -> None:
        command, given = [BIN / "memwell-hook", "claude-code"], json.dumps(event).encode()
        subprocess.run(command, input=given, env=running.env, capture_output=True, check=True)

    took = milliseconds(run)
    if is_delivered and spool.waiting(running.home):
        raise RuntimeError(f"{event['hook_event_name']} was not delivered in time")
    return took


def session_events(running: Memwell, texts: list[str], prompt: str) -> list[Json]:
    session, folder = os.urandom(8).hex(), running.folder / "bench"
    path = running.folder / f"{session}.jsonl"
    path.write_text("".join(islice(exchanges(random.sample(texts, 40), session, folder), 20)))
    where = {"session_id": session, "cwd": str(folder), "transcript_path": str(path)}
    return [{"hook_event_name": name, "prompt": prompt, **where} for name in EVENTS]


def waits(running: Memwell, texts: list[str], prompts: list[str], report: Report) -> None:
    samples: dict[str, list[float]] = {name: [] for name in EVENTS}
    for prompt in prompts:
        for event in session_events(running, texts, prompt):
            samples[event["hook_event_name"]].append(fire(running, event))
        running.wait()
    for name, taken in samples.items():
        report.add_timing(f"hook.{name}", Timing.of(taken))

    start, *_, end = session_events(running, texts, prompts[0])
    daemon = running.process
    daemon.send_signal(signal.SIGSTOP)
    try:
        report.add("hook.hung.start_ms", fire(running, start, is_delivered=False))
        report.add("hook.hung.end_ms", fire(running, end, is_delivered=False))
    finally:
        daemon.send_signal(signal.SIGCONT)
    running.stop()
    report.add("hook.absent.end_ms", fire(running, end, is_delivered=False))
    report.add("hook.absent.start_ms", fire(running, start, is_delivered=False))
    running.wait()  # for the daemon that it has started, which must be there to be stopped


def ratios(running: Memwell, texts: list[str], prompts: list[str], report: Report) -> None:
    """Times the hooks that come again and again in a session, against a bare Python."""
    start, prompt, *_, end = session_events(running, texts, "")
    fire(running, start)
    running.wait()
    reading = start | {"hook_event_name": "PostToolUse", "tool_name": "Read"}
    events = {
        "prompt": [prompt | {"prompt": text} for text in prompts],
        "tool_call": [reading | {"tool_input": {"file_path": f"{n}.py"}} for n in range(100)],
    }
    for name, sent in events.items():
        timing, ratio = against_bare_python(partial(fire, running), sent, running.env)
        report.add_timing(f"hook.{name}", timing)
        report.add(f"hook.{name}.times_bare_python", ratio)
    shim = running.shim()
    calls = (reading | {"file_path": f"other{n}.py"} for n in range(100))
    report.add_timing("hook.tool_call_in_shim", timed(lambda c: shim.text(wire.HOOK, **c), calls))
    fire(running, end)


def stops(running: Memwell, texts: list[str], turns: int, report: Report) -> None:
    """Times the reading after a stop's hook, as a long transcript gains an exchange."""
    folder, path = running.folder / "long", running.folder / "long.jsonl"
    folder.mkdir()
    said = exchanges(texts, "long", folder)
    where = {"session_id": "long", "cwd": str(folder), "transcript_path": str(path)}

    def stop(gained: int) -> float:
        with path.open("a") as file:
            file.writelines(islice(said, gained))
        with Client(home=running.home.folder) as client:
            fire(running, {"hook_event_name": "Stop", **where})
            started = time.perf_counter()
            while client.status()["capturing"]:
                time.sleep(0.02)
            return (time.perf_counter() - started) * 1000

    running.wait()
    stop(turns // 2)
    running.wait()
    report.add_timing("stop.reading", Timing.of([stop(1) for _ in range(20)]))
    running.stop()
    running.wait()
    report.add("stop.after_restart_ms", stop(1))


def huge_import(running: Memwell, texts: list[str], megabytes: int, report: Report) -> None:
    path = running.folder / "huge.jsonl"
    with path.open("w") as file:
        for exchange in exchanges(texts, "huge", running.folder / "bench"):
            file.write(exchange)
            if file.tell() >= megabytes * 10**6:
                break
    running.wait()
    daemon, reader_peak = running.process, 0
    before = daemon_peak = daemon.memory_info().rss
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(running.memctl, "import", path, "--project", "huge")
        while not done.done():
            daemon_peak = max(daemon_peak, daemon.memory_info().rss)
            with suppress(psutil.Error):
                readers = (child.memory_info().rss for child in daemon.children())
                reader_peak = max(reader_peak, sum(readers))
            time.sleep(0.05)
    report.add("transcript.seconds", time.perf_counter() - started)
    report.add("transcript.memories", done.result()["created"])
    report.add("transcript.reader_peak_mb", reader_peak / 2**20)
    report.add("transcript.daemon_growth_mb", (daemon_peak - before) / 2**20)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("data", type=Path, help="the folder of the data sets")
    options.add_argument("--memories", type=int, default=10_000)
    options.add_argument("--sessions", type=int, default=30)
    options.add_argument("--turns", type=int, default=20_000, help="of the long transcript")
    options.add_argument("--megabytes", type=int, default=500)
    options.add_argument("--embedding", default="default", help="a model, or off")
    chosen = options.parse_args()
    report = Report(chosen)
    random.seed(0)
    texts = list(islice(distinct_texts(chosen.data), max(chosen.memories, 1000)))
    prompts = list(islice(distinct_questions(chosen.data), 2 * chosen.sessions))
    if chosen.sessions:
        with memwell(models_embedding=chosen.embedding, models_reranker="off") as running:
            (running.folder / "bench").mkdir()
            running.import_rows({"content": text} for text in texts[: chosen.memories])
            running.wait()
            ratios(running, texts, prompts[chosen.sessions :], report)
            waits(running, texts, prompts[: chosen.sessions], report)
    if chosen.turns:
        with memwell(models_embedding="off", models_reranker="off") as running:
            stops(running, texts, chosen.turns, report)
    if chosen.megabytes:
        with memwell(models_embedding="off", models_reranker="off") as running:
            huge_import(running, texts, chosen.megabytes, report)
    report.finish()


if __name__ == "__main__":
    main()
