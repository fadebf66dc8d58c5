"""What Memwell learns from real coding sessions, and whether a later prompt gets it.

The labels say where a session settled something lasting. A reply delivers that if one of its lines
has most of the words. No weight was fitted on the third of the sessions that is held out.
"""

import json
import re
import uuid
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from bench import datasets
from bench.harness import Json, Memwell, memwell
from bench.report import Report, parser
from memwell import Client
from memwell_daemon.text.distil import lasting, pasted, sentences

LABELS = Path(__file__).with_name("session_labels.json")
# The remainder of a session's number, divided by three.
SHARES = {"held_out": 0, "fitted": 1, "fitted_too": 2}
MOST_WORDS = 0.7
PROJECT = "cli"

_sessions = count()


class Thing(NamedTuple):
    session: int
    record: int
    words: str
    prompt: str


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("--sets", nargs="+", choices=[*SHARES, "decisions"])
    arguments.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the homes here")
    arguments.add_argument("--show", action="store_true", help="print what is kept and delivered")
    arguments.add_argument("--fit", action="store_true", help="print the weights of the signs")
    options = arguments.parse_args()
    files, labels = datasets.files(options.data), json.loads(LABELS.read_bytes())
    sessions = [session["records"] for session in datasets.records(files["sessions"])]
    things = [
        Thing(session, record, words_of(sessions[session][record])[start:stop], prompt)
        for session, record, start, stop, prompt in labels["lasting"]
    ]
    if options.fit:
        fit(sessions, things)
        return
    report = Report(options)
    for name in options.sets or ["held_out", "decisions"]:
        with memwell(options.keep and options.keep / f"sessions-{name}") as running:
            work = Work(running, options.show)
            if name == "decisions":
                figures = decisions(work, list(datasets.records(files[name])))
            else:
                work.store(PROJECT, sessions[SHARES[name] :: 3])
                own = [thing for thing in things if thing.session % 3 == SHARES[name]]
                figures = delivery(work, own, labels["needs_nothing"][name.removesuffix("_too")])
        for figure, value in figures.items():
            report.add(f"{name}.{figure}", value)
    report.finish()


class Work:
    """Projects with their past sessions, and new sessions in them."""

    def __init__(self, running: Memwell, shows: bool) -> None:
        self.running, self._shows = running, shows
        running.wait()
        self.client = Client("/", home=running.home.folder, start=False, timeout=600)

    def store(self, project: str, sessions: list[list[Json]]) -> None:
        if (folder := self.running.folder / project).exists():
            return
        folder.mkdir()
        for records in sessions:
            path = self.running.folder / f"{project}-{next(_sessions)}.jsonl"
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
            self.client.call("import", {"path": str(path), "project": str(folder)})
        self.running.wait()

    def hooks(self, project: str, prompt: str) -> tuple[str, str]:
        """Gives what a new session is told at its start, and with its first prompt."""
        session = str(uuid.uuid4())
        event = {"client": "claude-code", "session": session}
        event["folder"] = str(self.running.folder / project)
        start, told, _ = (
            self.client.call("hook", event | {"event": name, "prompt": prompt})["context"]
            for name in ("start", "prompt", "end")
        )
        return start, told

    def show(self, *parts: object) -> None:
        if self._shows:
            print(*parts, sep="\n", end="\n\n")


def delivery(work: Work, things: list[Thing], needless: list[str]) -> dict[str, float]:
    agent, delivered, found, spoken = work.running.shim(PROJECT, as_json=False), [], [], []
    for thing in things:
        start, told = work.hooks(PROJECT, thing.prompt)
        delivered.append(holds(f"{start}\n{told}", thing.words))
        found.append(holds(agent.text("search", query=thing.prompt), thing.words))
        work.show(f"PROMPT {thing.prompt}", f"NEEDS ({delivered[-1]}) {thing.words}", told)
    for prompt in needless:
        spoken.append(bool(told := work.hooks(PROJECT, prompt)[1]))
        work.show(f"NEEDS NOTHING {prompt}", told)
    kinds = ["preference", "decision", "fact", "todo", "bug", "milestone"]
    program = work.running.shim(PROJECT)
    kept = [hit for k in kinds for hit in program.call("search", kind=k, limit=1000)["results"]]
    work.show("CAPTURED", *(f"[{hit['kind']}] {hit['text']}" for hit in kept))
    return {
        "things": len(things),
        "hooks_deliver": mean(delivered),
        "search_shows": mean(found),
        "speaks_needlessly": mean(spoken),
        "captured": len(kept),
    }


