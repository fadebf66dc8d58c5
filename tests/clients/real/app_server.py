"""Codex's app server: the one process behind its app, its extension and all of its terminals."""

import itertools
import json


class AppServer:
    def __init__(self, process, folder):
        self._process, self._folder = process, str(folder)
        self._ids, self._heard = itertools.count(1), []
        client = {"name": "test", "version": "1"}
        self._ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self._send(method="initialized")

    def hooks(self):
        return self._ask("hooks/list", cwds=[self._folder])["data"][0]["hooks"]

    def trust_hooks(self):
        """Does what `/hooks` does when the user trusts them all."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self._ask("config/batchWrite", edits=[edit], reloadUserConfig=True)

    def open_terminal(self):
        return self._ask("thread/start", cwd=self._folder)["thread"]["id"]

    def prompt(self, terminal, text):
        self._ask("turn/start", threadId=terminal, input=[{"type": "text", "text": text}])

    def wait(self, terminal):
        """Waits for the end of a terminal's turn."""
        self._take(
            lambda m: m.get("method") == "turn/completed" and m["params"]["threadId"] == terminal
        )

    def _ask(self, method, **params):
        self._send(id=(number := next(self._ids)), method=method, params=params)
        answer = self._take(lambda message: message.get("id") == number and "method" not in message)
        assert "result" in answer, answer
        return answer["result"]

    def _send(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def _take(self, is_wanted):
        while not (found := next(filter(is_wanted, self._heard), None)):
            self._heard.append(json.loads(self._process.stdout.readline()))
        self._heard.remove(found)
        return found
