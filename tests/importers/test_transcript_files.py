"""What holds for every format: recognition, encodings, damage and size."""

import copy
import json
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from memwell.errors import MemwellError
from memwell_daemon.importers.readers import lines
from memwell_daemon.importers.readers.json_records import objects
from memwell_daemon.importers.transcripts import Skipped, Turn, read, recognise
from tests.importers.transcript_files import (
    DOCUMENTS,
    EXCHANGE,
    LOGS,
    chatgpt,
    claude,
    events_of,
    jsonl,
    only,
    said,
    write,
)
from tests.properties.limits import examples

TEXTS = [(client, jsonl(records)) for client, records in LOGS.items()] + [
    (client, json.dumps(document, indent=indent, ensure_ascii=False))
    for client, document in DOCUMENTS.items()
    for indent in (None, 2)
]
REFORMATTED = {
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "indented records": lambda records: "\n".join(json.dumps(r, indent=2) for r in records),
}
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf and blank lines": lambda text: f"\n{text}".replace("\n", "\r\n\r\n").encode(),
    "zstd": lambda text: zstandard.compress(text.encode()),
}


@pytest.mark.parametrize(("client", "text"), TEXTS, ids=[client for client, _ in TEXTS])
@pytest.mark.parametrize("saved", SAVED)
def test_each_format_is_recognised_and_read_however_saved(tmp_path, client, text, saved):
    path = tmp_path / "s1.data"
    path.write_bytes(SAVED[saved](text))
    shares = []
    assert recognise(path) == client
    events = list(read(path, client, shares.append))
    assert said(events) == EXCHANGE
    assert events == events_of(write(tmp_path / "s1.clean", text))
    assert {(turn.conversation.client, turn.conversation.id) for turn in events} == {(client, "s1")}
    assert len({turn.id for turn in events}) == 2
    assert events[0].at == (None if client == "cursor" else datetime(2026, 3, 4, 5, 6, 7, 0, UTC))
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "user:\nnotes on {braces}\n",
        '{"content": "a", "role": "user", "speaker": "x", "thread": "t"}\n',
        '{"content": "a", "type": "user", "id": "1", "sessionId": "s", "projectHash": "p"}\n',
        '{"content": "a", "role": "user", "message": {"content": "b"}}\n',
        '[{"content": "a"}]',
        '{"messages": [{"role": "user", "content": "a"}]}',
        '{"mapping": {"a": "b"}}',
        "PK\x03\x04 not a zip",
        "[" * 100_000,
    ],
    ids=lambda text: repr(text[:30]),
)
def test_other_files_are_not_transcripts(tmp_path, text):
    assert recognise(write(tmp_path / "conversations.json", text)) is None


def test_an_unknown_client_is_a_clear_error(tmp_path):
    with pytest.raises(MemwellError, match="claude-code"):
        list(read(write(tmp_path / "log", ""), "vim"))


@pytest.mark.parametrize("client", LOGS)
def test_bad_lines_are_counted_and_never_quoted(tmp_path, client):
    unknown = '{"type": "hunter2", "payload": {}}\n'
    text = f'hunter2\n{unknown}{jsonl(LOGS[client])}{{"type": "hunter2'
    events = events_of(write(tmp_path / "log", text))
    assert said(events) == EXCHANGE
    assert [skip.line for skip in only(Skipped, events)] == [1, 2, len(LOGS[client]) + 3]
    assert "hunter2" not in repr(events)


@pytest.mark.parametrize("client", LOGS)
def test_ids_stay_as_a_log_grows_and_ignore_the_text(tmp_path, client):
    whole = jsonl(LOGS[client])
    early = only(Turn, events_of(write(tmp_path / "log", whole[:-9])))
    late = events_of(write(tmp_path / "log", whole.replace("Cache", "Index")))
    assert [turn.id for turn in early] == [late[0].id]


def test_surrogates_nuls_and_stray_bytes_do_not_lose_the_turn(tmp_path):
    line = json.dumps(claude("user", "a\ud83d b\0 c#")).encode().replace(b"#", b"\xff")
    (path := tmp_path / "log").write_bytes(line)
    assert said(events_of(path)) == [("user", "a\ufffd b c\ufffd")]


