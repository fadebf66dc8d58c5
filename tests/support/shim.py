"""A plain MCP client that drives `memwell-shim`."""

import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path

from memwell import shim, wire
from tests.support import in_process

PATIENCE_S = 120


class Shim:
    """A process, over its pipes."""

    def __init__(self, command, cwd, env, name="test-agent", roots=None, handshake=True):
        self.lines = []  # all of its stdout
        self._name, self._roots = name, roots
        self._ids = count(1)
        self._inbox, self._replies = queue.SimpleQueue(), {}
        self._writing = threading.Lock()
        self._start(command, cwd, env)
        self.opening = self.initialize() if handshake else None

    def initialize(self):
        params = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"roots": {}} if self._roots else {},
            "clientInfo": {"name": self._name, "version": "1"},
        }
        reply = self.request("initialize", params)
        self.send({"method": "notifications/initialized"})
        return reply

    def send(self, message):
        self.send_line(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def send_line(self, line):
        with self._writing:
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def post(self, tool, **arguments):
        """Sends a call without waiting, and returns its id."""
        params = {"name": tool, "arguments": arguments}
        self.send({"id": (id := next(self._ids)), "method": "tools/call", "params": params})
        return id

    def reply(self, id):
        while id not in self._replies:
            message = self._inbox.get(timeout=PATIENCE_S)
            assert message is not None, self._last_words()
            self._replies[message.get("id")] = message
        return self._replies.pop(id)

    def request(self, method, params=None):
        self.send({"id": (id := next(self._ids)), "method": method, "params": params or {}})
        return self.reply(id)

    def answer(self, id):
        """The text of a call that must have succeeded."""
        result = self.reply(id)["result"]
        assert not result.get("isError"), result
        [block] = result["content"]
        return block["text"]

    def text(self, tool, **arguments):
        return self.answer(self.post(tool, **arguments))

    def json(self, tool, **arguments):
        """For a shim that was started with --json."""
        return json.loads(self.text(tool, **arguments))

    def error(self, tool, **arguments):
        result = self.reply(self.post(tool, **arguments))["result"]
        assert result.get("isError"), result
        return json.loads(result["content"][0]["text"])["error"]

    def close(self):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()

    def _start(self, command, cwd, env):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._take(line)
        self._inbox.put(None)

    def _take(self, line):
        self.lines.append(line)
        message = json.loads(line)
        if message.get("method") == "roots/list":
            roots = [{"uri": root.as_uri()} for root in self._roots]
            self.send({"id": message["id"], "result": {"roots": roots}})
        elif "method" not in message:
            self._inbox.put(message)

    def _last_words(self):
        return self.process.stderr.read()


class ShimInProcess(Shim):
    """The shim's own options and relay, on a thread."""

    def send_line(self, line):
        for whole in wire.LineSplitter().feed(line + b"\n"):
            self._relay.post(whole)

    def close(self):
        self._relay._events.put(sys.exit)  # as abrupt as a kill
        self._thread.join(PATIENCE_S)

    def _start(self, command, cwd, env):
        in_process.forget_repositories()
        with in_process.environment(env), chdir(cwd):
            self._relay = shim._relay(shim._parser().parse_args(command[1:]), self._take)
        # Both name no project, but "/" does so whichever HOME this process has by then.
        self._relay._stamper.working_folder = "/" if cwd == Path(env["HOME"]) else os.fspath(cwd)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        try:
            with suppress(SystemExit):
                self._relay.run()
        finally:
            self._relay._disconnect()
            self._inbox.put(None)

    def _last_words(self):
        return "the relay has ended"
