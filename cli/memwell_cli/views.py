"""Memories as a person reads them."""

import json
from collections.abc import Sequence
from typing import Any

from memwell_cli import output
from memwell_cli.output import Result

PREVIEW = 240
_TIMES = ("observed_at", "recorded_at", "valid_from", "valid_to", "expires_at", "review_at")
_PLAIN = ("superseded_by", "title", "key", "confidence", "thread", "speaker", "session", "branch")


def content(value: Any) -> str:
    """Formats a memory's content, which may be JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def hits(found: Sequence[Result], project: str) -> str:
    """Lays out search results.

    The project has a column only when some of them are not in `project`.
    """
    if not found:
        return ""
    columns = {
        "ID": [hit["id"] for hit in found],
        "KIND": [hit["kind"] for hit in found],
        "DATE": [output.local_time(hit["observed_at"], day_only=True) for hit in found],
    }
    if any(hit["project"] != project for hit in found):
        columns["PROJECT"] = [output.one_line(hit["project"], 20) for hit in found]
    columns["MEMORY"] = [summary(hit) for hit in found]
    return output.table(list(columns), zip(*columns.values(), strict=True))


def whole(memory: Result) -> str:
    """Formats a memory with all its details."""
    labels = [memory["kind"], f"revision {memory['revision']}", memory["state"]]
    labels += [flag for flag in ("pinned", "stale", "personal") if memory.get(flag)]
    labels += memory.get("review", ())
    details = {
        "id": f"{memory['id']} ({', '.join(labels)})",
        "project": memory["project"],
        "from": f"the {_source(memory)}, through {memory['author']}",
        "importance": memory["importance"],
        **{name.replace("_", " "): memory.get(name) for name in _PLAIN},
        **{name: ", ".join(memory[name]) for name in ("tags", "files", "sources")},
        "private to": memory.get("private_to"),
        "merged into": memory.get("merged_into"),
        "in capsule": memory.get("capsule"),
        "originals": " ".join(memory.get("originals", ())),
        "duplicates": ", ".join(memory.get("duplicates", ())),
        "conflicts with": ", ".join(memory.get("contradicts", ())),
        "verdict": memory.get("verdict", {}).get("note"),
        "stale": "; ".join(memory.get("changed", ())) or None,
        "moved": "; ".join(memory.get("moved", ())) or None,
        "metadata": (memory["metadata"] and content(memory["metadata"])) or None,
        **{_time_label(name): output.local_time(memory.get(name)) for name in _TIMES},
    }
    parts = [output.details(details), content(memory["content"])]
    for heading in ("before", "after", "history"):
        if others := memory.get(heading):
            parts.append(f"{heading.capitalize()}:\n{_revisions(others)}")
    return "\n\n".join(parts)


def written(result: Result) -> str:
    """Says what a write did."""
    verb = {"created": "Stored", "revised": "Revised", "duplicate": "Already stored as"}
    text = (
        f"{verb[result['status']]} {result['id']} "
        f"({result['kind']}, revision {result['revision']}) in {result['project']}."
    )
    if replaced := result.get("replaced"):
        text += f"\nIt replaces: {output.one_line(replaced)}"
    return text


def summary(hit: Result) -> str:
    """Formats a hit's text and marks, for a table's cell."""
    lead = "".join(f"{hit[name]}: " for name in ("speaker", "title") if hit.get(name))
    marks = [f"#{tag}" for tag in hit.get("tags", ())]
    marks += [f"[key {hit['key']}]"] if hit.get("key") else []
    marks += [f"[by teammate {hit['person']}]"] if "person" in hit else []
    marks += [f"[private to {hit['private_to']}]"] if "private_to" in hit else []
    marks += [f"[lines {hit['lines']}]"] if "lines" in hit else []
    marks += [f"[{flag}]" for flag in ("pinned", "stale") if hit.get(flag)]
    state = f"in capsule {hit['capsule']}" if "capsule" in hit else hit.get("state", "active")
    marks += [f"[{state}]"] if state != "active" else []
    marks += [f"[see the later {' '.join(hit['later'])}]"] if "later" in hit else []
    marks += [f"[conflicts with {' '.join(hit['contradicts'])}]"] if "contradicts" in hit else []
    marks += [f"[{mark}]" for mark in hit.get("review", ())]
    text = " ".join([output.one_line(lead + hit["text"], PREVIEW), *marks])
    if "explain" in hit:
        terms = " ".join(f"{name} {share:+.2f}" for name, share in hit["explain"].items())
        text += f"\nscore {hit['score']:.2f}{terms and ' = '}{terms}"
    return text


def _source(memory: Result) -> str:
    if "person" in memory:
        return f"teammate {memory['person']}"
    return "agent" if "origin_by" in memory else str(memory["origin"])


def _revisions(memories: Sequence[Result]) -> str:
    rows = (
        [
            memory["id"],
            memory["revision"],
            output.local_time(memory["observed_at" if memory.get("thread") else "recorded_at"]),
            output.one_line(memory.get("person") or memory.get("speaker") or memory["author"], 20),
            content(memory["content"]),
        ]
        for memory in memories
    )
    return output.table(["ID", "REV", "WHEN", "BY", "MEMORY"], rows)


def _time_label(name: str) -> str:
    return name.removesuffix("_at").replace("_", " ")


def facts(found: list[Result]) -> str:
    """Formats facts as a table."""
    rows = [
        [
            fact["id"],
            *(output.local_time(fact[name], day_only=True) for name in ("valid_from", "valid_to")),
            f"{fact['subject']} {fact['predicate']} {fact['object']}",
        ]
        for fact in found
    ]
    return output.table(["ID", "FROM", "UNTIL", "FACT"], rows) if rows else ""