def places(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in list(items):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


@pytest.mark.parametrize(("client", "original"), [*LOGS.items(), *DOCUMENTS.items()])
def test_no_field_of_the_wrong_type_is_fatal(tmp_path, client, original):
    content = copy.deepcopy(original)
    dump = jsonl if original is LOGS.get(client) else json.dumps
    for parent, key in places(content):
        kept = parent[key]
        for parent[key] in (None, True, 1e300, "", [[]], {"type": {}}):
            path = write(tmp_path / "log", dump(content))
            assert recognise(path) in (client, None)
            assert all(turn.text and turn.id for turn in only(Turn, read(path, client)))
        parent[key] = kept


AWKWARD = st.text('{}[]"\\\n é', max_size=6)
VALUES = st.recursive(AWKWARD, lambda inner: st.lists(inner) | st.dictionaries(AWKWARD, inner))


@examples(60)
@given(st.lists(st.dictionaries(AWKWARD, VALUES, max_size=3), max_size=3), st.integers(1, 9))
def test_an_array_splits_into_its_objects_wherever_chunks_end(array, size):
    data = json.dumps(array, ensure_ascii=False).encode()
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert [record.fields for record in objects(chunks, depth=1)] == array


def test_broken_over_long_and_cut_conversations_spare_the_others(tmp_path):
    huge = json.dumps(chatgpt("huge", ask="x" * lines.MAX_RECORD_BYTES))
    good = json.dumps(chatgpt("good"))
    events = events_of(write(tmp_path / "export", f'[{{"a": ?}},\n{huge},\n{good},\n{good[:90]}'))
    assert said(events) == EXCHANGE
    assert [skip.line for skip in only(Skipped, events)] == [1, 2, 4]


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, conversations in members.items():
            archive.writestr(name, json.dumps(conversations))
    return path


def test_a_zip_is_read_from_its_conversation_files_alone(tmp_path):
    members = {
        "export/conversations-001.json": [chatgpt("two")],
        "export/conversations-000.json": [chatgpt("one")],
        "export/shared_conversations.json": [chatgpt("shared")],
        "__MACOSX/export/._conversations.json": [chatgpt("junk")],
    }
    events = events_of(zipped(tmp_path / "export.zip", **members))
    assert [turn.conversation.id for turn in events] == ["one", "one", "two", "two"]
    assert len({turn.id for turn in events}) == 4


def test_a_damaged_zip_member_spares_the_next(tmp_path):
    members = {"conversations-0.json": [chatgpt("one")], "conversations-1.json": [chatgpt("two")]}
    path = zipped(tmp_path / "export.zip", **members)
    data = path.read_bytes()
    path.write_bytes(data[:60] + bytes(20) + data[80:])
    events = events_of(path)
    assert (len(only(Skipped, events)), said(events)) == (1, EXCHANGE)


def test_damaged_zstd_keeps_what_came_before(tmp_path):
    records = LOGS["codex"] + [{"type": "world_state", "payload": {"a": "x" * lines.CHUNK_BYTES}}]
    (path := tmp_path / "log").write_bytes(zstandard.compress(jsonl(records).encode()) + b"?" * 20)
    events = events_of(path)
    assert (len(only(Skipped, events)), said(events)) == (1, EXCHANGE)


@pytest.mark.parametrize("client", [*LOGS, "chatgpt"])
def test_memory_does_not_grow_with_the_file(tmp_path, client):
    if client in LOGS:
        last = LOGS[client][-1]
        text = jsonl(LOGS[client][:-1] + [{**last, "id": str(n)} for n in range(400)])
    else:
        text = json.dumps([chatgpt(str(n)) for n in range(400)])
    path = write(tmp_path / "big", text.replace("They are", "x" * 50_000))
    tracemalloc.start()
    try:
        replies = sum(event.role == "assistant" for event in read(path, client))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert replies == 400
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize("client", LOGS)
@pytest.mark.parametrize("layout", REFORMATTED)
def test_a_reformatted_log_is_read_as_its_lines_are(tmp_path, client, layout):
    path = write(tmp_path / "s1.json", LOGS[client])
    turns = only(Turn, events_of(path))
    write(path, REFORMATTED[layout](LOGS[client]))
    assert recognise(path) == client
    assert only(Turn, events_of(path)) == turns != []
