"""What hooks would say at files and at failed commands, if real sessions ran again in order.

Each session is captured after it has been replayed, so it is told only of earlier ones. Every third
was held out from all tuning. `--show` prints what is said, for a reader to judge. Prompts are
given no exchanges, so that all of those are left for the actions.
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench import datasets
from bench.harness import Json, Timing, memwell
from bench.report import Report, parser
from memwell import Client, tool_calls
from memwell_daemon.text import budget

NO_MODELS = {"models_embedding": "off", "models_reranker": "off"}  # no action uses one
SHARES = ("held_out", "tuned")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("--show", choices=SHARES, help="print what these sessions are told")
    options = arguments.parse_args()
    report, counts = Report(options), defaultdict[str, Counter[str]](Counter)
    times: list[float] = []
    with memwell(None, **NO_MODELS, hooks_past_exchanges="false") as running:
        running.wait()
        client = Client("/", home=running.home.folder, start=False, timeout=600)
        (folder := running.folder / "project").mkdir()
        for number, session in enumerate(
            datasets.records(datasets.files(options.data)["sessions"])
        ):
            share, records = SHARES[number % 3 > 0], moved(session["records"], folder)
            base = {"client": "claude-code", "session": f"s{number}", "folder": str(folder)}
            client.call("hook", base | {"event": "start"})
            prompt, met = "", set()
            for event in events(records):
                started = time.perf_counter()
                said = client.call("hook", base | event)["context"]
                if not (action := event.get("action")):
                    prompt = event["prompt"]
                    continue
                times.append((time.perf_counter() - started) * 1000)
                moment = "failure" if "[fix, " in said else "file"
                counts[share].update(actions=1, failures=bool(action["error"]))
                counts[share].update({f"spoken_at_{moment}": bool(said)})
                counts[share].update(
                    files=len({*action["files"]} - met), tokens=budget.tokens(said)
                )
                met.update(action["files"])
                if said and share == options.show:
                    show(number, moment, prompt, action, said)
            (path := running.folder / f"{number}.jsonl").write_text(
                "".join(json.dumps(record) + "\n" for record in records)
            )
            client.call("hook", base | {"event": "end", "transcript": str(path)})
            while client.status()["capturing"]:
                time.sleep(0.02)
    for share, counted in counts.items():
        for name, count in counted.items():
            report.add(f"{share}.{name}", count)
    report.add_timing("action", Timing.of(times))
    report.finish()


def moved(records: list[Json], folder: Path) -> list[Json]:
    """Puts a session into the one folder, as its authors had checkouts in many places."""
    own = next((record["cwd"] for record in records if record.get("cwd")), None)
    return json.loads(json.dumps(records).replace(own, str(folder))) if own else records


def events(records: list[Json]) -> Iterator[Json]:
    """Yields the prompts and the tool calls, as the hook would send them."""
    calls = {}
    for record in records:
        content = (record.get("message") or {}).get("content") or []
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            if block["type"] == "text" and record["type"] == "user" and not record.get("isMeta"):
                yield {"event": "prompt", "prompt": tool_calls.text(block["text"])[:20_000]}
            elif block["type"] == "tool_use":
                calls[block["id"]] = {"tool_name": block["name"], "tool_input": block["input"]}
            elif block["type"] == "tool_result" and (call := calls.get(block["tool_use_id"])):
                has_failed = bool(block.get("is_error"))
                given = call | {"cwd": record.get("cwd"), "error": block.get("content")}
                if action := tool_calls.action("claude-code", given, has_failed):
                    yield {"event": "action", "action": {"error": ""} | action}


def show(number: int, moment: str, prompt: str, action: Json, said: str) -> None:
    what = " ".join(Path(file).name for file in action["files"]) or action["command"]
    print(f"## {moment}, session {number}: {budget.one_line(what)[:120]}")
    print(f"   prompt: {budget.one_line(prompt)[:240]}")
    print(*said.splitlines()[1:-1], sep="\n")


if __name__ == "__main__":
    main()
