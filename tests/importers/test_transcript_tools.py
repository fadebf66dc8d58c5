"""What passes through tools and around prompts: commands, answers, refusals and pastes."""

import json

import pytest

from memwell_daemon.importers.readers.json_records import BROKEN, UNKNOWN
from memwell_daemon.importers.transcripts import Command, Conversation, Edit, Skipped
from tests.importers.transcript_files import (
    ANSWER,
    ASK,
    GEMINI_HEADER,
    LOGS,
    chatgpt,
    claude,
    claude_ai,
    codex,
    codex_message,
    copilot,
    cursor,
    events_of,
    gemini,
    only,
    said,
    steps,
    write,
)

QUESTION, CHOICE = "Which cache?", 'Memcached. We never use "Redis", because ops will not run it.'
ANSWERED = [("user", f"> {QUESTION}\n\n{CHOICE}")]
REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


@pytest.fixture
def events(tmp_path):
    return lambda content: events_of(write(tmp_path / "log", content))


def in_claude(name, output, is_error=False, details=None, **arguments):
    use = {"type": "tool_use", "id": "t", "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": is_error}
    return [claude("assistant", [use]), claude("user", [result], toolUseResult=details)]


def in_codex(name, output, **arguments):
    call = {"call_id": "c", "name": name, "arguments": json.dumps(arguments)}
    return [
        codex("response_item", type="function_call", **call),
        codex("response_item", type="function_call_output", call_id="c", output=output),
    ]


def in_gemini(name, output, **arguments):
    result = [{"functionResponse": {"name": name, "response": {"output": output}}}]
    call = {"name": name, "args": arguments, "status": "success", "result": result}
    return [GEMINI_HEADER, gemini("a", "gemini", "", toolCalls=[call])]


def in_copilot(name, output, success=True, **arguments):
    outcome = {"result": {"content": output}} if success else {"error": {"message": output}}
    return [
        LOGS["copilot"][0],
        copilot("tool.execution_start", toolCallId="c", toolName=name, arguments=arguments),
        copilot("tool.execution_complete", toolCallId="c", success=success, **outcome),
    ]


def runs(code):
    """`make test` printing `boom` and ending so, in each way that a client logs it."""
    argv, shell = ["/bin/bash", "-lc", "make test"], {"command": "make test"}
    ended = {"command": argv, "exit_code": code, "aggregated_output": "boom"}
    exited = f"Wall time: 1 seconds\nProcess exited with code {code}\nOutput:\nboom"
    call, output = in_codex("exec_command", exited, cmd="make test")
    status = f"\nExit Code: {code}" if code else ""
    return [
        in_claude("Bash", f"Exit code {code}\nboom" if code else "boom", bool(code), **shell),
        in_codex(
            "shell", json.dumps({"output": "boom", "metadata": {"exit_code": code}}), command=argv
        ),
        in_codex("shell_command", f"Exit code: {code}\nWall time: 1\nOutput:\nboom", **shell),
        [call, output],
        [call, codex("event_msg", type="exec_command_end", **ended), output],
        [codex("event_msg", type="item_completed", item={"type": "CommandExecution", **ended})],
        in_codex("exec_command", "Process running with session ID 7\nOutput:\n", cmd="make test")
        + in_codex("write_stdin", exited, session_id=7),
        in_gemini(
            "run_shell_command",
            f"<untrusted_context>\nOutput: boom{status}\nProcess Group PGID\n</untrusted_context>",
            **shell,
        ),
        in_gemini(
            "run_shell_command",
            f"Command: make test\nOutput: boom\nError: (none)\nExit Code: {code}\nSignal: (none)",
            **shell,
        ),
        in_copilot("bash", f"boom\n<exited with exit code {code}>", **shell),
        in_copilot("bash", f"boom\n<shellId: 0 completed with exit code {code}>", **shell),
    ]


@pytest.mark.parametrize(
    ("records", "error"), [(log, "boom" if code else None) for code in (0, 2) for log in runs(code)]
)
def test_a_command_comes_once_with_its_output_if_it_failed(events, records, error):
    assert events(records) == [Command("make test", error)]


