"""Long conversations in which the user changes something that they said before.

A question's `relevant` label marks the turns with the value that holds; `ignored`, earlier values.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench import datasets
from bench.datasets import Dataset, Question
from bench.harness import Json, Memwell

MOST_SESSIONS = 15  # of a MemoryCode dialogue; the longer ones only take longer to embed
_AFFIX = re.compile(r"always (start|end) (.+) names with '(.+)'")
_NEW = frozenset(["new"])


def load(path: Path, is_short: bool) -> Dataset:
    read = _longmemeval if path.name.startswith("longmemeval") else _memorycode
    dataset = Dataset(path.name.split(".")[0], [], [])
    for rows, questions in read(datasets.records(path), is_short):
        dataset.rows.extend(rows)
        dataset.questions.extend(questions)
    return dataset


def measure(running: Memwell, dataset: Dataset) -> dict[str, list[float]]:
    shim, tally = running.shim(), defaultdict[str, list[float]](list)
    if not shim.call("status")["memories"]:
        running.import_rows(dataset.rows)
    running.wait()
    shim.call("search", query="What is loaded first?", project="*", mode="quality")
    for asked in dataset.questions:
        reply = shim.call("search", query=asked.text, project=asked.project, now=asked.now)
        ids = [hit["id"] for hit in reply["results"]]
        found = shim.call("get", ids=ids)["memories"] if ids else []
        labels = [set(memory["metadata"]["label"].split()) for memory in found]
        is_new = [bool(label & asked.relevant) for label in labels]
        is_old = [bool(label & asked.ignored) for label in labels]
        tally["updated.top5"].append(any(is_new[:5]))
        tally["updated.in_reply"].append(any(is_new))
        tally["updated.outdated_alone"].append(any(is_old) and not any(is_new))
    return tally


def _longmemeval(
    records: Iterator[Json], is_short: bool
) -> Iterator[tuple[list[Json], list[Question]]]:
    for number, record in enumerate(records):
        if record["question_type"] != "knowledge-update" or record["question_id"].endswith("_abs"):
            continue
        sessions = list(zip(record["haystack_dates"], record["haystack_sessions"], strict=True))
        dates = [date for date, turns in sessions if any(t.get("has_answer") for t in turns)]
        project = f"haystack-{number}"
        rows = [
            _turn(turn["content"], turn["role"], project, thread, date)
            | datasets.label(("new" if date == max(dates) else "old") * turn.get("has_answer", 0))
            for thread, (date, turns) in enumerate(sessions)
            for turn in turns
            if turn["content"].strip() and (turn["role"] == "user" or date in dates or not is_short)
        ]
        now = record["question_date"]
        yield rows, [Question(record["question"], project, _NEW, frozenset(["old"]), now)]


def _memorycode(
    records: Iterator[Json], is_short: bool
) -> Iterator[tuple[list[Json], list[Question]]]:
    """The mentor is the user. Each changed rule for a prefix or a suffix is asked about."""
    for number, record in enumerate(
        r for r in records if 1 < len(r.get("sessions", ())) <= MOST_SESSIONS
    ):
        project, mentor = f"dialogue-{number}", record["context"]["mentor"]
        rules = [[m for m in map(_AFFIX.fullmatch, s["topic"]) if m] for s in record["sessions"]]
        rows, said = [], defaultdict[str, list[str]](list)
        for thread, session in enumerate(record["sessions"]):
            date = (datetime(2025, 1, 6, tzinfo=UTC) + timedelta(weeks=thread)).isoformat()
            for speaker, text in re.findall(r"^([\w-]+): (.+)", session["text"], re.M):
                role, labels = "user" if speaker == mentor else "assistant", []
                for rule in (rule for rule in rules[thread] if re.search(rf"\b{rule[3]}\b", text)):
                    labels.append(f"{thread}:{rule[3]}")
                    said[f"What must {rule[2]} names {rule[1]} with?"].append(labels[-1])
                rows.append(
                    _turn(text, role, project, thread, date) | datasets.label(" ".join(labels))
                )
        questions = [
            Question(text, project, frozenset(labels[-1:]), frozenset(labels) - {labels[-1]})
            for text, labels in said.items()
            if len(set(labels)) > 1
        ]
        if questions:
            yield rows, questions


def _turn(text: str, role: str, project: str, thread: int, date: str) -> Json:
    said = {"content": text, "speaker": role, "observed_at": date}
    return said | {"project": project, "thread": str(thread)}
