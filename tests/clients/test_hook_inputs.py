"""The hook, given what the real clients sent in one turn. `hook_inputs/` has the recordings."""

import json
from pathlib import Path

import pytest

from memwell import hook, tool_calls

FILE = "/home/ada/shop/refunds.py"


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "copilot"])
def test_each_clients_files_and_failures_are_understood(client):
    lines = (Path(__file__).parent / "hook_inputs" / f"{client}.jsonl").read_text().splitlines()
    actions = [
        tool_calls.action(client, sent["input"], has_failed=sent["event"].endswith("Failure"))
        for sent in map(json.loads, lines)
        if hook.EVENTS[sent["event"].lower()] == "action"
    ]
    actions = list(filter(None, actions))
    errors = {action["command"]: action["error"] for action in actions if "command" in action}
    assert "cannot access 'nonesuch'" in errors["ls nonesuch"]
    assert not errors["ls refunds.py"] or client == "codex"  # which gives no exit code
    assert any(action["files"][0].endswith(FILE) for action in actions if action["files"])
