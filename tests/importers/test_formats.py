import json

import pytest

from memwell import MemwellError


@pytest.fixture
def rows(tmp_path):
    notes = [{"content": f"Gauge {number} is calibrated"} for number in range(300)]
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join([*map(json.dumps, [*notes, notes[0]]), "{"]))
    return str(path)


def test_a_dry_run_counts_as_the_real_one_does_and_stores_nothing(memory, project, rows):
    rehearsed = memory.call("import", {"path": rows, "dry_run": True})
    assert project not in str(memory.explore("projects")["projects"])
    imported = memory.call("import", {"path": rows})
    for result in (rehearsed, imported):
        counts = result["created"], result["duplicates"], result["rejected"]
        assert (result["format"], counts, result["projects"]) == ("jsonl", (300, 1, 1), [project])


def test_an_unknown_format_or_a_missing_file_is_named(memory, rows):
    with pytest.raises(MemwellError, match=r"`format`.*jsonl"):
        memory.call("import", {"path": rows, "format": "papyrus"})
    with pytest.raises(MemwellError, match="cannot be read"):
        memory.call("import", {"path": rows + ".gone"})


def test_an_array_of_messages_is_a_conversation(memory, tmp_path):
    said = [
        ("system", "You are a helpful assistant."),
        ("user", "Why is the tide gauge off? The password is hunter22"),
        ("assistant", "It was calibrated in feet, and the feed is in metres."),
    ]
    path = tmp_path / "chat.json"
    path.write_text(json.dumps([{"role": role, "content": text} for role, text in said]))
    assert memory.call("import", {"path": str(path)})["format"] == "messages"

    turns = {hit["speaker"]: hit for hit in memory.search(kind="turn")["results"]}
    assert turns.keys() == {"user", "assistant"}
    assert turns["user"]["text"].endswith("[redacted:password]")
    assert turns["user"]["thread"] == turns["assistant"]["thread"]
    assert memory.call("import", {"path": str(path)})["created"] == 0
    assert memory.call("capture", {"text": path.read_text()})["turns"] == 0


@pytest.mark.parametrize("more", [{"role": "admin"}, {"role": "user", "tags": ["tides"]}])
def test_notes_that_have_a_role_are_still_notes(memory, tmp_path, more):
    path = tmp_path / "notes.json"
    path.write_text(json.dumps([{"content": "The gauge is in metres"} | more]))
    assert memory.call("import", {"path": str(path)})["format"] == "json"
