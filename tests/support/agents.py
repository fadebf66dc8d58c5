"""A stand-in for a coding agent: a real process that keeps a transcript and runs the hook."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

from tests.importers import transcript_files as records
from tests.support.sandbox import BIN, eventually

PATIENT_HOOKS = {"PYTHONPATH": str(Path(__file__).with_name("patient"))}
EVENTS = {
    "claude-code": ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"],
    "codex": ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"],
    "gemini": ["SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd"],
    "cursor": ["sessionStart", "beforeSubmitPrompt", "stop", "preCompact", "sessionEnd"],
}
_COPILOT = ["sessionStart", "userPromptSubmitted", "agentStop", "preCompact", "sessionEnd"]
_AFTER_TOOL = {"gemini": "AfterTool", "copilot": "postToolUse"}
_MOMENTS = ["start", "prompt", "stop", "compact", "end"]
_HOST = """
import json, subprocess, sys
for line in sys.stdin:
    event, more = json.loads(line), []
    if sys.argv[2] == "copilot":  # whose events do not bear their names
        more = ["--event", event.pop("hook_event_name")]
    done = subprocess.run(
        sys.argv[1:] + more, input=json.dumps(event), capture_output=True, text=True
    )
    print(json.dumps([done.returncode, done.stdout, done.stderr]), flush=True)
"""


def settle(sandbox):
    """Until every transcript that is due has been read."""
    with sandbox.client() as client:
        eventually(lambda: not client.status()["capturing"])


class Agent:
    def __init__(self, sandbox, client, folder, *, is_patient=True):
        self.client, self.folder, self.id = client, folder, os.urandom(12).hex()
        self.sandbox = sandbox
        self.transcript = sandbox.folder / f"{self.id}.jsonl"
        self._numbers = count()
        self._process = subprocess.Popen(
            [sys.executable, "-S", "-c", _HOST, BIN / "memwell-hook", client],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=sandbox.env | (PATIENT_HOOKS if is_patient else {}),
            text=True,
        )
        if client == "codex":
            self.log(records.codex("session_meta", id=self.id, cwd=str(folder)))
        elif client == "gemini":
            self.log(records.GEMINI_HEADER | {"sessionId": self.id})

    def event(self, moment, **more):
        names = dict(zip(_MOMENTS, EVENTS.get(self.client, _COPILOT), strict=True))
        name = names.get(moment, moment)
        where = {"session_id": self.id, "cwd": str(self.folder)}
        if self.client == "copilot":
            where = {"sessionId": self.id, "cwd": str(self.folder), "timestamp": 1}
        if self.client == "cursor":
            where = {"conversation_id": self.id, "workspace_roots": [str(self.folder)]}
        return {"hook_event_name": name, "transcript_path": str(self.transcript), **where, **more}

    def fire(self, moment, **more):
        """What the hook injects, from a reply in the form that this client demands."""
        event = self.event(moment, **more)
        print(json.dumps(event), file=self._process.stdin, flush=True)
        code, output, self.complaint = json.loads(self._process.stdout.readline())
        assert code == 0
        reply = json.loads(output or "{}")
        if self.client == "cursor":
            assert reply.pop("continue", None) is (True if moment == "prompt" else None)
            return reply.get("additional_context", "")
        if not reply:
            return ""
        if self.client == "copilot":
            return reply["additionalContext"]
        assert reply.keys() == {"hookSpecificOutput"}
        assert reply["hookSpecificOutput"]["hookEventName"] == event["hook_event_name"]
        return reply["hookSpecificOutput"]["additionalContext"]

    def act(self, tool, arguments, name=None, **more):
        """What the hook injects after a tool call."""
        keys = ("toolName", "toolArgs") if self.client == "copilot" else ("tool_name", "tool_input")
        called = dict(zip(keys, (tool, arguments), strict=True))
        return self.fire(name or _AFTER_TOOL.get(self.client, "PostToolUse"), **called, **more)

    def start(self, **more):
        """The brief. On a machine too busy to give it in time, it comes with the next prompt."""
        brief = self.fire("start", **more)
        return brief or eventually(lambda: self.fire("prompt", prompt="ok"))

    def say(self, role, text):
        id = f"{self.id}-{next(self._numbers)}"
        match self.client:
            case "claude-code":
                where = {"sessionId": self.id, "cwd": str(self.folder), "gitBranch": "main"}
                record = records.claude(role, text, uuid=id, **where)
            case "codex":
                record = records.codex_message(role, text)
            case "gemini":
                record = records.gemini(id, "user" if role == "user" else "gemini", text)
            case _:
                record = records.cursor(role, text)
        record.pop("timestamp", None)
        self.log(record)

    def use(self, tool, error=None, **arguments):
        """As Claude Code records it."""
        call = {"type": "tool_use", "id": f"t{next(self._numbers)}", "name": tool}
        self.say("assistant", [call | {"input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": error or "ok"}
        self.say("user", [result | {"is_error": bool(error)}])

    def log(self, record):
        with self.transcript.open("a") as file:
            print(json.dumps(record), file=file)

    def crash(self):
        self._process.kill()
        self._process.communicate()
