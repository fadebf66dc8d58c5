"""Other tools' files, as those tools write them and as people then save them."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell import MemwellError
from tests.backup.stores import imported, stored

SAMPLES = Path(__file__).parents[1] / "data" / "peers"
FILES = {
    "server-memory.jsonl": "server-memory",
    "memory-service.json": "mcp-memory-service",
    "mem0.json": "mem0",
    "rows.json": "json",
    "mem0-export.md": "mem0",
    "simple-memory.json": "simple-memory",
    "notes/tides.md": "basic-memory",
    "instructions.md": "instructions",
    "memories.csv": "csv",
}


def copy_of(sample, folder, encode=str.encode):
    path = folder / Path(sample).name.replace("instructions", "CLAUDE")
    path.write_bytes(encode((SAMPLES / sample).read_text()))
    return path


def database(path, script):
    with closing(apsw.Connection(str(path))) as db:
        db.execute(script).fetchall()
    return path


@pytest.mark.parametrize("sample", FILES)
def test_a_file_saved_on_windows_is_the_same_file(memory, tmp_path, sample):
    windows = copy_of(sample, tmp_path, lambda text: text.replace("\n", "\r\n").encode("utf-16"))
    first = imported(memory, windows)
    assert (first["format"], first["rejected"]) == (FILES[sample], 0)
    assert any("é" in str(content) or "è" in str(content) for content in stored(memory))
    again = imported(memory, copy_of(sample, tmp_path))
    assert (again["created"], again["revised"]) == (0, 0)
    assert again["duplicates"] == first["created"] + first["revised"]


def test_the_reference_servers_relations_become_facts(memory):
    imported(memory, SAMPLES / "server-memory.jsonl")
    assert set(stored(memory)) == {
        "Inès Duval: Runs the harbour office",
        "Inès Duval: Prefers calls before noon",
        "Tide Board: project",
        "Inès Duval works on Tide Board",
    }
    [fact] = memory.fact("Inès Duval")["facts"]
    assert (fact["predicate"], fact["object"]) == ("works_on", "Tide Board")


def test_a_broken_line_is_reported_and_the_rest_go_in(memory, tmp_path):
    path = copy_of("server-memory.jsonl", tmp_path, lambda text: text[:-20].encode())
    result = imported(memory, path)
    assert (result["created"], [error["line"] for error in result["errors"]]) == (3, [3])


def test_the_memory_services_database_and_export_are_one_source(memory, tmp_path):
    path = database(
        tmp_path / "sqlite_vec.db",
        """PRAGMA journal_mode = wal;
        CREATE TABLE memories (content_hash, content, tags, memory_type, metadata, created_at,
                               deleted_at);
        INSERT INTO memories VALUES
        ('a1', 'Tide tables are fetched at 04:00', 'tides,cron', 'decision', '{"a": 1}',
         1739457000.5, NULL),
        ('c3', 'Deleted there', '', NULL, NULL, 1739457000, 1739457001)""",
    )
    assert imported(memory, path)["skipped"] == {"deleted there": 1}
    assert [file.name for file in tmp_path.iterdir()] == [path.name]
    [note] = stored(memory).values()
    assert (note["kind"], note["tags"], note["metadata"]) == (
        "decision",
        ["tides", "cron"],
        {"a": 1},
    )
    assert note["observed_at"] == "2025-02-13T14:30:00.500Z"
    assert imported(memory, SAMPLES / "memory-service.json")["created"] == 1


def test_a_later_mem0_export_revises_what_changed(memory, tmp_path):
    imported(memory, SAMPLES / "mem0.json")
    results = json.loads((SAMPLES / "mem0.json").read_text())["results"]
    results[0]["memory"] = "Sails a 9 m ketch"
    (path := tmp_path / "later.json").write_text(json.dumps(results))
    assert imported(memory, path)["revised"] == 1
    notes = stored(memory)
    assert set(notes) == {"Sails a 9 m ketch", "Takes café without sugar"}
    assert notes["Sails a 9 m ketch"]["metadata"] == {"user_id": "ines"}
    assert notes["Takes café without sugar"]["kind"] == "preference"


def test_json_pasted_with_its_fence_is_read(memory, tmp_path):
    path = copy_of("mem0.json", tmp_path, lambda text: f"```json\n{text}```".encode())
    assert imported(memory, path)["created"] == 2


def test_a_rule_inside_a_mem0_block_is_text(memory):
    imported(memory, SAMPLES / "mem0-export.md")
    note = stored(memory)["Heights are stored in centimetres.\n\n---\n\nMetres lost precision."]
    assert (note["kind"], note["files"]) == ("decision", ["src/tides.py", "src/moon.py"])


def test_claude_mem_keeps_its_projects_and_leaves_out_what_is_sensitive(shared, project, tmp_path):
    database(
        tmp_path / "claude-mem.db",
        f"""CREATE TABLE observations (id INTEGER PRIMARY KEY, project, type, title, narrative,
                                       facts, concepts, files_modified, created_at_epoch);
        CREATE TABLE session_summaries (project, request, next_steps);
        INSERT INTO observations VALUES
        (1, '{project}', 'bugfix', 'Gauge drift', 'The offset was added twice.',
         '["It is 4 cm, not 8"]', '["gotcha"]', '["src/gauge.py"]', 1739457000000),
        (2, '{project}', 'sensitive', 'Salaries', 'Not for sharing', NULL, NULL, NULL, 1);
        INSERT INTO session_summaries VALUES ('{project}', 'Mend the gauge', 'Recalibrate')""",
    )
    result = imported(shared.client("elsewhere"), tmp_path)
    assert (result["projects"], result["skipped"]) == ([project], {"marked as sensitive": 1})
    notes = stored(shared.client(project))
    fix = notes.pop("The offset was added twice.\n\n- It is 4 cm, not 8")
    assert (fix["title"], fix["files"]) == ("Gauge drift", ["src/gauge.py"])
    assert (fix["kind"], fix["tags"]) == ("milestone", ["bugfix", "gotcha"])
    assert list(notes) == ["Request: Mend the gauge\nNext steps: Recalibrate"]


def test_simple_memory_keeps_history_state_and_links(shared, memory):
    assert imported(memory, SAMPLES / "simple-memory.json")["skipped"] == {"deleted there": 2}
    [port] = memory.get(key="gauge.port", history=True)["memories"]
    assert (port["content"], port["revision"], port["importance"]) == ({"port": 8082}, 2, 5)
    assert "8081" in str(port["history"]) and not port.get("sources")
    archived = stored(memory)["The café's gauge is read by hand"]
    assert archived["state"] == "archived"
    links = shared.query(
        "SELECT relation, target FROM links WHERE ? IN (source, target)", port["id"]
    )
    assert links == [("replaces_reading", archived["id"])]


def test_basic_memory_notes_give_prose_observations_and_relations(memory):
    assert imported(memory, SAMPLES / "notes")["format"] == "basic-memory"
    notes = stored(memory)
    assert set(notes) == {
        "# Tide Tables\n\nThey are printed for the café every week.\n\n- [ ] Ask about larger type",
        "Store heights in centimetres #units (metres lost precision)",
        "The #north gauge reads high",
        "Tide Tables needs Gauge Readings",
        "She maintains the [[Tide Tables]].",
        "Inès links to Tide Tables",
    }
    decision = notes["Store heights in centimetres #units (metres lost precision)"]
    assert (decision["kind"], decision["tags"]) == ("decision", ["units", "harbour"])


def test_spaces_at_the_ends_of_a_notes_lines_change_nothing(memory, tmp_path):
    imported(memory, SAMPLES / "notes" / "tides.md")
    spaced = copy_of("notes/tides.md", tmp_path, lambda text: text.replace("\n", " \n").encode())
    assert imported(memory, spaced)["duplicates"] == 4


def test_a_websites_pages_are_not_taken_for_notes(memory, tmp_path):
    (page := tmp_path / "about.md").write_text("---\nlayout: page\npermalink: /about/\n---\nHello")
    assert imported(memory, page)["format"] == "files"


def test_each_rule_of_an_instruction_file_goes_to_its_repository(shared, memory, project):
    folder = shared.repository(f"repository-{project[::-1]}")
    shutil.copy(SAMPLES / "instructions.md", folder / "AGENTS.md")
    assert imported(memory, folder / "AGENTS.md")["projects"] == [folder.name]
    assert {text: note["title"] for text, note in stored(shared.client(folder)).items()} == {
        "Run `make check` before a commit": "Testing",
        "Never mock the café's gauge\n  - it has a simulator": "Testing",
        "Start the simulator with:\n\n```sh\n# not a heading\n\nmake gauge\n```": "Testing",
        "Prefer, in this order:\n1. plain functions\n2. small classes": "Style",
    }


def test_a_database_that_cannot_be_imported_is_told_the_way_that_works(shared, memory, tmp_path):
    theirs = database(
        tmp_path / "memory.db", "CREATE TABLE spaces (id); CREATE TABLE memories (id)"
    )
    with pytest.raises(MemwellError, match="memoryctl export"):
        imported(memory, theirs)
    with pytest.raises(MemwellError, match="memctl restore"):
        imported(memory, shared.home.database)


@pytest.mark.parametrize("opening", ["<!-- memwell:start -->", "<!-- to do"])
def test_rules_after_a_block_that_never_closes_are_not_dropped_in_silence(
    machine, tmp_path, opening
):
    (path := tmp_path / "AGENTS.md").write_text(f"- Use tabs\n\n{opening}\n\n- Never force-push\n")
    done = machine().call("import", path=str(path), project="shop")
    assert (done["created"], [error["line"] for error in done["errors"]]) == (1, [3])


def test_an_import_says_once_that_it_stored_what_a_search_leaves_out(machine, tmp_path):
    (path := tmp_path / "tastes.csv").write_text(
        "content,private_to\nLikes tea,ana\nLikes rum,bo\n"
    )
    store = machine()
    done = store.call("import", path=str(path), project="global")
    assert [warning["code"] for warning in done["warnings"]] == ["private"]
    assert len(store.call("search", query="likes", private_to="*")["results"]) == 2
