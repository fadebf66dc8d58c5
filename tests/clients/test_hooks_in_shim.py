"""Claude Code's hooks at tool calls, as calls to the shim."""

import json
import os
import signal

import pytest

from memwell import hook, wire
from tests.support.sandbox import PATIENCE_S

NOTE = "Amounts in refunds.py are whole cents, never floats."


def set_up(box, *options):
    done = box.memctl("setup", "--client", "claude-code", "--yes", *options)
    assert done.returncode == 0, done.stderr
    return json.loads((box.user_home / ".claude/settings.json").read_text())


@pytest.fixture
def reading(box):
    """What Claude Code sends after reading a file that has a note, in a session under way."""
    folder = box.repository("shop").resolve()
    (folder / "refunds.py").write_text("FEE = 30\n")
    memory, where = box.client(folder), {"session_id": "s", "cwd": str(folder)}
    start = json.dumps({"hook_event_name": "SessionStart", **where})
    assert box.run("memwell-hook", "claude-code", input=start).stdout
    memory.remember(NOTE)
    tool = {"tool_name": "Read", "file_path": "refunds.py", "command": "", "is_interrupt": "false"}
    return {"hook_event_name": "PostToolUse", **where, **tool}


def test_set_up_changes_the_form_only_when_asked_and_removes_either(box):
    (path := box.user_home / ".claude/settings.json").parent.mkdir()
    path.write_text(own := '{"model": "opus"}\n')
    usual, in_shim = set_up(box), set_up(box, "--hooks-in-shim")
    [[call]] = [group["hooks"] for group in in_shim["hooks"]["PostToolUse"]]
    assert (call["type"], call["tool"], "command" in call) == ("mcp_tool", wire.HOOK, False)
    assert in_shim["hooks"]["SessionStart"] == usual["hooks"]["SessionStart"]
    assert set_up(box) == in_shim
    assert "no hook" not in box.memctl("doctor").stdout
    assert set_up(box, "--no-hooks-in-shim") == usual
    set_up(box, "--hooks-in-shim")
    assert set_up(box, "--remove") == json.loads(own)


def test_only_a_shim_with_the_users_rights_answers_and_only_at_a_tool_call(
    box, reading, monkeypatch
):
    monkeypatch.setattr(hook, "SHORT_PATIENCE_S", PATIENCE_S)
    for options in ["--read-only"], ["--grant", "other=admin"], ["--profile", "chat"]:
        assert box.shim(*options).json(wire.HOOK, **reading) == {}
    shim = box.shim()
    assert shim.json(wire.HOOK) == {}
    assert shim.json(wire.HOOK, **reading | {"hook_event_name": "SessionStart"}) == {}
    assert NOTE in shim.json(wire.HOOK, **reading)["hookSpecificOutput"]["additionalContext"]
    assert wire.HOOK not in json.dumps(shim.request("tools/list"))


@pytest.mark.daemon_process
def test_a_hung_or_absent_daemon_gets_the_agent_nothing_and_no_error(box, reading):
    shim = box.shim()
    os.kill(box.pid, signal.SIGSTOP)
    assert shim.json(wire.HOOK, **reading) == {}
    box.kill()
    assert shim.json(wire.HOOK, **reading) == {}
