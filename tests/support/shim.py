"""A plain MCP client that drives a real `memwell-shim` over its pipes."""

import json
import queue
import subprocess
import threading
from contextlib import suppress
from itertools import count

PATIENCE_S = 120


class Shim:
    def __init__(self, command, cwd, env, name="test-agent", roots=None, handshake=True):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe
        )
        self.lines = []  # all of its stdout
        self._name, self._roots = name, roots
        self._ids = count(1)
        self._inbox, self._replies = queue.SimpleQueue(), {}
        self._writing = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()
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
            assert message is not None, self.process.stderr.read()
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

    def _listen(self):
        for line in self.process.stdout:
            self.lines.append(line)
            message = json.loads(line)
            if message.get("method") == "roots/list":
                roots = [{"uri": root.as_uri()} for root in self._roots]
                self.send({"id": message["id"], "result": {"roots": roots}})
            elif "method" not in message:
                self._inbox.put(message)
        self._inbox.put(None)
