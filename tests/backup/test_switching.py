"""The files that people bring when they switch: their words, their dates, and what is refused."""

import gzip
import json
import zipfile

import pytest

from memwell import MemwellError
from tests.backup.test_peers import SAMPLES, database
from tests.importers.transcript_files import ASK, DOCUMENTS, LOGS, claude, jsonl, write

NOTE = "---\ntitle: Call\ntype: note\npermalink: call\n{}---\n"
ROWS = [{"content": "Deploys are on Tuesdays"}, {"content": "Logs are in UTC"}]
AT = "2025-02-13T14:30:00.000Z"


class Store:
    def __init__(self, machine, folder):
        self.machine, self.folder = machine, folder

    def take(self, name, text=None, **arguments):
        path = self.folder / name if text is None else write(self.folder / name, text)
        return self.machine.call("import", path=str(path), **{"project": "shop"} | arguments)

    def held(self):
        """The whole memories, by their content."""
        asked = {"project": "shop", "state": "all", "limit": 100, "budget": 50_000}
        ids = [hit["id"] for hit in self.machine.call("search", **asked)["results"]]
        found = self.machine.call("get", ids=ids, budget=50_000)["memories"]
        return {str(memory["content"]): memory for memory in found}


@pytest.fixture
def store(machine, tmp_path):
    return Store(machine(), tmp_path / "brought")


def test_an_observation_keeps_each_word_with_a_hash(store):
    said = [
        "The accent is #ff6600 and the text is #FFFFFF",
        "Alerts go to #ops",
        "Alerts go to #dev",
        "Headers start with #pragma once (see #412)",
    ]
    store.take("call.md", NOTE.format("") + "".join(f"- [design] {line}\n" for line in said))
    held = store.held()
    assert set(held) == set(said)
    assert (held[said[0]]["tags"], held[said[1]]["tags"]) == (["design"], ["design", "ops"])


def test_an_observation_that_format_1_cut_is_mended_and_an_erased_one_stays_erased(store):
    note = NOTE.format("") + "- [design] The accent is{}\n- [design] The text is{}\n"
    store.take("cut.md", note.format("", ""))
    store.machine.call("forget", ids=[store.held()["The text is"]["id"]], action="erase")
    for name, revised in (("whole.md", 1), ("again.md", 0)):
        done = store.take(name, note.format(" #ff6600", " #FFFFFF"))
        assert (done["created"], done["revised"]) == (0, revised)
    assert list(store.held()) == ["The accent is #ff6600"]


def test_lines_that_only_look_like_observations_or_relations_stay_in_the_prose(store):
    prose = """- [00:01:12] Ana opened the meeting
- [Ana 10:15] We are late
- [2026-01-08] Budget agreed
- [1] A footnote
- [/] Half done
- We talked about this in [[Budget Plan]]
- See [[Budget Plan]]"""
    rest = """
- [idea] Print the tables
  in larger type
- part_of [[Planning]] (since March)

## Relations
- goes well with [[Tea]]
"""
    store.take("call.md", NOTE.format("") + prose + rest)
    assert set(store.held()) == {
        prose,
        "Call links to Budget Plan",
        "Print the tables in larger type",
        "Call part of Planning (since March)",
        "Call goes well with Tea",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("diary.md", f"---\ndate: {AT}\n---\n# Monday\nTides\n# Tuesday\nMore tides\n"),
        ("diary.md", f"---\ntitle: A: b\ndate: '{{{{date}}}}'\nCreated: \"{AT}\"\n---\nTides\n"),
        ("diary.md", f"---\ncreated: 2020-01-01\nupdatedAt: {AT}\n---\nTides\n"),
        ("call.md", NOTE.format(f"date: {AT}\n") + "Tides\n- [fact] Two a day\n"),
        ("style.mdc", f"---\ncreated: {AT}\n---\n- Use tabs\n"),
        ("rows.json", json.dumps([{"content": "Tides", "createdAt": AT}])),
        ("rows.jsonl", json.dumps({"content": "Tides", "created_at": 1739457000})),
        ("mem0.json", json.dumps([{"id": "a", "memory": "Tides", "createdAt": AT}])),
        (
            "graph.jsonl",
            json.dumps({"type": "entity", "name": "A", "entityType": "b", "createdAt": AT}),
        ),
    ],
)
def test_the_date_in_a_file_is_the_memorys(store, name, text):
    store.take(name, text)
    assert {memory["observed_at"] for memory in store.held().values()} == {AT}