def decisions(work: Work, rows: list[Json]) -> dict[str, float]:
    """The ruling is the closing reply of a task's last chat. Read them too, with `--show`."""
    tasks = {row["task"]: row for row in rows if "task" in row}
    twins = {name.replace("-amended", "") for name, row in tasks.items() if row["amended"]}
    stored = [row for row in rows if row.get("task") not in twins]
    chats = [(order, chat) for row in stored for order, chat in enumerate(row["chats"])]
    work.store("library", [list(_transcript(at, *each)) for at, each in enumerate(chats)])
    delivered = []
    for row in (row for row in stored if "task" in row):
        told = work.hooks("library", row["prompt"])[1]
        delivered.append(holds(" ".join(told.split()), row["chats"][-1][-1]["text"]))
        work.show(f"PROMPT {row['prompt']}", f"POLICY ({delivered[-1]}) {row['policy']}", told)
    return {"tasks": len(delivered), "hook_delivers": mean(delivered)}


def _transcript(number: int, order: int, chat: list[Json]) -> Iterator[Json]:
    for at, turn in enumerate(chat):
        yield {
            "type": turn["role"],
            "uuid": f"{number}-{at}",
            "sessionId": f"chat-{number}",
            "timestamp": f"2026-{order + 1:02}-10T10:{at:02}:00Z",
            "message": {"role": turn["role"], "content": turn["text"]},
        }


def fit(sessions: list[list[Json]], things: list[Thing]) -> None:
    """Fits on the user's own words, and on the agent's replies that the user answered."""
    examples: dict[str, list[tuple[list[float], bool]]] = {"user": [], "assistant": []}
    for number, records in enumerate(sessions):
        said = [(at, r["type"], text) for at, r in enumerate(records) if (text := _said(r).strip())]
        for (at, role, text), following in zip(said, [*said[1:], None], strict=True):
            if number % 3 == SHARES["held_out"] or (following and following[1] == role != "user"):
                continue
            labelled = [thing.words for thing in things if thing[:2] == (number, at)]
            own = sentences.of(pasted.split(text)[0] if role == "user" else text)
            for each in own:
                lasts = any(holds(each.text, w) or holds(w, each.text) for w in labelled)
                examples[role].append((lasting.measure(each, len(own)), lasts))
    for role, rows in examples.items():
        measures, lasts = (np.array(column, float) for column in zip(*rows, strict=True))
        print(role, (_logistic(measures, lasts).round(1) + 0).tolist())


def _logistic(measures: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Newton's method. All weights but the last, the bias, are drawn towards zero."""
    weights, pull = np.zeros(measures.shape[1]), np.array([3.0] * (measures.shape[1] - 1) + [0])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-measures @ weights))
        curve = (measures.T * chance * (1 - chance)) @ measures + np.diag(pull)
        weights -= np.linalg.solve(curve, measures.T @ (chance - lasts) + pull * weights)
    return weights


def holds(text: str, words: str) -> bool:
    wanted = _words(words)
    return any(len(wanted & _words(line)) >= MOST_WORDS * len(wanted) for line in text.splitlines())


def words_of(record: Json) -> str:
    """Gives all the text of a record, on one line."""
    return " ".join(_text(record["message"]["content"], ("text", "tool_result")).split())


def _said(record: Json) -> str:
    return _text(record["message"]["content"], ("text",))


def _text(content: str | list[Json], types: tuple[str, ...]) -> str:
    if isinstance(content, str):
        return content
    blocks = (block for block in content if block["type"] in types)
    return "\n".join(_text(block.get("text", block.get("content", "")), types) for block in blocks)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{2,}", text.lower()))


if __name__ == "__main__":
    main()
