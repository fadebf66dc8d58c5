"""What is particular to each client."""

import json
import re
from hashlib import sha256

import pytest

from memwell_daemon.importers.transcripts import Conversation, Edit, Plan, Turn, find_transcripts
from tests.importers.transcript_files import (
    ANSWER,
    ASK,
    EXCHANGE,
    GEMINI_HEADER,
    LOGS,
    chatgpt,
    chatgpt_node,
    claude,
    codex,
    codex_message,
    cursor,
    events_of,
    gemini,
    only,
    said,
    steps,
    write,
)


@pytest.fixture
def events(tmp_path):
    return lambda content: events_of(write(tmp_path / "log", content))


def use(name, call="", **arguments):
    return {"type": "tool_use", "id": call, "name": name, "input": arguments}


def result(call, text, **fields):
    return claude("user", [{"type": "tool_result", "tool_use_id": call, "content": text, **fields}])


def test_claude_code_keeps_only_what_was_typed(events):
    queued = {"type": "queued_command", "prompt": "Use SQLite", "commandMode": "prompt"}
    found = events(
        [
            {"type": "custom-title", "sessionId": "s1", "customTitle": "Tides"},
            {"type": "ai-title", "sessionId": "s1", "aiTitle": "Guess"},
            claude("user", f"<system-reminder>Be brief</system-reminder>\n{ASK}"),
            claude("user", "Summary so far", isCompactSummary=True),
            claude("user", "A subagent's task", isSidechain=True),
            claude("user", "From a peer", origin={"kind": "peer"}),
            claude("user", "<local-command-stdout>cut off"),
            claude("user", "[Request interrupted by user]"),
            claude("user", "<command-name>/clear</command-name><command-args></command-args>"),
            claude("user", "<command-name>/fix</command-name><command-args>cache</command-args>"),
            claude("user", "Why is <ide_selection> here?", cwd="/src/tides/docs"),
            result("t", "tool output"),
            {"type": "attachment", "attachment": {"type": "hook_success", "content": "brief"}},
            {"type": "attachment", "attachment": queued},
        ]
    )
    typed = [ASK, "/fix cache", "Why is <ide_selection> here?", "Use SQLite"]
    assert [turn.text for turn in found] == typed
    expected = Conversation("claude-code", "s1", "/src/tides", "cache", "Tides")
    assert {turn.conversation for turn in found} == {expected}


def test_claude_code_tasks_follow_the_numbers_that_the_client_gave(events):
    found = events(
        [
            claude("assistant", [use("TaskCreate", c, subject=c, description="…") for c in "ABC"]),
            *(result(c, f"Task #{n} created successfully: {c}") for n, c in enumerate("ABC", 2)),
            claude("assistant", [use("TaskUpdate", taskId="2", status="completed")]),
            claude("assistant", [use("TaskUpdate", taskId=3, status="in_progress")]),
            claude("assistant", [use("TaskUpdate", taskId="3", subject="B2")]),
            claude("assistant", [use("TaskUpdate", taskId="4", status="deleted")]),
            claude("assistant", [use("TodoWrite", todos=[{"content": "D", "status": "pending"}])]),
        ]
    )
    assert steps(found[-2]) == [("A", "completed"), ("B2", "in_progress")]
    assert steps(found[-1]) == [("D", "pending")]


def test_claude_code_leaves_out_refused_edits(events):
    calls = [use("Edit", "1", file_path="a.py"), use("Write", "2", file_path="b.py")]
    calls += [use("Read", "3", file_path="c.py"), use("NotebookEdit", "4", notebook_path="d.ipynb")]
    found = events([claude("assistant", calls), result("1", ""), result("2", "", is_error=True)])
    assert found == [Edit("a.py"), Edit("d.ipynb")]


def test_codex_keeps_only_what_was_typed(events):
    found = events(
        [
            LOGS["codex"][0],
            codex_message("developer", "A hook's brief"),
            codex_message("user", "# AGENTS.md", "<environment_context>x</environment_context>"),
            codex_message("user", f"# Context from my IDE\n## My request for Codex:\n{ASK}"),
            codex("event_msg", type="user_message", message=ASK),
            codex("response_item", type="reasoning", summary=[]),
            codex_message("assistant", ANSWER),
        ]
    )
    assert (said(found), len(found)) == (EXCHANGE, 2)
    assert found[0].conversation == Conversation("codex", "s1", "/src/tides", "cache")


@pytest.mark.parametrize(
    "opening",
    [
        "# Context from my IDE setup:\nActive file: a.py",
        "\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png",
        '<in-app-browser-context source="x">url</in-app-browser-context>',
    ],
)
def test_codex_drops_the_apps_context_but_not_a_users_own_heading(events, opening):
    sent, typed = (f"{start}\n\n## My request:\n{ASK}" for start in (opening, "# Background"))
    found = events([codex_message("user", sent), codex_message("user", typed)])
    assert said(found) == [("user", ASK), ("user", typed)]


