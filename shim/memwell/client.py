"""`Client`: Memwell's operations for Python programs."""

import json
import os
import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, Self

from memwell import wire
from memwell.connection import (
    START_TIMEOUT_S,
    Connection,
    connect,
    connect_if_running,
    not_answering,
)
from memwell.errors import MemwellError, invalid
from memwell.paths import Home
from memwell.stamp import Stamper
from memwell.version import __version__

if TYPE_CHECKING:
    from memwell.remote.address import Address
    from memwell.remote.endpoint import Endpoint

Result = dict[str, Any]
OnProgress = Callable[[float, str], None]

_OPTIONS = {"json": True, "tools": ["all", "local"]}


class Client:
    """A connection to the daemon, which it starts if need be. Safe to share between threads.

    Methods take the arguments of the tool of the same name, return its result as a dict, and
    raise `MemwellError`. A call that a daemon crash cuts off is sent again, and happens once.

    Args:
        project: A name or a folder; by default the working folder decides.
        home: The memory's folder; by default MEMWELL_HOME, else the user's data folder.
        name: Recorded as the author of what this client writes.
        timeout: Seconds to wait for the daemon to start or answer; None waits for answers for ever.
        start: False makes calls fail with `not_running` instead of starting the daemon.
        url: A daemon on another machine; by default MEMWELL_URL, unless `home` is given.
        token: For `url`; by default MEMWELL_TOKEN, else the file that MEMWELL_TOKEN_FILE names.
        allow_http: Lets `url` be plain HTTP to another machine.
    """

    def __init__(
        self,
        project: str | os.PathLike[str] | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        name: str = "python",
        timeout: float | None = None,
        start: bool = True,
        url: str | None = None,
        token: str | None = None,
        allow_http: bool = False,
    ) -> None:
        self._home = Home(home)
        self._name = name
        self._timeout = timeout
        self._start = start
        if isinstance(project, os.PathLike):
            project = os.path.abspath(project)
        self._stamper = Stamper(project)
        self._request_ids = count(1)
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._endpoint: Endpoint | None = None
        if url := url or (None if home else os.environ.get("MEMWELL_URL")):
            from memwell.remote.address import Address

            self._use(Address(url, token=token, allow_http=allow_http))
        elif token:
            raise invalid("token", "is given without `url`", "Give both, or set MEMWELL_URL.")

    def recall(self, **arguments: Any) -> Result:
        return self.call("recall", arguments)

    def remember(self, content: Any, **arguments: Any) -> Result:
        return self.call("remember", {"content": content, **arguments})

    def search(self, query: str | None = None, **arguments: Any) -> Result:
        return self.call("search", {"query": query, **arguments})

    def get(self, *ids: str, **arguments: Any) -> Result:
        return self.call("get", {"ids": ids, **arguments})

    def revise(self, id: str, **arguments: Any) -> Result:
        return self.call("revise", {"id": id, **arguments})

    def forget(self, *ids: str, **arguments: Any) -> Result:
        return self.call("forget", {"ids": ids, **arguments})

    def checkpoint(self, **arguments: Any) -> Result:
        return self.call("checkpoint", arguments)

    def capture(self, text: str | None = None, **arguments: Any) -> Result:
        return self.call("capture", {"text": text, **arguments})

    def explore(self, view: str, **arguments: Any) -> Result:
        return self.call("explore", {"view": view, **arguments})

    def link(self, source: str, relation: str, target: str, **arguments: Any) -> Result:
        ends = {"source": source, "relation": relation, "target": target}
        return self.call("link", ends | arguments)

    def fact(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        **arguments: Any,
    ) -> Result:
        parts = {"subject": subject, "predicate": predicate, "object": object}
        return self.call("fact", parts | arguments)

    def feedback(self, id: str, signal: str, **arguments: Any) -> Result:
        return self.call("feedback", {"id": id, "signal": signal, **arguments})

    def recall_block(self, message: str, **arguments: Any) -> Result:
        return self.call("recall_block", {"message": message, **arguments})

    def gate(self, message: str, **arguments: Any) -> Result:
        return self.call("gate", {"message": message, **arguments})

    def unmerge(self, *ids: str) -> Result:
        return self.call("unmerge", {"ids": ids})

    def status(self) -> Result:
        return self.call("status")

    def call(
        self,
        tool: str,
        arguments: dict[str, Any] | None = None,
        *,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """Runs any operation. A long one tells `on_progress` the share done and a message."""
        with self._lock:
            request = self._request(tool, arguments or {}, on_progress is not None)
            if self._endpoint:
                return _result(self._endpoint.exchange(request, partial(_report, on_progress)))
            line = wire.encode(request)
            for _ in range(wire.MAX_SENDS):
                try:
                    return _result(self._exchange(line, on_progress))
                except TimeoutError:
                    raise not_answering(self._home) from None
                except ConnectionError:
                    continue
        raise wire.keeps_crashing()

    def close(self) -> None:
        if self._endpoint:
            self._endpoint.close()
        if self._connection:
            self._connection.close()
            self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _use(self, address: "Address") -> "Endpoint":
        from memwell.remote import endpoint, machine

        self._stamper.origin = {"machine": machine.identity(self._home)}
        self._endpoint = endpoint.Endpoint(address, _OPTIONS, self._timeout)
        return self._endpoint

    def _request(self, tool: str, arguments: dict[str, Any], wants_progress: bool) -> wire.Message:
        request_id = next(self._request_ids)
        meta: wire.Message = {
            wire.VERSION_KEY: wire.MODERN_VERSION,
            wire.CAPABILITIES_KEY: {},
            wire.CLIENT_INFO_KEY: {"name": self._name, "version": __version__},
        }
        if wants_progress:
            meta["progressToken"] = request_id
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        self._stamper.stamp(params)
        return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}

    def _exchange(self, request: bytes, on_progress: OnProgress | None) -> wire.Message:
        try:
            connection = self._connection = self._connection or self._connect()
            connection.send(request)
            while True:
                reply: wire.Message = json.loads(connection.receive())
                if "id" in reply:
                    break
                _report(on_progress, reply)
            if wire.was_cut_off(reply):
                raise ConnectionResetError
        except BaseException:
            self.close()  # a late answer must not be taken for the next call's
            raise
        return reply

    def _connect(self) -> Connection:
        hello = {**_OPTIONS, "client": self._stamper.client, "pid": os.getpid()}
        reach = connect if self._start else connect_if_running
        connection = reach(self._home, hello, self._timeout or START_TIMEOUT_S)
        if connection is None:
            raise MemwellError("not_running", "The daemon is not running.", "Run `memctl start`.")
        connection.socket.settimeout(self._timeout)
        return connection


def _report(on_progress: OnProgress | None, notification: wire.Message) -> None:
    if on_progress and notification["method"] == "notifications/progress":
        on_progress(notification["params"]["progress"], notification["params"].get("message", ""))


def _result(reply: wire.Message) -> Result:
    if "error" in reply:
        raise MemwellError("bad_message", reply["error"]["message"], "Check the call's arguments.")
    result: Result = json.loads(reply["result"]["content"][0]["text"])
    if reply["result"].get("isError"):
        raise MemwellError(**result["error"])
    return result
