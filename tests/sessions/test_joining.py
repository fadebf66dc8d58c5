"""An agent with both a hook and a shim counts once."""

import json
import uuid

import pytest

from tests.support.agents import Agent
from tests.support.sandbox import eventually

pytestmark = pytest.mark.daemon_process


@pytest.fixture
def folder(shared, project):
    (shared.folder / project).mkdir()
    return shared.folder / project


def test_a_shim_joins_the_session_of_its_agents_hook_and_no_other(shared, folder):
    codex = Agent(shared, "codex", folder)
    try:
        brief = codex.start()
        sessions = [
            shared.shim("--json", cwd=folder, name=name, as_process=True).json("recall")["session"]
            for name in ("cursor-vscode", "codex-mcp-client", "codex-mcp-client")
        ]
    finally:
        codex.crash()

    assert [session in brief for session in sessions] == [False, True, False]


def test_a_hook_adopts_the_session_that_its_agents_shim_has_opened(shared, project, folder):
    shim = shared.shim("--json", cwd=folder, name="claude-code", as_process=True)
    session = shim.json("recall")["session"]
    event = {"hook_event_name": "SessionStart", "session_id": project, "cwd": str(folder)}

    shared.run("memwell-hook", "claude-code", input=json.dumps(event))

    query = "SELECT id FROM sessions WHERE external_id = ?"
    assert eventually(lambda: shared.query(query, project), 30) == [(session,)]


def checkpoint(shim, goal, meta):
    params = {"name": "checkpoint", "arguments": {"goal": goal}, "_meta": meta}
    return json.loads(shim.request("tools/call", params)["result"]["content"][0]["text"])


def goals(shared, *ids):
    query = """SELECT data -> 'progress' ->> 'goal' FROM changes JOIN checkpoints c USING (seq)
        JOIN sessions s ON s.id = c.session WHERE external_id = ?"""
    return [[goal for (goal,) in shared.query(query, id)] for id in ids]


def hook(shared, client, folder, name, session, **more):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(folder), **more}
    shared.run("memwell-hook", client, input=json.dumps(event))


def test_each_codex_terminal_keeps_its_own_checkpoint(shared, project, folder):
    first, second, third = (f"{project}-{number}" for number in range(3))
    shim = shared.shim("--json", cwd=folder, name="codex-mcp-client", as_process=True)
    checkpoint(shim, "Before its hook", {"sessionId": third, "threadId": third})
    for session in (first, second, third):
        hook(shared, "codex", folder, "SessionStart", session)

    checkpoint(shim, "Refunds", {"sessionId": first, "threadId": first})
    refused = checkpoint(shim, "A subagent's", {"sessionId": first, "threadId": "another"})

    assert goals(shared, first, second, third) == [["Refunds"], [], ["Before its hook"]]
    assert [warning["code"] for warning in refused["warnings"]] == ["subagent"]
    assert len(shared.query("SELECT 1 FROM sessions WHERE external_id = ?", third)) == 1


def test_a_claude_code_subagent_leaves_its_parents_checkpoint(shared, project, folder):
    shim = shared.shim("--json", cwd=folder, name="claude-code", as_process=True)
    hook(shared, "claude-code", folder, "SessionStart", project)
    for call, more in (("own", {}), ("subagents", {"agent_id": "a1"})):
        hook(shared, "claude-code", folder, "PreToolUse", project, tool_use_id=call, **more)
        checkpoint(shim, call, {"claudecode/toolUseId": call})
    assert goals(shared, project) == [["own"]]


@pytest.mark.parametrize("more", [{"agent_id": "a1"}, {}])
def test_a_codex_subagent_leaves_its_parents_transcript(shared, folder, more):
    parent, child = str(uuid.uuid4()), str(uuid.uuid4())
    own, other = (f"{folder}/rollout-2026-01-01T00-00-00-{id}.jsonl" for id in (parent, child))
    hook(shared, "codex", folder, "SessionStart", parent, transcript_path=own)
    hook(shared, "codex", folder, "PreCompact", parent, transcript_path=other, **more)
    query = "SELECT path FROM hooked JOIN sessions ON id = session WHERE external_id = ?"
    assert shared.query(query, parent) == [(own,)]


def test_vs_code_is_not_taken_for_claude_code(shared, project, folder):
    hook(shared, "claude-code", folder, "SessionStart", project, timestamp="2026-01-01T00:00:00Z")
    query = "SELECT agent FROM sessions WHERE external_id = ?"
    assert shared.query(query, project) == [("vscode",)]