@pytest.mark.parametrize(
    ("client", "record"),
    [
        ("claude-code", {"type": "cost-state", "sessionId": "s1", "totalCostUSD": 0.1}),
        ("claude-code", {"type": "file-history-delta"}),
        ("codex", codex("token_usage_record", thread_id="t")),
        ("codex", codex("dynamic_tools_updated")),
        ("codex", codex("response_item", type="context_compaction")),
        ("codex", codex("response_item", type="configuration_update")),
        ("gemini", {"$patch": {"updates": [{"id": "a", "toolCalls": []}]}}),
    ],
)
def test_bookkeeping_is_not_reported_as_unknown(events, client, record):
    assert events([*LOGS[client], record]) == events(LOGS[client])


def test_codex_logs_of_bare_payloads_are_read(events):
    header = {"id": "s1", "timestamp": "2025-06-01T00:00:00Z", "instructions": None}
    messages = [record["payload"] for record in LOGS["codex"][1:]]
    found = events([header, {"record_type": "state"}, *messages])
    assert (said(found), len(found), found[0].conversation.id) == (EXCHANGE, 2, "s1")


def test_a_codex_fork_shares_ids_only_for_copied_history(events):
    def exchange(letter):
        return [codex("event_msg", type="task_started", turn_id=letter * 36), *LOGS["codex"][1:]]

    history = [LOGS["codex"][0], *exchange("a")]
    parent = events(history + exchange("b"))
    fork = events([codex("session_meta", id="s2", forked_from_id="s1"), *history, *exchange("c")])
    shared = [one.id == other.id for one, other in zip(parent, fork, strict=True)]
    assert shared == [True, True, False, False]
    assert {turn.conversation.id for turn in fork} == {"s2"}


PATCH = "*** Begin Patch\n*** Update File: src\\new.py\n+x\n*** Add File: é b.py\n*** End Patch"
PLAN = [{"step": 'Say "hi"', "status": "completed"}, {"status": "pending", "step": "It's next"}]
SCRIPTED_PLAN = (
    r"""[{step:"Say \"hi\"",status:"completed"}, {status: 'pending', step: 'It\'s next'}]"""
)


@pytest.mark.parametrize(
    "call",
    [
        {"name": "update_plan", "arguments": json.dumps({"plan": PLAN})},
        {"name": "exec", "input": f"await tools.update_plan({{plan: {SCRIPTED_PLAN}}});"},
    ],
)
def test_codex_plans(events, call):
    [plan] = events([codex("response_item", type="function_call", **call)])
    assert steps(plan) == [('Say "hi"', "completed"), ("It's next", "pending")]


@pytest.mark.parametrize(
    "source", [PATCH, json.dumps({"command": ["apply_patch", PATCH]}, ensure_ascii=False)]
)
def test_codex_patches(events, source):
    found = events([codex("response_item", type="custom_tool_call", name="any", input=source)])
    assert found == [Edit("src\\new.py"), Edit("é b.py")]


def test_gemini_is_replayed(events):
    found = events(
        [
            GEMINI_HEADER,
            gemini("old", "user", "Before the snapshot"),
            {"$set": {"messages": [gemini("a", "user", "draft")], "summary": "Tides"}},
            gemini("b", "gemini", ANSWER),
            gemini("a", "user", f"{ASK}<hook_context>brief</hook_context>"),
            gemini("c", "user", "Undone"),
            gemini("d", "gemini", "Also undone"),
            {"$rewindTo": "c"},
            gemini("e", "user", "/stats model"),
            gemini("f", "info", "An update is available"),
            gemini("g", "user", "/etc/hosts is wrong"),
        ]
    )
    assert [turn.text for turn in found] == [ASK, ANSWER, "/etc/hosts is wrong"]
    assert found[0].conversation.title == "Tides"


def test_gemini_compression_loses_no_turn_and_repeats_none(events):
    def compression(mark, removed):
        return [
            gemini(f"summary{mark}", "user", "<state_snapshot>Tides</state_snapshot>"),
            gemini(f"thanks{mark}", "gemini", "Got it. Thanks for the additional context!"),
            gemini(f"b{mark}", "gemini", ANSWER),
            {"$patch": {"removeIds": removed}},
        ]

    found = events(
        [
            GEMINI_HEADER,
            gemini("a", "user", ASK),
            gemini("notice", "info", "An update is available"),
            gemini("b", "gemini", ANSWER),
            {"$patch": {"removeIds": ["notice"]}},
            *compression(1, ["a", "b"]),
            gemini("c", "user", ASK),
            *compression(2, ["summary1", "thanks1", "b1", "c"]),
        ]
    )
    assert [turn.text for turn in found] == [ASK, ANSWER, ASK]


def test_gemini_tool_calls(events):
    todos = [{"description": s, "status": s} for s in ("completed", "cancelled", "blocked")]
    calls = [
        {"name": "write_todos", "args": {"todos": todos}, "status": "success"},
        {"name": "replace", "args": {"file_path": "a.py"}, "status": "success"},
        {"name": "write_file", "args": {"file_path": "b.py"}, "status": "cancelled"},
    ]
    plan, edit = events([GEMINI_HEADER, gemini("a", "gemini", "", toolCalls=calls)])
    assert (steps(plan), edit) == (
        [("completed", "completed"), ("blocked", "pending")],
        Edit("a.py"),
    )