def test_a_databases_camel_case_date_is_the_memorys(store):
    store.folder.mkdir()
    script = f"CREATE TABLE notes (id, text, createdAt); INSERT INTO notes VALUES (1, 'A', '{AT}')"
    store.take(database(store.folder / "bot.db", script).name)
    assert store.held()["A"]["observed_at"] == AT


def test_a_mem0_memory_expires_when_it_did_there(store):
    store.take("mem0.json", json.dumps([{"memory": "In Porto", "expiration_date": "2099-08-31"}]))
    assert store.held()["In Porto"]["expires_at"] == "2099-08-31T23:59:59.000Z"


def test_what_another_tool_knew_is_no_open_bug_unless_it_says_so(store):
    said = ["The export crashes when the disk is full", "TODO: renew the certificate"]
    store.take("mem0.json", json.dumps([{"memory": text} for text in said]))
    assert [store.held()[text]["kind"] for text in said] == ["fact", "todo"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=1),
        "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
        "".join(json.dumps(row, indent=1) for row in ROWS),
        json.dumps({"version": 2, "about": {"by": "me"}, "memories": ROWS}),
        json.dumps({"description": "Mine", "memories": ROWS}, indent=1),
        json.dumps([row["content"] for row in ROWS], indent=1),
        json.dumps([{"id": 1, "text": row["content"], "source": {"a": 1}} for row in ROWS]),
        f"```json\n{jsonl(ROWS)}```\n",
        f"```json\n{json.dumps([row['content'] for row in ROWS])}\n```\n",
        json.dumps({"data": {"memories": ROWS}}),
        json.dumps([ROWS[0], ROWS[1]["content"]]),
        jsonl({"id": 1, "Text": row["content"], "stars": 3} for row in ROWS),
    ],
)
def test_rows_are_read_in_any_layout_of_json(store, text):
    assert store.take("notes.json", text)["rejected"] == 0
    assert set(store.held()) == {row["content"] for row in ROWS}


def test_a_json_document_in_a_code_page_keeps_its_accents(store):
    text = "Inès takes her café crème at the harbour"
    write(store.folder / "a.json", "").write_bytes(f'[{{"content": "{text}"}}]'.encode("cp1252"))
    store.take("a.json")
    assert list(store.held()) == [text]


def test_spaces_after_front_matter_make_no_heading_of_it(store):
    store.take("diary.md", "--- \nmood: calm \n--- \n# Monday \nTides\n")
    assert store.held()["# Monday \nTides"]["title"] == "diary.md::Monday"


@pytest.mark.parametrize("name", ["kept", "kept/feedback_tests.md", "STYLE.MDC"])
def test_rules_and_an_agents_notes_are_known_away_from_their_place(store, name):
    rule = "Tests hit a real database."
    front = "---\nname: Tests\ndescription: No mocks\ntype: feedback\n---\n"
    write(store.folder / "kept" / "feedback_tests.md", front + rule)
    write(store.folder / "kept" / "MEMORY.md", "- [Tests](feedback_tests.md) - no mocks")
    write(store.folder / "STYLE.MDC", f"- {rule}")
    assert (store.take(name)["format"], list(store.held())) == ("instructions", [rule])


@pytest.mark.parametrize("name", [".cursorrules", ".roorules-code", "memory-bank/activeContext.md"])
def test_a_rule_that_is_written_as_a_heading_is_kept(store, name):
    store.take(name, "# Never push to main\n# Testing\n# Always be brief\n## Style\n- Use tabs\n")
    assert set(store.held()) == {"Never push to main", "Use tabs"}


def test_a_folders_rules_become_notes_of_a_project_that_has_no_folder(store):
    write(store.folder / "CLAUDE.md", "- Never push to main")
    write(store.folder / "a.py", "height = 100")
    store.take(".")
    assert store.held()["Never push to main"]["kind"] == "preference"


