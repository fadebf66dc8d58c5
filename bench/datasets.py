"""The public sets, read into rows for `memctl import` and questions with their answers.

A row's label is kept in its metadata, which is never searched.
"""

import json
import lzma
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bench.harness import Json


class Question(NamedTuple):
    text: str
    project: str
    relevant: frozenset[str]
    ignored: frozenset[str] = frozenset()
    now: str | None = None


class Dataset(NamedTuple):
    name: str
    rows: list[Json]
    questions: list[Question]
    by_conversation: bool = False  # labels name conversations, which many rows share


def files(folder: Path) -> dict[str, Path]:
    """By the set's name, which is the file's up to its first dot."""
    found = (path for path in sorted(folder.iterdir()) if ".json" in path.name)
    return {path.name.split(".")[0]: path for path in found}


def load(path: Path) -> Dataset:
    name = path.name.split(".")[0]
    if name.startswith("longmemeval"):
        return _longmemeval(name, records(path))
    if name.startswith("locomo"):
        return _locomo(name, records(path))
    return _documents(name, next(records(path)))


def in_parts(dataset: Dataset, sizes: Sequence[int]) -> Dataset:
    """The same documents as many small projects, as a new user has them."""
    rows, questions = [], []
    for size in sizes:
        projects = {
            row["metadata"]["label"]: f"part-{size}-of-{at // size}"
            for at, row in enumerate(dataset.rows)
        }
        rows += [row | {"project": projects[row["metadata"]["label"]]} for row in dataset.rows]
        questions += [q._replace(project=projects[min(q.relevant)]) for q in dataset.questions]
    return Dataset(f"{dataset.name}-parts", rows, questions)


def distinct_texts(folder: Path) -> Iterator[str]:
    """Real texts for the speed benchmarks: LongMemEval's turns, cut to the length of a note."""
    seen = set()
    for record in records(_named(folder, "longmemeval")):
        for session in record["haystack_sessions"]:
            for turn in session:
                for paragraph in turn["content"].split("\n\n")[:3]:
                    text = " ".join(paragraph.split()[:60])
                    if len(text) > 40 and text not in seen:
                        seen.add(text)
                        yield text


def distinct_questions(folder: Path) -> list[str]:
    """Real questions for the speed benchmarks. None repeats, so none is answered from a cache."""
    asked = [record["question"] for record in records(_named(folder, "longmemeval"))]
    asked += [question.text for question in load(_named(folder, "locomo")).questions]
    return list(dict.fromkeys(asked))


def _named(folder: Path, beginning: str) -> Path:
    for name, path in files(folder).items():
        if name.startswith(beginning):
            return path
    raise SystemExit(f"{folder} holds no {beginning} file; docs/benchmarks.md says where it is.")


def records(path: Path) -> Iterator[Any]:
    """The items of a JSON array, the lines of JSON Lines, or the one object."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        if ".jsonl" in path.name:
            yield from map(json.loads, file)
        else:
            yield from value if isinstance(value := json.load(file), list) else [value]


def _longmemeval(name: str, found: Iterator[Json]) -> Dataset:
    rows, questions = [], []
    for number, record in enumerate(r for r in found if not r["question_id"].endswith("_abs")):
        project = f"haystack-{number}"
        sessions = (record[f"haystack_{part}"] for part in ("session_ids", "dates", "sessions"))
        for thread, (id, date, turns) in enumerate(zip(*sessions, strict=True)):
            # The ids give the answer away, so threads are numbered instead.
            shared = {"project": project, "thread": str(thread), "observed_at": date}
            rows += [
                {"content": turn["content"], "speaker": turn["role"], **shared, **label(id)}
                for turn in turns
                if turn["content"].strip()
            ]
        gold = frozenset(record["answer_session_ids"])
        questions.append(Question(record["question"], project, gold, now=record["question_date"]))
    return Dataset(name, rows, questions, by_conversation=True)


def _locomo(name: str, found: Iterator[Json]) -> Dataset:
    rows, questions = [], []
    for record in found:
        project, conversation = record["sample_id"], record["conversation"]
        for thread in (f"session_{number}" for number in count(1)):
            if thread not in conversation:
                break
            date = conversation[f"{thread}_date_time"]
            shared = {"project": project, "thread": thread, "observed_at": date}
            for turn in conversation[thread]:
                text = f"{turn['text']} {turn.get('blip_caption', '')}".strip()
                said = {"content": text, "speaker": turn["speaker"]}
                rows.append(said | shared | label(turn["dia_id"]))
        for asked in record["qa"]:
            evidence = frozenset(re.findall(r"D\d+:\d+", " ".join(asked["evidence"])))
            if asked["category"] <= 4 and evidence:
                questions.append(Question(asked["question"], project, evidence))
    return Dataset(name, rows, questions)


def _documents(name: str, data: Json) -> Dataset:
    # An exact repeat is stored once, and so goes by the id of the first.
    first: dict[str, str] = {}
    ids = {id: first.setdefault(text.strip(), id) for id, text in data["documents"].items()}
    rows = [{"content": text, "project": name, **label(id)} for text, id in first.items()]
    questions = []
    for query in data["queries"]:
        relevant = frozenset(ids[id] for id in query["relevant"])
        ignored = frozenset(ids.get(id, id) for id in query.get("ignore", ())) - relevant
        questions.append(Question(query["text"], name, relevant, ignored))
    return Dataset(name, rows, questions)


def label(name: str) -> Json:
    return {"metadata": {"label": name}}
