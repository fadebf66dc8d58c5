"""A good file of each format that can be imported, with each kind of record that is read."""

import json
from pathlib import Path

from tests.importers.transcript_files import DOCUMENTS, LOGS, claude, codex, cursor, gemini, jsonl

PEERS = Path(__file__).parents[1] / "data" / "peers"
PATCH = "*** Begin Patch\n*** Update File: src/a.py\n+x\n*** End Patch"
TODOS = [{"id": "1", "content": "Cache", "description": "Cache", "status": "pending"}]
PLAN = json.dumps({"plan": [{"step": "Cache", "status": "completed"}]})
ROW = {"content": "We always use pnpm", "key": "k", "tags": ["a"], "observed_at": "2026-01-08"}


def _use(name, **arguments):
    return {"type": "tool_use", "id": name, "name": name, "input": arguments}


def _result(name, text):
    return {"type": "tool_result", "tool_use_id": name, "content": text, "is_error": False}


_MORE = {
    "claude-code": [
        {"type": "custom-title", "sessionId": "s1", "customTitle": "Tides"},
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Use SQLite"}},
        claude("assistant", [_use("TaskCreate", subject="A"), _use("Edit", file_path="a.py")]),
        claude("user", [_result("TaskCreate", "Task #1 created"), _result("Edit", "")]),
        claude("assistant", [_use("TaskUpdate", taskId="1", status="completed")]),
        claude("assistant", [_use("TodoWrite", todos=TODOS)], origin={"kind": "human"}),
    ],
    "codex": [
        codex("event_msg", type="task_started", turn_id="a" * 36),
        codex("response_item", type="function_call", name="update_plan", arguments=PLAN),
        codex("response_item", type="custom_tool_call", name="apply_patch", input=PATCH),
    ],
    "gemini": [
        {"$set": {"messages": [gemini("a", "user", "Always use tabs")], "summary": "Tides"}},
        gemini("c", "gemini", "", toolCalls=[{"name": "write_todos", "args": {"todos": TODOS}}]),
        gemini("d", "gemini", "", toolCalls=[{"name": "replace", "args": {"file_path": "a.py"}}]),
        {"$rewindTo": "d"},
    ],
    "cursor": [cursor("assistant", "Done.", _use("TodoWrite", merge=True, todos=TODOS))],
}

# By file name. Records, for a name that ends in .jsonl; a value, for .json; or else text.
SAMPLES = {
    **{f"{client}.jsonl": records + _MORE.get(client, []) for client, records in LOGS.items()},
    **{f"{client}.json": document for client, document in DOCUMENTS.items()},
    **{path.name: json.loads(path.read_text()) for path in sorted(PEERS.glob("*.json"))},
    "server-memory.jsonl": [
        json.loads(line) for line in (PEERS / "server-memory.jsonl").read_text().splitlines()
    ],
    "rows.jsonl": [ROW | {"project": "yard", "metadata": {"a": 1}, "supersedes": []}],
    "cursor.txt": "user:\n<user_query>\nUse tabs\n</user_query>\n\nassistant:\nDone.\n",
    "mem0.md": (PEERS / "mem0-export.md").read_text(),
    "tides.md": (PEERS / "notes" / "tides.md").read_text(),
    "AGENTS.md": (PEERS / "instructions.md").read_text(),
    "memories.csv": (PEERS / "memories.csv").read_text(),
}

# By file name, a row for each table.
DATABASES = {
    "claude-mem.db": {
        "observations": {
            "id": 1,
            "project": "shop",
            "type": "bugfix",
            "title": "Drift",
            "narrative": "Off",
            "facts": '["4 cm"]',
            "concepts": '["a"]',
            "files_modified": '["a.py"]',
            "created_at_epoch": 1739457000000,
        },
        "session_summaries": {"project": "shop", "request": "Mend it", "next_steps": "Test it"},
    },
    "sqlite_vec.db": {
        "memories": {
            "content_hash": "a1",
            "content": "Tides at 04:00",
            "tags": "a,b",
            "metadata": "{}",
            "memory_type": "decision",
            "created_at": 1739457000.5,
            "deleted_at": None,
        }
    },
}


def as_bytes(name, sample):
    if name.endswith(".jsonl"):
        return jsonl(sample).encode(errors="backslashreplace")
    return (json.dumps(sample) if name.endswith(".json") else sample).encode()
