"""Memwell and other memory servers, on the same work in the same run.

Each stores one LoCoMo conversation after another, a turn a call, and is asked their questions.
"""

import re
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import huggingface_hub

from bench import datasets
from bench.datasets import Dataset
from bench.harness import Json, Memwell, Server, Timing, memwell, milliseconds, scratch_environment
from bench.measures import measures
from bench.report import Report, parser

LIMIT = 10
BLOCK = 25  # calls that one server gets in a row
LAST_WRITES = 200  # the ones that are timed, when the store is at its fullest
MATCHED = 80  # characters of a turn by which it is recognised in a reply
MODEL_FILES = ("config", "tokenizer", "tokenizer_config", "special_tokens_map")
OFFLINE = {"HF_HUB_OFFLINE": "1", "DO_NOT_TRACK": "1", "ORT_DISABLE_TELEMETRY": "1"}


class Peer(NamedTuple):
    command: list[str]  # within its own installation
    settings: dict[str, str]
    model_folder: str | None
    store: Callable[[Server, str, Json], object]
    search: Callable[[Server, str], str]
    hybrid: Callable[[Server, str], str] | None = None  # where that is not its default


PEERS = {
    "mcp-memory-service": Peer(
        ["bin/memory", "server"],
        {
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_OFFLINE": "1",
            "MCP_MDNS_ENABLED": "false",
            "MCP_HTTP_ENABLED": "false",
        },
        ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx",
        lambda server, text, row: server.text("memory_store", content=text, conversation_id="c"),
        lambda server, query: server.text("memory_search", query=query, limit=LIMIT),
        lambda server, query: server.text("memory_search", query=query, limit=LIMIT, mode="hybrid"),
    ),
    "mempalace": Peer(
        ["bin/mempalace-mcp"],
        {"ANONYMIZED_TELEMETRY": "False", "MEMPALACE_EMBEDDING_MODEL": "minilm"},
        ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx",
        lambda server, text, row: server.text(
            "mempalace_add_drawer", wing="bench", room="turns", content=text
        ),
        lambda server, query: server.text("mempalace_search", query=query, limit=LIMIT),
    ),
    "server-memory": Peer(
        ["node_modules/.bin/mcp-server-memory"],
        {"MEMORY_FILE_PATH": "{home}/memory.jsonl"},
        None,
        lambda server, text, row: server.text(
            "create_entities", entities=[{"name": text, "entityType": "turn", "observations": []}]
        ),
        lambda server, query: server.text("search_nodes", query=query),
    ),
}


class Entrant(NamedTuple):
    store: Callable[[str, Json], object]
    search: Callable[[str], str]
    settle: Callable[[], None] = lambda: None


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("peers", type=Path, help="a folder of the peers to run, installed")
    arguments.add_argument("--size", type=int, default=1000, help="turns to store")
    options = arguments.parse_args()
    report, work = Report(options), _work(options.data, options.size)
    with ExitStack() as running:
        entrants = {
            name: _ours(running.enter_context(memwell()), as_turns)
            for name, as_turns in (("memwell", True), ("memwell.plain_text", False))
        }
        for name, peer in PEERS.items():
            if not (options.peers / name).exists():
                continue
            # A server for each mode, or the second would find each query's vector in a cache.
            for label, search in (name, peer.search), (f"{name}.hybrid", peer.hybrid):
                if search:
                    server = running.enter_context(_started(peer, options.peers.resolve() / name))
                    entrants[label] = Entrant(partial(peer.store, server), partial(search, server))
        _write(report, work, entrants)
        _ask(report, work, {name: entrant.search for name, entrant in entrants.items()})
    report.finish()


def _work(data: Path, size: int) -> Dataset:
    """One store, as the peers have no projects; labels then need their conversation's name."""
    locomo = datasets.load(datasets.files(data)["locomo"])
    rows = [
        row | {"label": f"{row['project']} {row['metadata']['label']}"}
        for row in locomo.rows[:size]
    ]
    stored = {row["label"] for row in rows}
    questions = [
        asked._replace(relevant=frozenset(f"{asked.project} {id}" for id in asked.relevant))
        for asked in locomo.questions
    ]
    return Dataset("locomo", rows, [asked for asked in questions if asked.relevant <= stored])


