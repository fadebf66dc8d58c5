"""Whatever is wrong, the hook exits with 0 and soon. bench/hook.py measures how soon."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from memwell import __version__, spool
from memwell_daemon.store import counts
from tests.backup.machines import Machine
from tests.support.agents import settle
from tests.support.sandbox import BIN

SLACK_S = 15  # for a busy machine; without its alarm the hook would wait a minute, or for ever


@pytest.mark.parametrize(
    ("arguments", "given"),
    [
        (["claude-code"], '{"hook_event_name": "Sto'),
        (["codex"], ""),
        (["gemini"], "[1]"),
        (["cursor"], '{"hook_event_name": "stop", "conversation_id": "c", "workspace_roots": 5}'),
        (["claude-code", "--frobnicate", "--home"], '{"hook_event_name": "Notification"}'),
        (["emacs"], "{}"),
        ([], "{}"),
    ],
)
def test_bad_input_does_nothing(box, arguments, given):
    done = box.run("memwell-hook", *arguments, input=given)
    assert (done.returncode, json.loads(done.stdout or "{}")) == (0, {})
    assert not box.home.folder.exists()


def test_version(box):
    assert box.run("memwell-hook", "--version").stdout == f"memwell-hook {__version__}\n"


def test_input_that_never_ends(box):
    command = [BIN / "memwell-hook", "codex"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=box.env) as hook:
        assert hook.wait(SLACK_S) == 0


@pytest.mark.parametrize("moment", ["UserPromptSubmit", "PostToolUse", "PostToolUseFailure"])
def test_a_hook_that_finds_the_daemon_imports_no_python_code_but_its_own(box, moment):
    box.start()
    where = {"session_id": "s", "cwd": str(box.repository("shop")), "prompt": "Mend the cart"}
    tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "error": "Exit code 2"}
    event = json.dumps({"hook_event_name": moment, **where, **tool})

    def imported(code):
        arguments = "-X", "importtime", "-c", code, "claude-code"
        lines = box.run(sys.executable, *arguments, input=event).stderr.splitlines()
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}

    added = imported("from memwell.hook import main; main()") - imported("pass")
    assert "_socket" in added
    assert added <= {"memwell", "_json", "_socket", "errno"}


@pytest.mark.daemon_process
def test_events_wait_without_text_while_the_daemon_is_absent_hung_or_dying(box, launch):
    agent = launch(sandbox=box, folder=box.repository("shop"), is_patient=False)
    agent.say("user", "Teach the marmot to juggle")
    agent.fire("stop", last_assistant_message="marmot")
    [event] = spool.waiting(box.home)
    assert event.stat().st_mode & 0o777 == 0o600
    assert not box.files_holding("marmot")
    settle(box)
    assert box.client("shop").search("marmot")["results"]

    os.kill(box.pid, signal.SIGSTOP)
    for moment in ("start", "prompt", "end"):
        started = time.monotonic()
        assert agent.fire(moment, prompt="walrus") == ""
        assert time.monotonic() - started < SLACK_S
    assert len(spool.waiting(box.home)) == 3
    assert not box.files_holding("walrus")

    agent.say("assistant", "The marmot keeps three walnuts in the air.")
    command = [BIN / "memwell-hook", "claude-code"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=box.env, text=True) as hook:
        hook.stdin.write(json.dumps(agent.event("end")))
        hook.stdin.close()
        box.kill()
        assert hook.wait(SLACK_S) == 0
    (box.home.spool / "0-damaged.json").write_text("{")
    settle(box)
    assert box.client("shop").search("walnuts")["results"]
    assert box.query("SELECT state FROM sessions") == [("ended",)]


def test_status_counts_an_event_that_leaves_the_spool_during_the_call(box, launch, monkeypatch):
    agent = launch(sandbox=box, folder=box.repository("shop"), is_patient=False)
    agent.say("user", "Teach the marmot to juggle")
    agent.fire("stop")
    with closing(Machine(box.home.folder)) as machine:  # no worker runs in it
        by_project = counts.by_project

        def count_and_drain(*arguments):
            counted = by_project(*arguments)  # so the call's view is taken by now
            machine.services.capture.follower.drain()
            return counted

        monkeypatch.setattr(counts, "by_project", count_and_drain)
        assert len(spool.waiting(box.home)) == 1
        assert machine.call("status")["capturing"] == 1
        assert spool.waiting(box.home) == []
        assert machine.call("status")["capturing"] == 1


def test_a_start_starts_the_daemon_and_the_brief_is_not_lost(box, launch):
    agent = launch(sandbox=box, folder=box.repository("shop"), is_patient=False)
    assert "Your session" in agent.start()


def test_cursor_running_claude_codes_hook_counts_once(box):
    event = {"hook_event_name": "stop", "conversation_id": "c", "cursor_version": "3"}
    box.run("memwell-hook", "claude-code", input=json.dumps(event))
    (box.user_home / ".cursor").mkdir()
    (box.user_home / ".cursor/hooks.json").write_text('{"command": "/bin/memwell-hook cursor"}')
    box.run("memwell-hook", "claude-code", input=json.dumps(event))
    assert [json.loads(p.read_text())["client"] for p in spool.waiting(box.home)] == ["cursor"]
