"""Reading a growing transcript in parts gives what reading it whole does."""

import random

import pytest

from memwell.errors import MemwellError
from memwell_daemon.importers.formats import transcript
from memwell_daemon.importers.readers import lines
from memwell_daemon.importers.rows import Mark, Row, Source, Stint
from tests.importers.test_transcript_tools import in_claude, in_codex, in_copilot, in_gemini
from tests.importers.transcript_files import (
    GEMINI_HEADER,
    LOGS,
    claude,
    codex_message,
    copilot,
    cursor,
    gemini,
    jsonl,
    write,
)

SAY = {
    "claude-code": lambda n, role, text: claude(role, text),
    "codex": lambda n, role, text: codex_message(role, text),
    "gemini": lambda n, role, text: gemini(n, role.replace("assistant", "gemini"), text),
    "cursor": lambda n, role, text: cursor(role, text),
    "copilot": lambda n, role, text: copilot(f"{role}.message", content=text),
}
TOOLS = {
    "claude-code": [
        *in_claude("Bash", "Exit code 1\nno table", True, command="make"),
        *in_claude("TodoWrite", "", todos=[{"content": "Draw it", "status": "in_progress"}]),
        *in_claude("Edit", "", file_path="a.py"),
        *in_claude("Bash", "", command="make"),
    ],
    "codex": in_codex("shell_command", "Exit code: 1\nOutput:\nno table", command="make"),
    "gemini": [in_gemini("replace", "", file_path="a.py")[1] | {"id": "tool"}],
    "cursor": [],
    "copilot": in_copilot("edit", "", path="a.py")[1:],
}


def read(client, path, mark=None):
    """The rows by their identity, the handover, and the mark to go on from."""
    marks = {str(path): mark} if mark else {}
    found = list(transcript.rows(client, Source(path, lambda _: None, "tides", marks)))
    rows = {row.identity: row.arguments["content"] for row in found if isinstance(row, Row)}
    handover = next((each.handover for each in found if isinstance(each, Stint)), None)
    assert isinstance(found[-1], Mark)
    return rows, handover, found[-1]


def log_of(client):
    records = list(LOGS[client])
    for n in range(4):
        records.append(SAY[client](f"u{n}", "user", f"Chart station {n} on the café map"))
        records += TOOLS[client] if n == 2 else []
        records.append(SAY[client](f"a{n}", "assistant", f"I added station {n} to the chart."))
    return jsonl(records).encode()


@pytest.mark.parametrize("is_sealed", [False, True])
@pytest.mark.parametrize("client", LOGS)
def test_parts_cut_anywhere_give_the_whole(tmp_path, monkeypatch, client, is_sealed):
    path, data = tmp_path / "log.jsonl", log_of(client).replace(b"\n", b"\r\n", 3)
    path.write_bytes(data)
    whole, handover, _ = read(client, path)
    line_ends = [n for n, byte in enumerate(data) if byte == ord("\n")]
    if is_sealed:
        monkeypatch.setitem(lines.keys, path, lines.new_key())
        data = lines.cipher(lines.keys[path])(data)
    for seed in range(5):
        chance, rows, mark = random.Random(seed), {}, None
        cuts = chance.sample(range(1, len(data)), 6) + chance.sample(line_ends, 4)
        for cut in [*sorted(cuts), len(data)]:
            path.write_bytes(data[:cut])
            gained, last, mark = read(client, path, mark)
            assert not {key for key in gained.keys() & rows.keys() if key.startswith(client)}
            rows |= gained
        assert (rows, last, mark.offset) == (whole, handover, len(data))


def test_without_a_bookmark_the_two_ends_of_what_is_stored_are_enough(tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "LATEST_TURNS", 4)
    talk = [claude("user", "Is the cache warm?"), claude("assistant", "It is warm by now.")] * 20
    path = write(tmp_path / "log", [*LOGS["claude-code"], *talk])
    *_, mark = read("claude-code", path)
    write(path, [*LOGS["claude-code"], *talk, claude("user", "Is the map cached?", uuid="c")])
    rows, handover, mark = read(
        "claude-code", path, Mark(mark.path, "", mark.turns, mark.last_turn)
    )
    assert [key for key in rows if key.startswith("claude")] == ["claude-code/c/0"]
    assert (mark.turns, handover.task, "tide" in handover.goal) == (43, "Is the map cached?", True)


def test_what_has_been_read_is_not_read_again(tmp_path):
    padding = [{"type": "system", "text": "x" * 20_000}]
    path = write(tmp_path / "log", [*padding, *LOGS["claude-code"], *padding])
    *_, mark = read("claude-code", path)
    spoilt = path.read_bytes().replace(b'"user"', b'"u\0\0r"')
    path.write_bytes(spoilt + jsonl([claude("user", "Draw the map", uuid="c")]).encode())
    rows, handover, mark = read("claude-code", path, mark)
    assert (mark.turns, rows["claude-code/c/0"]) == (3, "Draw the map")
    assert "tide" in handover.goal


@pytest.mark.parametrize(
    ("client", "after"),
    [
        ("claude-code", LOGS["claude-code"][:1]),
        ("claude-code", [claude("user", "Another start " * 50), *LOGS["claude-code"]]),
        ("gemini", [*LOGS["gemini"], {"$rewindTo": "b"}]),
        ("gemini", [*LOGS["gemini"], gemini("b", "gemini", "Written again")]),
        ("gemini", [*LOGS["gemini"], {"$set": {"messages": []}}]),
        ("gemini", [*LOGS["gemini"], {"$patch": {"removeIds": ["a"]}}]),
        ("gemini", [GEMINI_HEADER]),
    ],
)
def test_a_bookmark_is_refused_once_the_past_has_changed(tmp_path, client, after):
    *_, mark = read(client, write(tmp_path / "log", LOGS[client]))
    with pytest.raises(MemwellError) as raised:
        read(client, write(tmp_path / "log", after), mark)
    assert raised.value.code == transcript.REWRITTEN