@pytest.mark.parametrize("name", ["marked", "listed", sha256(b"/src/tides").hexdigest()])
def test_gemini_finds_the_folder(tmp_path, name):
    write(tmp_path / "tmp/marked/.project_root", "/src/tides\n")
    write(tmp_path / "projects.json", json.dumps({"projects": {"/x": "x", "/src/tides": "listed"}}))
    path = write(tmp_path / "tmp" / name / "chats/session-1.jsonl", LOGS["gemini"])
    assert events_of(path)[0].conversation.folder == "/src/tides"


def test_subagents_logs_give_nothing(events):
    assert events([{**GEMINI_HEADER, "kind": "subagent"}, *LOGS["gemini"][1:]]) == []
    assert events([codex("session_meta", source={"subagent": "review"}), *LOGS["codex"]]) == []


def test_cursor_merges_todos_and_names_edits(events):
    todos = [{"id": key, "content": key, "status": "pending"} for key in "AB"]
    calls = [
        use("TodoWrite", merge=False, todos=todos),
        use("TodoWrite", merge=True, todos=[{"id": "A", "status": "completed"}]),
        use("StrReplace", path="a.py"),
        {"type": "tool_use", "name": "ApplyPatch", "input": PATCH},
    ]
    found = events([cursor("assistant", "[REDACTED]", *calls), {"type": "turn_ended"}])
    assert steps(only(Plan, found)[-1]) == [("A", "completed"), ("B", "pending")]
    assert found[2:] == [Edit("a.py"), Edit("src\\new.py"), Edit("é b.py")]


def test_cursor_plain_text(events):
    reply = f"[Thinking] Hmm\n[Tool call] Read\n  path: a.py\n\n[Tool result] Read\n{ANSWER}\n"
    text = f"user:\n<user_query>\n{ASK}\n</user_query>\n\nassistant:\n{reply}"
    assert said(events(text)) == EXCHANGE


def test_cursor_finds_the_folder_behind_a_slug(tmp_path):
    (tmp_path / "my").mkdir()
    (folder := tmp_path / "my-code" / "tides_v2.app").mkdir(parents=True)
    slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    for name, expected in ((slug, str(folder)), (f"{slug}-gone", None)):
        path = write(tmp_path / ".cursor" / name / "agent-transcripts/s/s.jsonl", LOGS["cursor"])
        assert events_of(path)[0].conversation.folder == expected


def test_chatgpt_follows_the_branch_that_was_shown(events):
    hidden = {"is_visually_hidden_from_conversation": True}
    nodes = {
        "end": chatgpt_node("tool", "assistant", f"{ANSWER}\ue200cite\ue202turn0\ue201"),
        "abandoned": chatgpt_node("ask", "assistant", "A regenerated answer"),
        "tool": chatgpt_node("ask", "assistant", "Likes tides", recipient="bio"),
        "ask": chatgpt_node("hidden", "user", ASK),
        "hidden": chatgpt_node("end", "user", "Custom instructions", metadata=hidden),
    }
    shown = {"id": "s1", "current_node": "end", "mapping": nodes}
    found = events(json.dumps([shown, {**chatgpt("s2"), "is_do_not_remember": True}]))
    assert said(found) == EXCHANGE
    assert found == only(Turn, found)


def test_transcripts_are_found_once_and_without_subagents(tmp_path):
    wanted = [
        ".claude/projects/p/s.jsonl",
        ".codex/sessions/2026/03/04/rollout-1.jsonl",
        ".codex/archived_sessions/rollout-2.jsonl.zst",
        ".gemini/tmp/p/chats/session-1.jsonl",
        ".gemini/tmp/p/chats/session-2.json",
        ".cursor/projects/p/agent-transcripts/a/a.jsonl",
        ".cursor/projects/p/agent-transcripts/b.jsonl",
        ".copilot/session-state/s/events.jsonl",
    ]
    unwanted = [
        ".claude/projects/p/agent-1.jsonl",
        ".claude/projects/p/s/subagents/agent-2.jsonl",
        ".codex/history.jsonl",
        ".copilot/session-state/s/files/data.jsonl",
        ".gemini/tmp/p/chats/session-1.json",
        ".cursor/projects/p/agent-transcripts/a/subagents/c.jsonl",
        ".cursor/projects/p/agent-transcripts/b.txt",
    ]
    for name in wanted + unwanted:
        write(tmp_path / name, "")
    subagent = [codex("session_meta", source={"subagent": "review"})]
    write(tmp_path / ".codex/sessions/2026/03/04/rollout-3.jsonl", subagent)
    expected = [tmp_path / name for name in wanted]
    assert list(find_transcripts(tmp_path, {"CODEX_HOME": ""})) == expected

    moved = {
        "CLAUDE_CONFIG_DIR": str(tmp_path / ".claude"),
        "CODEX_HOME": str(tmp_path / ".codex"),
        "GEMINI_CLI_HOME": str(tmp_path),
    }
    assert list(find_transcripts(tmp_path / "empty", moved)) == expected[:5]