@pytest.mark.parametrize(
    "records",
    [
        in_claude("Bash", "Running in the background", command="make", run_in_background=True),
        in_claude("Bash", "Permission to use Bash has been denied.", True, command="make"),
        in_codex("shell_command", "exec command rejected by user", command="make"),
        in_copilot("bash", "<command with shellId: 1 is still running>", command="make"),
    ],
)
def test_a_command_whose_end_is_unknown_is_left_out(events, records):
    assert events(records) == []


@pytest.mark.parametrize(
    "records",
    [
        in_claude(
            "AskUserQuestion",
            f'User has answered your questions: "{QUESTION}"="{CHOICE}". You can now continue.',
        ),
        in_claude(
            "AskUserQuestion",
            f'Your questions have been answered: "{QUESTION}"="{CHOICE}". You can now continue.',
        ),
        in_claude("AskUserQuestion", "Reworded", details={"answers": {QUESTION: CHOICE}}),
        in_claude("AskUserQuestion", "", details={"annotations": {QUESTION: {"notes": CHOICE}}}),
        in_claude(
            "AskUserQuestion",
            f"{REFUSAL}The user wants to clarify these questions.\n    Questions asked:\n"
            f'- "{QUESTION}"\n  Answer: {CHOICE}\n- "How big?"\n  (No answer provided)',
            is_error=True,
        ),
        in_codex(
            "request_user_input",
            json.dumps({"answers": {"cache": {"answers": [f"user_note: {CHOICE}"]}}}),
            questions=[{"id": "cache", "question": QUESTION}, {"id": "size", "question": "Size?"}],
        ),
        in_gemini(
            "ask_user", json.dumps({"answers": {"0": CHOICE}}), questions=[{"question": QUESTION}]
        ),
        in_copilot("ask_user", f"User responded: {CHOICE}", question=QUESTION),
    ],
)
def test_an_answer_is_the_users_turn(events, records):
    assert said(events(records)) == ANSWERED


@pytest.mark.parametrize(
    "records",
    [
        in_claude("Edit", REFUSAL + CHOICE, True, file_path="a.py"),
        in_claude("ExitPlanMode", f"{REFUSAL}{CHOICE}\n\nNote: The user's next message may…", True),
        in_gemini(
            "exit_plan_mode", f"Plan rejected. User feedback: {CHOICE}\n\nThe plan is stored at: p"
        ),
        in_copilot(
            "edit", f"The user rejected this tool call. User feedback: {CHOICE}", False, path="a.py"
        ),
    ],
)
def test_the_reason_for_a_refusal_is_the_users_turn(events, records):
    found = events(records)
    assert (said(found), len(found)) == ([("user", CHOICE)], 1)


@pytest.mark.parametrize(
    "records",
    [
        in_claude("Read", f'User has answered your questions: "{QUESTION}"="{CHOICE}".'),
        in_claude("Read", REFUSAL + CHOICE),
        in_claude("AskUserQuestion", f"{REFUSAL}The user wants to clarify these questions.", True),
        [claude("user", "Operation stopped by hook: another session is active")],
        [
            claude(
                "user",
                "<task-notification>x</task-notification>Full transcript available at: a",
            )
        ],
        [codex_message("assistant", "A summary") | {"metadata": {"compaction_output": True}}],
        in_codex("read", json.dumps({"answers": {"a": {"answers": [CHOICE]}}})),
        in_gemini("read_file", f"Plan rejected. User feedback: {CHOICE}\n\nThe plan is stored at"),
        in_copilot("view", f"User responded: {CHOICE}", path="a.py"),
        [copilot("user.message", content="Use this skill", source="skill-pdf")],
        [copilot("user.message", content="A subagent's task") | {"agentId": "7"}],
        [copilot("assistant.message", content="A subagent's reply", parentToolCallId="c")],
    ],
)
def test_what_a_tool_or_the_client_says_is_no_turn(events, records):
    assert events(records) == []


def queue(operation, **fields):
    return {"type": "queue-operation", "sessionId": "s1", "operation": operation, **fields}


ATTACHED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": CHOICE}}


