"""Export and import through real daemons."""

import json

import pytest

from memwell import MemwellError
from tests.backup.stores import imported, stored
from tests.cli.commands import result, text

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def exported(client, path, **arguments):
    client.call("export", {"path": str(path), **arguments})
    return path


def test_a_project_moves_to_another_home_and_erasing_follows_it(shared, memory, project, box):
    kept = memory.remember("Gauges are read at dawn", key="gauges", private_to="ines")["id"]
    memory.revise(kept, content="Gauges are read at dusk")
    doomed = memory.remember("The safe is behind the timbuktu poster")["id"]
    memory.link(doomed, "needs", memory.remember("Posters fade")["id"])
    memory.feedback(doomed, "stale", note="timbuktu has moved")
    memory.checkpoint(goal="Calibrate the gauges")
    shared.client(project[::-1]).remember("Another project's business")
    older = box.user_home / "older.jsonl"
    assert "Exported 3 memories" in text(shared, "export", older, "--project", project)
    assert "business" not in older.read_text()
    rehearsed, first = (result(box, "import", older, *flag) for flag in (["--dry-run"], []))
    assert rehearsed | {"dry_run": False} == first
    assert (first["format"], first["created"], first["revised"]) == ("memwell", 3, 1)
    there = box.client(project)
    assert there.get(kept, doomed, history=True) == memory.get(kept, doomed, history=True)
    assert "Calibrate the gauges" in there.recall()["text"]
    assert "0 new memories" in text(box, "import", older)

    memory.forget(doomed, action="erase")
    assert imported(memory, older)["records"] == 0
    assert not shared.files_holding("timbuktu")
    newer = exported(memory, box.user_home / "newer.jsonl", project=project)
    assert imported(there, newer, dry_run=True)["erased"] == 1
    assert box.files_holding("timbuktu")
    assert imported(there, newer)["erased"] == 1
    assert imported(there, older)["records"] == 0
    assert not box.files_holding("timbuktu")


def test_scratch_and_a_kept_credential_stay_on_this_machine(box):
    box.set(secrets_keep_credentials="true")
    client = box.client()
    id = client.remember(f"The deploy token is {TOKEN}", kind="credential")["id"]
    assert TOKEN in str(client.get(id))
    client.remember("only for this session", kind="scratch")
    for name in ("all.jsonl", "all.md"):
        written = exported(client, box.folder / name).read_text()
        assert "The deploy token is" in written
        assert TOKEN not in written and "only for this" not in written


def test_markdown_shows_what_holds_and_keeps_text_as_text(memory, project, tmp_path):
    memory.remember("Use oak for piers", kind="decision", title="<b>Wood</b>", tags=["pier"])
    memory.remember("# Not a heading\n```\n<script>", kind="note")
    memory.forget(memory.remember("Use pine")["id"])
    memory.fact("pier", "made_of", "oak")
    page = exported(memory, tmp_path / "notes.md", project=project).read_text()
    assert "### decision\n\n#### \\<b\\>Wood\\</b\\>" in page and "\nUse oak for piers\n" in page
    assert "````\n# Not a heading\n```\n<script>\n````" in page
    assert "- pier made of oak" in page and "pine" not in page


def test_a_damaged_export_gives_what_it_can_and_names_the_rest(machine, box, project, tmp_path):
    store = machine()
    for content in ("first", "second", "third", "fourth", "fifth"):
        store.remember(content, project)
    header, named, *lines, _ = map(json.loads, store.export().read_text().splitlines())
    lines[1]["data"]["importance"] = 10**30
    lines[2]["data"]["content"] = f"third, with {TOKEN}"
    lines[3]["data"]["project"] = "a" * 13
    lines[4]["action"] = "polish"
    saved = "\r\n".join(json.dumps(line, sort_keys=True) for line in [header, named, *lines])
    (path := tmp_path / "edited.txt").write_text(saved + '\r\n{"id": "cu', "utf-16")
    client = box.client(project)
    tally = imported(client, path)
    errors = [(error["line"], error["message"]) for error in tally["errors"]]
    assert (tally["waiting"], tally["warnings"][0]["code"]) == (1, "records_waiting")
    told = {warning["code"] for warning in client.status()["warnings"]}
    assert told >= {"records_waiting", "records_set_aside"}
    causes = [(4, "range"), (7, "polish"), (8, "no record"), (8, "last line")]
    for (line, message), (expected, cause) in zip(errors, causes, strict=True):
        assert line == expected and cause in message
    assert len(stored(client)) == 2 and not box.files_holding(TOKEN)


@pytest.mark.parametrize("rest", [{}, {"remotes": [], "project": {"name": "shop"}}])
def test_a_later_format_is_refused_as_such(memory, tmp_path, rest):
    (path := tmp_path / "later.jsonl").write_text(json.dumps({"memwell_export": 3, **rest}))
    with pytest.raises(MemwellError) as refusal:
        imported(memory, path)
    assert refusal.value.code == "newer_format"


def test_fields_that_a_later_version_added_pass_through(machine, shared, project, tmp_path):
    store = machine()
    store.remember("Gauges are read at dawn", project)
    lines = list(map(json.loads, store.export().read_text().splitlines()))
    lines[2]["data"]["mood"] = "calm"
    (path := tmp_path / "later.jsonl").write_text(
        "\n".join(json.dumps(line | {"signature": "x" * 64}) for line in lines)
    )
    client = shared.client(project)
    assert imported(client, path)["errors"] == []
    assert list(stored(client)) == ["Gauges are read at dawn"]
    again = exported(client, tmp_path / "again.jsonl", project=project)
    assert '"mood":"calm"' in again.read_text()


def test_over_mcp_files_stay_in_the_homes_own_folders(shared, project, tmp_path):
    agent = shared.shim("--json", "--tools", "admin", "--project", project)
    agent.json("remember", content="Gauges are read at dawn")
    path = agent.json("export", path=f"{project}.jsonl", project=project)["path"]
    assert path == str(shared.home.folder / "exports" / f"{project}.jsonl")
    assert agent.json("import", path=f"{project}.jsonl")["records"] == 0
    assert agent.json("backup")["path"].startswith(str(shared.home.folder / "backups"))
    (outside := tmp_path / "rows.jsonl").write_text('{"content": "From outside"}')
    (shared.home.folder / "exports" / "link.jsonl").symlink_to(outside)
    for tool in ("import", "export", "backup"):
        for named in (str(outside), "../config.toml", "../exports/link.jsonl", "."):
            assert agent.error(tool, path=named)["code"] == "forbidden"
    assert agent.error("export", path=f"{project}.jsonl")["code"] == "conflict"
    assert agent.error("import", path="x", format="agents")["field"] == "format"
