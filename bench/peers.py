"""Memwell and other memory servers, on the same work in the same run.

Each stores one LoCoMo conversation after another, a turn a call, and is asked their questions.
"""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import huggingface_hub

from bench import datasets
from bench.datasets import Dataset
from bench.harness import Json, Server, Timing, memwell, milliseconds, scratch_environment
from bench.measures import measures
from bench.report import Report, parser

LIMIT = 10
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


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("peers", type=Path, help="a folder with an installation of each peer")
    arguments.add_argument("--size", type=int, default=1000, help="turns to store")
    options = arguments.parse_args()
    report, work = Report(options), _work(options.data, options.size)
    _run_memwell(report, work)
    for name, peer in PEERS.items():
        with _started(peer, options.peers.resolve() / name) as server:
            _run(report, name, work, server, peer, lambda: None)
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


def _run_memwell(report: Report, work: Dataset) -> None:
    def store(server: Server, text: str, row: Json) -> object:
        turn = {name: row[name] for name in ("content", "speaker", "observed_at")}
        return server.text("remember", thread=f"{row['project']} {row['thread']}", **turn)

    def search(server: Server, query: str) -> str:
        return server.text("search", query=query, limit=LIMIT, mode="fast", include_weak=True)

    def as_text(server: Server, text: str, row: Json) -> object:
        """The very strings that the peers get."""
        return server.text("remember", content=text)

    for name, storing in (("memwell", store), ("memwell.plain_text", as_text)):
        with memwell() as running:
            running.wait()
            ours = Peer([], {}, None, storing, search)
            _run(report, name, work, running.shim(), ours, running.wait)


def _run(
    report: Report, name: str, work: Dataset, server: Server, peer: Peer, settle: Callable[[], None]
) -> None:
    texts = [f"[{row['observed_at']}] {row['speaker']}: {row['content']}" for row in work.rows]
    writes = [
        milliseconds(peer.store, server, *pair) for pair in zip(texts, work.rows, strict=True)
    ]
    report.add_timing(f"{name}.write", Timing.of(writes[-LAST_WRITES:]))
    settle()
    _ask(report, name, work, partial(peer.search, server))
    if peer.hybrid:
        _ask(report, f"{name}.hybrid", work, partial(peer.hybrid, server))


def _ask(report: Report, name: str, work: Dataset, search: Callable[[str], str]) -> None:
    replies: list[str] = []
    searches = [
        milliseconds(lambda text: replies.append(search(text)), asked.text)
        for asked in work.questions
    ]
    report.add_timing(f"{name}.search", Timing.of(searches))
    marks = {_letters(row["content"])[:MATCHED]: row["label"] for row in work.rows}
    rankings = (_labels_in(_letters(reply), marks) for reply in replies)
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
