"""Asking an MCP client which folder it has open, in either protocol era."""

import time
from typing import Any
from urllib.parse import unquote, urlsplit

from memwell import wire

QUESTION = "memwell-roots"
PATIENCE_S = 2.0


class Roots:
    def __init__(self) -> None:
        self.folder: str | None = None
        self.offered = False
        self._asked = 0
        self._answer_due = 0.0

    @property
    def awaited(self) -> bool:
        return time.monotonic() < self._answer_due

    def question(self) -> wire.Message:
        """Makes the request for the client's roots, which a server sends before 2026."""
        self._asked += 1
        self._answer_due = time.monotonic() + PATIENCE_S
        return {"jsonrpc": "2.0", "id": f"{QUESTION}-{self._asked}", "method": "roots/list"}

    def counter_question(self, call: wire.Message) -> wire.Message | None:
        """Answers a call with a question about the roots, as from 2026.

        The client repeats the call.
        """
        params = call["params"]
        if answer := dig(params, "inputResponses", QUESTION):
            del params["inputResponses"]
            self.take(answer)
        elif not self._asked and dig(params, "_meta", wire.CAPABILITIES_KEY, "roots") is not None:
            self._asked += 1
            questions = {QUESTION: {"method": "roots/list"}}
            result = {"resultType": "input_required", "inputRequests": questions}
            return {"jsonrpc": "2.0", "id": call["id"], "result": result}
        return None

    def take(self, answer: Any) -> None:
        self._answer_due = 0.0
        roots = dig(answer, "roots")
        uris = [dig(root, "uri") for root in roots] if isinstance(roots, list) else []
        local = [uri for uri in uris if isinstance(uri, str) and uri.startswith("file:/")]
        try:
            self.folder = unquote(urlsplit(local[0]).path) if local else None
        except ValueError:
            self.folder = None


def dig(value: Any, *keys: str) -> Any:
    """Gives `value[a][b]…`, or None wherever the client sent another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