def _ours(running: Memwell, as_turns: bool) -> Entrant:
    """With a turn's fields, or else with the very strings that the peers get."""
    running.wait()
    shim = running.shim()

    def store(text: str, row: Json) -> object:
        if not as_turns:
            return shim.text("remember", content=text)
        turn = {field: row[field] for field in ("content", "speaker", "observed_at")}
        return shim.text("remember", thread=f"{row['project']} {row['thread']}", **turn)

    def search(query: str) -> str:
        return shim.text("search", query=query, limit=LIMIT, include_weak=True)

    return Entrant(store, search, running.wait)


def _write(report: Report, work: Dataset, entrants: dict[str, Entrant]) -> None:
    """They take turns, so that a change in the machine's speed meets them all."""
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for start in range(0, len(work.rows), BLOCK):
        for name, entrant in entrants.items():
            for row in work.rows[start : start + BLOCK]:
                text = f"[{row['observed_at']}] {row['speaker']}: {row['content']}"
                times[name].append(milliseconds(entrant.store, text, row))
            if start + BLOCK >= len(work.rows) - LAST_WRITES:
                entrant.settle()
    for name, samples in times.items():
        report.add_timing(f"{name}.write", Timing.of(samples[-LAST_WRITES:]))


def _ask(report: Report, work: Dataset, searches: dict[str, Callable[[str], str]]) -> None:
    times, replies = defaultdict(list), defaultdict(list)
    for start in range(0, len(work.questions), BLOCK):
        for name, search in searches.items():
            for asked in work.questions[start : start + BLOCK]:
                started = time.perf_counter()
                replies[name].append(search(asked.text))
                times[name].append((time.perf_counter() - started) * 1000)
    marks = {_letters(row["content"])[:MATCHED]: row["label"] for row in work.rows}
    for name in searches:
        report.add_timing(f"{name}.search", Timing.of(times[name]))
        rankings = (_labels_in(_letters(reply), marks) for reply in replies[name])
        for measure, value in measures(work.questions, rankings, by_conversation=False).items():
            report.add(f"{name}.{measure}", value)


def _labels_in(reply: str, marks: dict[str, str]) -> list[str]:
    """In the order in which the reply quotes them. A turn within a longer one is not counted."""
    found = sorted((at, -len(mark), mark) for mark in marks if (at := reply.find(mark)) >= 0)
    labels, reached = [], 0
    for at, _, mark in found:
        if at >= reached and len(mark) > MATCHED // 4:
            labels.append(marks[mark])
            reached = at + len(mark)
    return labels


def _letters(text: str) -> str:
    """Replies differ in how they escape and wrap what they quote."""
    return re.sub(r"\\u[0-9a-f]{4}|\\n|[^A-Za-z]", "", text)


@contextmanager
def _started(peer: Peer, installation: Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="memwell-peer-") as scratch:
        env = scratch_environment(Path(scratch)) | OFFLINE
        env |= {name: value.format(home=env["HOME"]) for name, value in peer.settings.items()}
        env["PATH"] += f":{Path(shutil.which('node') or '/').parent}"
        if peer.model_folder:
            _copy_model(Path(env["HOME"]) / peer.model_folder, installation.parent / "model")
        with closing(Server([installation / peer.command[0], *peer.command[1:]], env)) as server:
            yield server


def _copy_model(target: Path, cache: Path) -> None:
    """The model that Memwell uses, unquantised, where the peer looks for it."""
    target.mkdir(parents=True)
    for file in ("onnx/model.onnx", "vocab.txt", *(f"{name}.json" for name in MODEL_FILES)):
        fetched = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", file, local_dir=cache)
        shutil.copy(fetched, target)


if __name__ == "__main__":
    main()