SECRET = "Hq7Zp2Lx9Vt4Mn8Kc3Rd"
PRIVATE = f"<private>\n\n## Staff\n\n- [fact] {SECRET} is ill\n\n</private>\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("page.md", f"# Logins\n\n{'word ' * 795}\n\nPassword:\n\n{SECRET}\n"),
        ("page.md", f"# Logins\n\nUse `<private>` here.\n\n{PRIVATE}"),
        ("call.md", NOTE.format("") + PRIVATE),
        ("call.md", NOTE.format("") + f"- [fact] The password is below\n\n{SECRET}\n"),
    ],
    ids=["long section", "private section", "private observation", "after an observation"],
)
def test_a_file_is_redacted_before_it_is_cut_up(store, name, text):
    store.take(name, f"{text}\n# Tides\n\nHigh at noon.\n")
    held = str(store.held())
    assert SECRET not in held
    assert "High at noon." in held
    assert store.take(name)["created"] == 0


def test_a_terminals_colours_are_not_a_turns_words(store):
    store.take("a.jsonl", [claude("user", "Why does \x1b[31mtest_gauge\x1b[0m fail?")])
    assert "Why does test_gauge fail?" in store.held()


def test_a_foreign_rows_other_fields_are_kept_but_a_misspelt_argument_is_rejected(store):
    rows = [{"text": "Tides", "session_id": 7}, {"content": "Likes rum", "privat_to": "bo"}]
    done = store.take("notes.json", json.dumps(rows, indent=1))
    assert [(e["line"], "`private_to`" in e["message"]) for e in done["errors"]] == [(6, True)]
    assert store.held()["Tides"]["metadata"] == {"session_id": 7}
    assert store.take("own.jsonl", [{"content": "Tea", "colour": "red"}])["rejected"] == 1


@pytest.mark.parametrize("first", ["{", "[1, 2]", "oops"])
def test_json_lines_whose_first_is_broken_are_still_lines(store, first):
    done = store.take("notes.jsonl", f"{first}\n{jsonl(ROWS)}")
    assert (done["format"], done["created"], done["errors"][0]["line"]) == ("jsonl", 2, 1)


def test_engrams_export_keeps_types_times_and_projects_and_a_later_one_revises(store):
    text = (SAMPLES / "engram.json").read_text()
    done = store.take("engram.json", text)
    assert (done["created"], sorted(done["skipped"].values())) == (3, [1, 1, 1])
    held = store.held()
    fix = held["The offset was added twice"]
    assert (fix["kind"], fix["title"], fix["observed_at"]) == ("milestone", "Gauge drift", AT)
    assert held["Prefers calls before noon"]["personal"]
    assert held["Mended the café's gauge"]["kind"] == "note"
    assert store.take("later.json", text.replace("twice", "thrice"))["revised"] == 1
    assert store.take("engram.json", project=None)["projects"] == ["harbour"]


@pytest.mark.parametrize(
    ("format", "own"),
    [
        ("mem0", {"memory": "Delta is pink"}),
        ("claude-mem", {"narrative": "Delta is pink", "type": "discovery"}),
        ("engram", {"project": "a", "directory": "/a", "started_at": AT, "summary": "Pink"}),
        ("mcp-memory-service", {"content": "Delta is pink", "content_hash": "9f"}),
        ("server-memory", {"name": "Delta", "entityType": "door", "observations": ["pink"]}),
        ("simple-memory", {"id": "m", "spaceId": "default", "revision": {"content": "Pink"}}),
    ],
)
def test_a_row_of_another_shape_in_a_tools_export_is_stored_or_counted(store, format, own):
    rows = [{"text": "Gamma is green"}, own, {"id": 3, "note": "Eps is grey"}, {"stars": 3}]
    done = store.take("mix.json", json.dumps(rows))
    assert (done["format"], done["created"], list(done["skipped"].values())) == (format, 3, [1])
    assert {"Gamma is green", "Eps is grey"} < store.held().keys()
    assert store.take("mix.json")["created"] == 0


def test_a_bare_text_among_mem0s_rows_is_stored(store):
    store.take("mix.json", json.dumps([{"memory": "Delta is pink"}, "Eps is grey"]))
    assert store.held().keys() == {"Delta is pink", "Eps is grey"}