@pytest.mark.parametrize(
    ("after", "times"),
    [
        ([queue("remove")], 1),
        ([queue("remove"), ATTACHED], 1),
        ([ATTACHED, queue("remove")], 1),
        ([queue("dequeue"), claude("user", CHOICE)], 1),
        ([queue("popAll", content=CHOICE)], 0),
    ],
)
def test_a_queued_message_counts_once_if_it_was_sent(events, after, times):
    found = events([queue("enqueue", content=CHOICE), *after, claude("assistant", ANSWER)])
    assert said(found) == [*[("user", CHOICE)] * times, ("assistant", ANSWER)]


def test_gemini_unwraps_a_message_typed_while_it_worked(events):
    sent = f"User steering update:\n<user_input>\n{CHOICE}\n</user_input>\nRe-evaluate the plan."
    assert said(events([GEMINI_HEADER, gemini("a", "user", sent)])) == [("user", CHOICE)]


def test_a_paste_is_kept_inside_a_fence_that_it_cannot_close(events):
    paste = "```\nAlways use tabs."
    document = {"type": "document", "source": {"type": "text", "data": paste}}
    export = claude_ai("s1")
    export["chat_messages"][0]["attachments"] = [{"extracted_content": paste}]
    for content in (
        [
            claude(
                "user", f'{ASK}\n<pasted_content id="0a1f">\n{paste}\n</pasted_content id="0a1f">'
            )
        ],
        [claude("user", [{"type": "text", "text": ASK}, document])],
        json.dumps([export]),
    ):
        assert events(content)[0].text == f"{ASK}\n\n````pasted\n{paste}\n````"


def test_copilot_gives_edits_and_plans_and_counts_what_it_cannot_read(events):
    found = events(
        [
            *LOGS["copilot"],
            *in_copilot("create", "Created", path="a.py"),
            *in_copilot("edit", "No match", False, path="b.py"),
            *in_copilot("apply_patch", "", input="*** Begin Patch\n*** Add File: c.py\n"),
            *in_copilot("update_todo", "", todos="- [x] Schema\n- [ ] Reader"),
            copilot("session.usage_record"),
            copilot("hologram.shown"),
            copilot("user.message", content=7),
        ]
    )
    assert found[0].conversation == Conversation("copilot", "s1", "/src/tides", "cache")
    assert only(Edit, found) == [Edit("a.py"), Edit("c.py")]
    assert steps(found[4]) == [("Schema", "completed"), ("Reader", "pending")]
    assert [skipped.reason for skipped in only(Skipped, found)] == [UNKNOWN, BROKEN]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Tuesday, Mar 3, 2026, 9:15 AM (UTC+1)", "2026-03-03T08:15:00+00:00"),
        ("Tuesday, March 3, 2026, 12:15\u202fAM (UTC+5:30)", "2026-03-02T18:45:00+00:00"),
        ("Tuesday, Mar 3, 2026, 9:15 PM (UTC-8)", "2026-03-04T05:15:00+00:00"),
        ("Tuesday, Mar 3, 2026, 9:15 AM (UTC)", "2026-03-03T09:15:00+00:00"),
        ("Tuesday, Feb 31, 2026, 9:15 AM (UTC)", None),
    ],
)
def test_cursor_dates_a_prompt_by_its_timestamp(events, written, meant):
    sent = f"<timestamp>{written}</timestamp>\n<user_query>\n{ASK}\n</user_query>"
    [turn] = events([cursor("user", sent)])
    assert (turn.text, turn.at and turn.at.isoformat()) == (ASK, meant)


def test_chatgpt_keeps_the_words_of_its_markup(events):
    reply = (
        'Try \ue200entity\ue202["city","Porto","northern Portugal"]\ue201 first. '
        "\ue203It is cheap.\ue204 Trains run hourly【12†source】."
        '\ue200image_group\ue202{"query":["Porto"]}\ue201 【注意】'
    )
    found = events(json.dumps([chatgpt("s1", answer=reply)]))
    assert found[1].text == "Try Porto first. It is cheap. Trains run hourly. 【注意】"
