"""`memctl import` on transcripts and chat exports."""

import gzip
import json
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell_daemon.importers.transcripts.marks import signature
from tests.importers.transcript_files import (
    ANSWER,
    ASK,
    DOCUMENTS,
    GEMINI_HEADER,
    LOGS,
    claude,
    codex,
    codex_message,
    gemini,
    jsonl,
    write,
)

DECISION = "We decided to use SQLite because it needs no server."
FILES = [(client, jsonl(records)) for client, records in LOGS.items()] + [
    (client, json.dumps(document, indent=1)) for client, document in DOCUMENTS.items()
]


def imported(memory, project, path):
    return memory.call("import", {"path": str(path), "project": project})


def texts(memory, **narrowing):
    return sorted(hit["text"] for hit in memory.search(limit=100, **narrowing)["results"])


@pytest.mark.parametrize(("client", "text"), FILES, ids=[client for client, _ in FILES])
def test_turns_are_found_with_their_neighbours_and_stored_once(
    memory, project, tmp_path, client, text
):
    path = write(tmp_path / "any-name", text)
    first, second = imported(memory, project, path), imported(memory, project, path)
    assert (first["format"], first["created"], first["rejected"]) == (client, 2, 0)
    assert (second["created"], second["duplicates"]) == (0, 2)
    hit = memory.search("tide tables", kind="turn")["results"][0]
    [turn] = memory.get(hit["id"], neighbours=1)["memories"]
    assert (turn["content"], turn["speaker"], turn["author"]) == (ASK, "user", client)
    assert [after["content"] for after in turn["after"]] == [ANSWER]


def test_a_statement_is_linked_to_its_turn_and_kept_once(shared, memory, project, tmp_path):
    turns = [
        claude("user", f"Hello there. {DECISION}", uuid="a"),
        claude("assistant", DECISION, uuid="b", timestamp="2026-03-05T00:00:00Z"),
        claude("user", "TODO: add retries to the uploader", uuid="c", timestamp="2020-01-01"),
    ]
    assert imported(memory, project, write(tmp_path / "s.jsonl", turns))["distilled"] == 1
    [hit] = memory.search(kind="decision")["results"]
    [kept] = memory.get(hit["id"])["memories"]
    assert (kept["content"], kept["origin"], kept["branch"]) == (DECISION, "user", "cache")
    assert kept["observed_at"].startswith("2026-03-04")
    [(turn,)] = shared.query("SELECT target FROM links WHERE source = ?", hit["id"])
    assert memory.get(turn)["memories"][0]["content"] == f"Hello there. {DECISION}"


def test_a_long_turn_is_kept_whole_in_linked_chunks(shared, memory, project, tmp_path):
    long = " ".join(f"Reading {number} is steady." for number in range(1000))
    imported(memory, project, write(tmp_path / "s.jsonl", [claude("user", long, uuid="a")]))
    ids = [hit["id"] for hit in memory.search()["results"]]
    [last] = memory.get(ids[0], neighbours=20)["memories"]
    chunks = [*last.get("before", []), last, *last.get("after", [])]
    assert len(chunks) == 3
    assert "".join(chunk["content"] for chunk in chunks) == long
    links = shared.query("SELECT relation, target FROM links WHERE source = ?", chunks[1]["id"])
    assert links == [("continues", chunks[0]["id"])]


def test_bad_records_are_counted_and_do_not_fail_the_command(shared, project, tmp_path):
    first, second = (json.dumps(record) for record in LOGS["claude-code"])
    lines = [first, "{not json", '{"type": "hologram"}', second, second[:40]]
    done = shared.memctl("import", write(tmp_path / "s.jsonl", "\n".join(lines)), "-p", project)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        f"Stored 2 new memories in {project}.",
        "Skipped 2: a broken or cut record.",
        "Skipped 1: an unknown kind of record.",
    ]


def test_a_page_that_quotes_a_record_is_no_transcript(memory, project, tmp_path):
    path = write(tmp_path / "formats.txt", "A record:\n" + jsonl(LOGS["claude-code"]))
    assert imported(memory, project, path)["format"] != "claude-code"


def test_agents_transcripts_are_filed_by_project_and_read_incrementally(box):
    shop, vault = box.repository("shop"), box.repository("vault")
    box.set(hooks_capture_except="vault")
    home, elsewhere = box.user_home, box.folder / "codex-home"

    def session(name, folder, *said):
        turns = [claude("user", s, uuid=f"{name}{s}", cwd=str(folder)) for s in said]
        write(home / f".claude/projects/-x/{name}.jsonl", turns)

    def chat(*records):
        write(home / ".gemini/tmp/shop/chats/session-1.jsonl", [GEMINI_HEADER, *records])

    def run(*flags):
        done = box.memctl(
            "import", "--agents", "--json", *flags, env={"CODEX_HOME": "~/../codex-home"}
        )
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)

    session("a", shop, "Price the carts")
    session("b", shop / ".worktrees/removed", "Weigh the parcels")
    session("c", vault, "Count the ingots")
    write(home / ".gemini/tmp/shop/.project_root", str(shop))
    chat(gemini("a", "user", "Draw the logo"), gemini("b", "user", "Make the logo red"))
    rollout = [codex("session_meta", id="r", cwd="/gone/tides"), codex_message("user", ASK)]
    write(elsewhere / "sessions/2026/03/04/rollout-r.jsonl", rollout)

    assert run("--dry-run")["created"] == 5
    first = run()
    assert (first["created"], sorted(first["projects"])) == (5, ["shop", "tides"])
    again = run()
    assert (again["created"], again["duplicates"]) == (0, 0)

    session("a", shop, "Price the carts", "Round the prices")
    undone = [gemini("b", "user", "Make the logo red"), {"$rewindTo": "b"}]
    chat(gemini("a", "user", "Draw the logo"), *undone, gemini("c", "user", "Make the logo blue"))
    assert run()["created"] == 2
    assert {"Round the prices", "Weigh the parcels", "Make the logo blue"} < set(
        texts(box.client("shop"))
    )
    assert not box.files_holding("ingots")


def test_what_format_1_had_read_is_read_once_more(box):
    path = write(box.user_home / ".claude/projects/-x/s1.jsonl", LOGS["claude-code"])
    sample = Path(__file__).parents[1] / "promises/format1/memory.db.gz"
    box.home.create()
    box.home.database.write_bytes(gzip.decompress(sample.read_bytes()))
    with closing(apsw.Connection(str(box.home.database))) as db:
        db.execute("INSERT INTO transcripts VALUES (?, ?, 2, 'b', 1)", (str(path), signature(path)))

    first, second = (json.loads(box.memctl("import", "--agents", "--json").stdout) for _ in "12")

    assert (first["exchanges"], second["exchanges"], second["duplicates"]) == (1, 0, 0)
    assert box.query("SELECT state FROM sessions WHERE external_id = 's1'") == [("ended",)]