def test_engrams_database_is_not_taken_for_claude_mems(store):
    store.folder.mkdir()
    database(
        store.folder / "engram.db",
        """CREATE TABLE observations (session_id, type, title, content, project);
        INSERT INTO observations VALUES ('s', 'decision', 'Units', 'Heights in cm', 'harbour')""",
    )
    assert (store.take(".")["format"], list(store.held())) == ("engram", ["Heights in cm"])


def test_claude_mems_export_gives_its_observations_and_summaries(store):
    done = store.take("mem.json", (SAMPLES / "claude-mem.json").read_text())
    assert list(done["skipped"].values()) == [1, 1]  # its session and its prompt
    held = store.held()
    assert held.pop("The café's gauge reads high.\n\n- It is 4 cm, not 8")["observed_at"] == AT
    assert list(held) == ["Request: Mend the gauge\nNext steps: Recalibrate"]


@pytest.mark.parametrize("client", ["chatgpt", "claude-ai"])
@pytest.mark.parametrize("inside", ["", "export/"])
def test_an_unzipped_export_is_read(store, client, inside):
    write(store.folder / f"{inside}conversations.json", json.dumps(DOCUMENTS[client]))
    write(store.folder / f"{inside}user.json", '{"email": "ana@example.com"}')
    write(store.folder / f"{inside}upload.py", "print('An attachment')")
    assert store.take(".")["skipped"] == {"a file with no conversation": 2}
    assert ASK in store.held()
    assert store.take(f"{inside}conversations.json")["created"] == 0


def test_a_folder_of_transcripts_is_read_with_the_agents_notes(store):
    write(store.folder / "a.jsonl", [claude("user", "Where is the north gauge?")])
    write(store.folder / "2026" / "rollout.jsonl", LOGS["codex"])
    write(store.folder / "a" / "tool-results" / "out.txt", "A command's output")
    write(store.folder / "memory" / "MEMORY.md", "- Never mock the gauge")
    assert store.take(".")["format"] == "transcripts"
    held = store.held()
    assert {"Where is the north gauge?", ASK, "Never mock the gauge"} <= held.keys()
    assert "A command's output" not in held


def test_a_transcript_among_code_is_test_data(store):
    write(store.folder / "data" / "a.jsonl", LOGS["codex"])
    for name in "ab":
        write(store.folder / f"{name}.py", f"print('{name}')")
    assert store.take(".")["format"] == "files"


@pytest.mark.parametrize(
    ("name", "data", "seems"),
    [
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3\n1 0 obj\n", "a PDF document"),
        ("a.jsonl.gz", gzip.compress(b'{"content": "Tides"}', mtime=0), "an archive"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        ("chat.html", b"<!DOCTYPE html>\n<p>Tides", "a web page"),
        ("a.yaml", b"- content: Tides\n- content: Moons\n", "YAML"),
        ("rules", b"Use tabs\nNever push\n", "plain text"),
        ("package.json", b'{\n"name": "a",\n"description": "b"\n}', "JSON with the fields name, d"),
        ("a.jsonl", b'{"event": 1}\n{"event": 2}\n', "JSON with the fields event"),
        ("a.json", b'[{"content": "Tid', "JSON that is broken"),
        ("a.json", b"[]", "JSON with no memories"),
        ("a.jsonl", b"\n", "empty"),
    ],
)
def test_a_file_of_no_known_format_gets_one_line(store, name, data, seems):
    write(store.folder / name, "").write_bytes(data)
    with pytest.raises(MemwellError, match=f"^{name} seems to be {seems}.*Memwell reads .*CSV.*$"):
        store.take(name)


def test_an_import_that_reads_nothing_says_why_and_fails(store):
    with pytest.raises(MemwellError, match=r"Nothing could be read from a\.md.*1: binary"):
        store.take("one/a.md", "Tides\0\0\0")
    with pytest.raises(MemwellError, match="holds nothing"):
        store.take("one/a.csv", "content,kind\n")
    write(store.folder / "two" / "rows.jsonl", ROWS)
    with zipfile.ZipFile(store.folder / "two" / "notes.zip", "w") as archive:
        archive.writestr("a.md", "Tides")
    with pytest.raises(MemwellError, match=r"2: neither source.*such as rows\.jsonl\.$"):
        store.take("two")
    with pytest.raises(MemwellError, match=r"a zip archive.*Unpack"):
        store.take("two/notes.zip")
