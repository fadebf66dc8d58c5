"""An agent with both a hook and a shim counts once."""

import json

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
