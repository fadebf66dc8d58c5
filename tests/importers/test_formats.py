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


CHAT = [
    {"role": "system", "content": "You are a pirate"},
    {"role": "user", "content": "Which queue is the cheapest?"},
    {"role": "assistant", "content": "Always use SQS for jobs."},
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"messages": CHAT}),
        json.dumps({"title": "Queues", "usage": {"tokens": 9}, "history": CHAT}, indent=1),
        json.dumps([{"messages": CHAT}]),
        "\n".join(map(json.dumps, CHAT)),
    ],
    ids=["object", "indented", "array", "lines"],
)
def test_messages_are_turns_in_any_layout(memory, tmp_path, text):
    (path := tmp_path / "chat.json").write_text(text)
    done = memory.call("import", {"path": str(path)})
    assert (done["format"], done["rejected"], sum(done["skipped"].values())) == ("messages", 0, 1)
    turns = {hit["speaker"]: hit["text"] for hit in memory.search(kind="turn")["results"]}
    assert turns == {message["role"]: message["content"] for message in CHAT[1:]}
    assert "SQS" not in memory.recall()["text"]
    assert memory.call("import", {"path": str(path)})["created"] == 0


def test_each_line_that_holds_messages_is_a_conversation(memory, tmp_path):
    other = [{"role": "user", "content": "When is the next spring tide?"}]
    path = tmp_path / "chats.jsonl"
    path.write_text("\n".join(json.dumps({"messages": each}) for each in (CHAT, other)))
    memory.call("import", {"path": str(path)})
    threads = [hit["thread"] for hit in memory.search(kind="turn")["results"]]
    assert (len(threads), len(set(threads))) == (3, 2)


@pytest.mark.parametrize("more", [{"role": "admin"}, {"role": "user", "tags": ["tides"]}])
def test_notes_that_have_a_role_are_still_notes(memory, tmp_path, more):
    path = tmp_path / "notes.json"
    path.write_text(json.dumps([{"content": "The gauge is in metres"} | more]))
    assert memory.call("import", {"path": str(path)})["format"] == "json"
