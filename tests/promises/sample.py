"""Writes a sample of the stored format into a new folder: `python -m tests.promises.sample DIR`.

It holds one of every kind of record, and the answers that every later version must give from it.
"""

import gzip
import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support import aging
from tests.support.sandbox import Sandbox, eventually

FULL = {
    "title": "Staging",
    "kind": "runbook",
    "tags": ["ops", "Größe"],
    "importance": 5,
    "confidence": 0.75,
    "origin": "user",
    "sources": ["https://example.com/wiki"],
    "files": ["deploy/staging.py::port"],
    "metadata": {"ticket": 7, "nested": [1.5, None, "二"]},
    "pinned": True,
    "observed_at": "2026-01-08T09:00:00Z",
    "valid_from": "2026-01-01T00:00:00Z",
    "valid_to": "2999-01-01T00:00:00Z",
    "expires_at": "2999-01-01T00:00:00Z",
    "review_at": "2998-01-01T00:00:00Z",
}


def fill(memory):
    """Returns the calls that read it all back."""

    def remember(content, **fields):
        return memory.remember(content, **{"kind": "note", **fields})["id"]

    remember("The old shop ran on PHP.", project="old-shop")
    staging = memory.remember("Staging is on port 8081.", key="staging", **FULL)["id"]
    session = memory.recall(task="Add refunds")["session"]
    memory.remember("Staging is on port 8082.", key="staging")
    remember("Answer in British English.", kind="preference", project="global")
    remember({"host": "db1", "ports": [5433, 5434], "名前": "倉庫 🐘"}, content_type="json")
    remember("Ana is allergic to nuts.", private_to="ana")
    memory.remember("Who leads Atlas?", thread="club", speaker="ben")
    old = remember("We install with npm.")
    new = remember("We install with pnpm now.", kind="decision", supersedes=[old])
    kept, copy, loose = (remember(f"Deploys wait for Monday{end}") for end in (".", "s.", "s!?"))
    memory.revise(kept, merge=[copy, loose])
    memory.unmerge(loose)
    archived, restored, erased = (remember(f"A passing {it}.") for it in ("fad", "mood", "secret"))
    memory.forget(archived, restored)
    memory.forget(restored, action="restore")
    memory.forget(erased, action="erase")
    memory.link(new, "depends_on", staging, confidence=0.5)
    memory.link(kept, "implements", new)
    memory.link(kept, "implements", new, action="end")
    memory.fact("Ada", "works_on", "billing", valid_from="2024-01-01T00:00:00Z", source=new)
    memory.fact("Ada", "works_on", "search", valid_from="2025-03-01T00:00:00Z", replace=True)
    memory.feedback(kept, "incorrect", note="It is Tuesday now.")
    memory.feedback(new, "helpful", query="installing")
    aging.stored(memory, aging.old(aging.BILLING))
    memory.call("patrol", {"action": "apply"})
    memory.call("instructions", {"add": "Never touch billing/ without asking."})
    memory.checkpoint(completed=["model"], pending=["endpoint"], blockers=["keys"], end=True)
    memory.call("project", {"action": "merge", "project": "old-shop", "into": "shop"})
    memory.call("project", {"action": "describe", "project": "shop", "description": "The shop"})

    listings = [
        {"project": "*", "state": "all", "limit": 100, **p} for p in ({}, {"private_to": "*"})
    ]
    ids = sorted(hit["id"] for each in listings for hit in memory.search(**each)["results"])
    return [
        ("get", {"ids": ids, "history": True}),
        ("get", {"key": "staging", "project": "old-shop"}),
        *(("explore", {"view": "timeline", "id": id}) for id in (kept, new, restored)),
        ("explore", {"view": "timeline", "session": session}),
        ("fact", {"subject": "Ada", "valid_at": "all", "project": "shop"}),
        ("instructions", {"project": "shop"}),
    ], erased


def write(folder, box):
    with box.client("shop", name="codex") as memory:
        calls, erased = fill(memory)
        asked = {"action": "create", "name": "sample", "grants": ["shop=read"]}
        expected = {
            "answers": [[tool, given, memory.call(tool, given)] for tool, given in calls],
            "erased": erased,
            "token": memory.call("token", asked)["token"],
        }
        eventually(lambda: box.query("SELECT 1 FROM changes WHERE action = 'use'"))
        memory.call("export", {"path": str(folder / "export.jsonl")})
    box.stop()
    box.query("VACUUM INTO ?", str(box.folder / "sample.db"))
    (folder / "memory.db.gz").write_bytes(gzip.compress((box.folder / "sample.db").read_bytes()))
    text = json.dumps(expected, ensure_ascii=False, separators=(",", ":"))
    (folder / "expected.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    (target := Path(sys.argv[1]).resolve()).mkdir()
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(Path(scratch))) as sandbox:
        write(target, sandbox)
